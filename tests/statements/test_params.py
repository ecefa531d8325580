import json

import duckdb
import pytest
import sqlglot

from pytest_ledger import Settings, Statement
from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.written import Written
from pytest_ledger.statements.params import filled
from tests.checking import CASES, check, grades, part
from tests.statements.reading import read


def fill(sql, dialect="duckdb", **params):
    return filled(Statement(1, sql), {"1": "7", "2": "8", "id": "7", **params}, dialect)


@pytest.mark.parametrize(
    ("dialect", "written", "run"),
    [
        ("duckdb", "a = :id AND b BETWEEN :id AND :id::int", "a = 7 AND b BETWEEN 7 AND 7::int"),
        ("duckdb", "a = $2 OR b = $id", "a = 8 OR b = 7"),
        ("duckdb", "a = ? LIMIT ?", "a = 7 LIMIT 8"),
        ("duckdb", "a = %(id)s AND b %% 2 = %s", "a = 7 AND b % 2 = 7"),
        ("duckdb", "a = '{{ id }}' OR b LIKE '%${id}%'", "a = '7' OR b LIKE '%7%'"),
        ("duckdb", "a = {{id}} OR b = {{ var('id') }}", "a = 7 OR b = 7"),
        ("duckdb", "a IN :ids OR b IN (:ids)", "a IN (1, 'b,c') OR b IN (1, 'b,c')"),
        ("duckdb", "a IS DISTINCT FROM :id", "a IS DISTINCT FROM 7"),
        ("postgres", "j ? 'k' AND j ? ? AND a = ANY(ARRAY[:id])", "j ? 'k' AND j ? 7 AND a = ANY(ARRAY[7])"),
        ("postgres", "a = :'id'", "a = '7'"),
        ("sqlite", "a = ?2 OR b = @id", "a = 8 OR b = 7"),
        ("tsql", "a = @id OR b = N'$(id)'", "a = 7 OR b = N'7'"),
    ],
)  # fmt: skip
def test_placeholders_are_filled(dialect, written, run):
    start = "SELECT * FROM t WHERE "
    found = fill(start + written, dialect, ids="1, 'b,c'")
    assert (found.sql, found.not_run, found.written.text) == (start + run, None, start + written)
    assert "needs a value for" in filled(Statement(1, start + written), {}, dialect).not_run


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("postgres", "j ? 'a', j ?| ARRAY['a'], j->'a' ?& b, j @? '$.a', (j) ? 'b', @a"),
        ("postgres", "a::int, a :: int, a[1:n], a[:n], a[ :n], a[1][:2], f(a := 1), $$ :a $1 $$"),
        ("postgres", "'{{1,2},{3,4}}', '{{a,b}}', '{{a}}'::text[], '{a}', a$1"),
        ("duckdb", "':id', '?', '$1', '%s', '12:30', '$5 {x}', \"why?\" -- :id {{ x }}"),
        ("duckdb", "{'a' :b}, {a:b}, total :a, lambda x :x, a %s, a % size, [1, 2][:n]"),
        ("snowflake", "v:a.b, v :a, $1, t.$2"),
        ("tsql", "$5, @@ROWCOUNT"),
    ],
)
def test_what_only_looks_like_one_is_left(dialect, text):
    statement = Statement(1, f"SELECT {text}")
    assert filled(statement, {}, dialect) == statement


@pytest.mark.parametrize(
    "dialect", ["duckdb", "postgres", "mysql", "bigquery", "snowflake", "tsql"]
)
@pytest.mark.parametrize("value", ["O'Hara", "1 OR 1=1", "a\\", "\\' -- b", "007", "{{ id }}", ""])
def test_a_value_is_never_sql(dialect, value):
    found = fill("SELECT :v, '<${v}>'", dialect, v=value)
    literals = sqlglot.parse_one(found.sql, dialect).expressions
    assert [(each.is_string, each.this) for each in literals] == [
        (True, value),
        (True, f"<{value}>"),
    ]
    assert found.not_run is None


