"""Each source is rendered by Jinja itself, and then found again in what came out."""

import pytest
from jinja2 import Environment

from pytest_ledger.evidence.written import Written
from pytest_ledger.semantic.dbt.template import Alignment
from pytest_ledger.text import edited


def compiled(source, incremental=True):
    return (
        Environment()
        .from_string(source)
        .render(
            config=lambda **_: "",
            ref=lambda name: f"db.{name}",
            this="db.me",
            is_incremental=lambda: incremental,
            echo=lambda text: text,
        )
    )


@pytest.mark.parametrize(
    "source",
    [
        "select sum(x) from {{ ref('t') }}",
        "{{ config(post_hook='grant {{ this }}') }}\n{# sum(y) #}\nselect sum(x) from t",
        "select {% for c in 'ab' %}{{ c }},\n{% endfor -%}\n  sum(x) from t",
        "select {% if false %}sum(y){% elif true %}{% if true %}sum(x){% endif %}{% endif %} from t",
        "{% set q %}select 1 from t{% endset %}{% set n = 1 %}select sum(x) from t",
        "select {% raw %}'{{' as a, sum(x){% endraw %} from t",
        "select {{ echo('1, ') }}, {{ echo('2') }}, sum(x) from t",
    ],
)
def test_text_is_found_where_it_was_written(source):
    sql = compiled(source)
    kept = Alignment(source, sql).kept
    start = sql.index("sum(x)")
    assert Written(source, tuple(kept)).span(start, start + 6)[0] == source.index("sum(x)")
    assert all(sql[run : run + n] == source[at : at + n] for run, at, n in kept)


@pytest.mark.parametrize(
    "source",
    [
        "select {{ echo('sum(x)') }} from t",
        "select 1{% for _ in 'ab' %}, sum(x){% endfor %} from t",
        "select {{ echo('sum(x)') }}sum(x){{ echo('') }} from t",
    ],
)
def test_what_is_not_surely_the_source_s_own_text_is_not_mapped(source):
    sql = compiled(source)
    start = sql.index("um(x")
    assert Written(source, tuple(Alignment(source, sql).kept)).span(start, start + 4) is None


@pytest.mark.parametrize("incremental", [True, False])
@pytest.mark.parametrize(
    "source",
    [
        "select a from t {% if is_incremental() %}where a > (select max(a) from {{ this }}){% endif %}",
        "select a from {{ ref('t') }}\n{% if is_incremental() %}\nwhere a > {{ echo('9') }}\n{% endif %}\ngroup by a",
        "select a from t -- all\n{%- if is_incremental() %}\nwhere a > 9{% else %}\nwhere a > 0{% endif %} limit 5",
        "select a from t {% if not is_incremental() %} where a > 0 {% else %} where a > 9 {% endif %}",
        "select a from t {% if is_incremental() and true %} {{ echo('where a > 9') }} {% endif %} limit 5",
        "select a from t {% if true %} where b {% if is_incremental() %} and a > 9 {% endif %} {% endif %}",
        "with {% if is_incremental() %}m as (select 9 as n), {% endif %}u as (select a from t {% if is_incremental() %}, m where a > n{% endif %}) select a from u",
    ],
)
def test_a_full_refresh_is_recovered(source, incremental):
    sql = compiled(source, incremental)
    edits = sorted(Alignment(source, sql).full_refresh)
    assert edited(sql, edits).split() == compiled(source, False).split()


def test_an_incremental_block_inside_another_gives_no_overlapping_edits():
    inner = "{% if is_incremental() %} and b > 9 {% endif %}"
    source = f"select a from t {{% if is_incremental() %}} where a > 9 {inner} and c {{% endif %}}"
    assert Alignment(source, compiled(source)).full_refresh is None


def test_a_full_refresh_that_needs_rendering_is_not_guessed():
    source = "select a from t {% if is_incremental() %}where a > 9{% else %}where a > {{ 0 }} + 0{% endif %}"
    assert Alignment(source, compiled(source)).full_refresh is None