def test_values_keep_their_types():
    found = fill("SELECT 1-:a, :b, :c, :d, :e", a="-2", b="'7'", c="NULL", d="true", e=1.5)
    assert duckdb.sql(found.sql).fetchall() == [(3, "7", None, True, 1.5)]


@pytest.mark.parametrize(
    "text",
    [
        "FROM {{ ref('t') }}",
        "FROM ${id}.t",
        "FROM t_${id}",
        "FROM :id",
        '"{{ id }}"',
        "{% if id %} 1",
    ],
)
def test_a_name_or_a_template_s_logic_is_not_filled(text):
    found = fill(f"SELECT 1 {text}")
    assert (found.sql, "can only be a value" in found.not_run) == (f"SELECT 1 {text}", True)


def test_a_comment_holds_for_the_rest_of_its_file_and_the_option_wins(tmp_path):
    text = "-- param: a = 1\n-- param: b = x y\nBEGIN;\nSELECT :a, :b;\nSELECT :a; -- param: a = 2"
    found = read(tmp_path / "q.sql", text)
    assert [filled(s, {}, "duckdb").sql for s in found] == ["SELECT 1, 'x y'", "SELECT 2"]
    assert filled(found[1], {"a": "3"}, "duckdb").sql == "SELECT 3"


@pytest.mark.parametrize(
    ("row", "run"),
    [
        ({"sql": "SELECT :a, 1 IN :b", "params": {"a": "7", "b": [1, None]}}, "SELECT '7', 1 IN (1, NULL)"),
        ({"sql": "SELECT ?, ?", "params": [1.5, "it's"]}, "SELECT 1.5, 'it''s'"),
        ({"sql": "SELECT :a -- param: a = 4"}, "SELECT 4 -- param: a = 4"),
    ],
)  # fmt: skip
def test_a_record_brings_its_own(tmp_path, row, run):
    (found,) = read(tmp_path / "r.jsonl", json.dumps(row))
    assert filled(found, {}, "duckdb").sql == run


def test_a_statement_built_in_code_is_never_accused(cases_db, tmp_path):
    sql = "SELECT COUNT(*) FROM orders WHERE status = '{{ status }}' AND id > :least"
    statements = [Statement(1, sql, expected=2), Statement(2, "SELECT 2", ai_statement=sql)]
    model, params = CASES / "model.yaml", {"status": "paid", "least": "1"}

    unfilled = check(statements, cases_db, model, tmp_path / "a").rows
    given = check(statements, cases_db, model, tmp_path / "b", params=params).rows

    assert set(grades(unfilled[1]).values()) == {"unresolved"}
    assert "{{ status }}, :least" in part(unfilled[1], "runs").note
    assert [rows[2].line.status for rows in (unfilled, given)] == ["error", "match"]
    assert given[1].ledger.verdict == "confirmed"


def test_the_option_needs_a_name():
    with pytest.raises(LedgerError, match="takes NAME=VALUE, not '7'"):
        Settings.from_options({"db": "a.duckdb", "param": ["7"]})


@pytest.mark.parametrize(
    ("piece", "written"),
    [
        ("SELECT a", "SELECT a"),
        ("eu.t", "t"),
        ("t WHERE", "t WHERE"),
        ("'paid'", ":s"),
        ("b = 'paid'", "b = :s"),
        ("paid", None),
        ("eu.", None),
        ("WITH v", None),
    ],
)
def test_a_span_leads_back_through_several_rewrites(piece, written):
    text, run = "SELECT a FROM t WHERE b = :s", "WITH v SELECT a FROM eu.t WHERE b = 'paid'"
    way = Written.unchanged(text).after([(0, 0, "WITH v "), (14, 14, "eu.")])
    start = run.index(piece)

    span = way.after([(36, 38, "'paid'")]).span(start, start + len(piece))

    assert (span and text[slice(*span)]) == written
