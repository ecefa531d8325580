import json
from pathlib import Path

import duckdb
import pytest
import yaml

from pytest_ledger import Grade
from pytest_ledger.cli import main
from pytest_ledger.grading.run import grade_run
from pytest_ledger.report.places import place
from tests.dbt.conftest import dbt
from tests.dbt.generated import model, write_project


def defects(row):
    return {part.id: part for part in row.ledger.parts if part.grade is Grade.QUERY_DEFECT}


def test_only_the_models_at_fault_are_accused(rows):
    assert {name: list(found) for name, row in rows.items() if (found := defects(row))} == {
        "customer_totals": ["fan_out:SUM(o.total)"],  # ephemeral, and not again in its reader
        "daily_revenue": ["fan_out:SUM(order_total)"],
        "daily_sales": ["fan_out:SUM(o.total)"],
        "orders": ["unique:order_id"],
        "tier_revenue": ["fan_out:SUM(o.total)"],
    }


def test_a_sum_two_models_down_names_the_model_that_made_the_repeats(rows):
    (part,) = defects(rows["daily_revenue"]).values()
    assert part.evidence["via"] == ["paid_lines", "order_lines"]
    assert (
        "counts 4 stg_orders rows 6 times, because the join to stg_items in order_lines"
        in part.note
    )
    assert str(place(rows["daily_revenue"], part)) == "models/marts/daily_revenue.sql:5:20"


def test_a_broken_key_names_its_join(rows):
    (part,) = defects(rows["orders"]).values()
    assert "8 rows hold only 5 values of it. The join to stg_items repeats them." in part.note
    assert place(rows["orders"], part).line == 3


def test_a_snapshot_keeps_its_validity_range(built, rows, capsys):
    assert main(["model", "import", str(built), "--db", str(built / "bakery.duckdb")]) == 0
    assert "    validity: [since, until]\n" in capsys.readouterr().out
    assert (
        "5 stg_orders rows 10 times" in defects(rows["tier_revenue"])["fan_out:SUM(o.total)"].note
    )


def test_a_model_gets_no_metric_part(rows):
    assert "metric" not in {part.family for row in rows.values() for part in row.ledger.parts}


SOURCES = """
    CREATE TABLE orders AS SELECT *, DATE '2025-01-01' AS day FROM (VALUES (1, 'paid', 30, 'ann'), (2, 'paid', 12, 'bo'), (3, 'open', 5, 'bo')) t(id, status, total, who);
    CREATE TABLE items AS FROM (VALUES (1, 1, 2), (2, 1, 6), (3, 2, 1), (4, 3, 1)) t(id, order_id, units);
    CREATE TABLE parts AS FROM (VALUES (1, 3), (1, 4), (2, 5)) t(units, cost);
"""
LINES = "select o.id as order_id, i.id as item_id, total, units from @orders o join @items i on i.order_id = o.id"


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Builds some models over two sources, and gives the rows of their check by name."""
    monkeypatch.chdir(tmp_path)

    def run(**models):
        with duckdb.connect("shop.duckdb") as connection:
            connection.execute(SOURCES)
        write_project(tmp_path, ["orders", "items", "parts"], models)
        main(["check", "."])
        return {row.line.name: row for row in grade_run(".ledger/run").rows.values()}

    return run


@pytest.mark.parametrize("kind", ["view", "table", "incremental"])
@pytest.mark.parametrize(
    "middle",
    [
        "select * from @lines",
        "select item_id, total * 2 as total, units from @lines union all select 0, 0, 0",
        "select item_id, order_id, max(total) as total, sum(units) as units from @lines group by 1, 2",
    ],
)
def test_repeats_are_followed_through_any_kind_of_model(check, kind, middle):
    rows = check(
        keyed=model("select id from @orders", unique="id"),
        lines=model(LINES, kind),
        middle=model(middle, kind),
        wrong=model("select sum(total) as revenue from @middle"),
        sound=model(
            "select sum(units) as units, count(total) as lines, max(total) as top from @middle"
        ),
    )
    assert [name for name, row in rows.items() if defects(row)] == ["wrong"]
    assert defects(rows["wrong"])["fan_out:SUM(total)"].evidence["via"] == ["middle", "lines"]


def test_a_total_that_was_brought_back_to_its_grain_is_sound(check):
    rows = check(
        lines=model(LINES),
        once=model("select distinct order_id, total from @lines"),
        revenue=model("select sum(total) as revenue from @once"),
    )
    assert rows["revenue"].ledger.verdict is Grade.CONFIRMED


def test_a_wrong_sum_is_not_blamed_again_downstream(check):
    rows = check(
        lines=model(LINES),
        totals=model("select order_id, sum(total) as total from @lines group by 1"),
        grand=model("select sum(total) as total from @totals"),
    )
    assert [name for name, row in rows.items() if defects(row)] == ["totals"]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        (
            f"with l as ({LINES}) select md5(order_id::text) as k from l",
            "The join to items repeats",
        ),
        (
            "select order_id as k, units, count(*) as n from @items group by 1, 2",
            "also split by items.units",
        ),
        ("select id as k from @orders union all select id from @items", "more than one arm"),
        ("select 9 as k union all select order_id from @items", "already repeat in items"),
        ("select id as k, unnest([1, 2]) as n from @orders", "several rows of one"),
        (
            "select i.order_id as k from @items i join @orders o on o.id = i.order_id",
            "already repeat in items",
        ),
        ("select nullif(order_id, 1) as k from @items", None),
    ],
)
def test_what_breaks_a_key_is_named(check, sql, cause):
    found = defects(check(a=model(sql, unique="k"))["a"])
    assert list(found) == ["unique:k"] * bool(cause)
    assert not cause or cause in found["unique:k"].note


@pytest.mark.parametrize(
    ("strategy", "accused"), [(None, True), ("merge", True), ("delete+insert", False)]
)
def test_a_unique_key_is_a_claim_unless_it_names_what_to_replace(check, strategy, accused):
    config = {"unique_key": "order_id", "incremental_strategy": strategy}
    assert bool(defects(check(a=model(LINES, "incremental", **config))["a"])) is accused


def test_a_value_list_follows_its_column_up_and_down(check):
    rows = check(
        listed=model("select id, status from @orders", values={"status": ["paid", "open", "lost"]}),
        renamed=model("select id, status as state from @orders where total > 0"),
        wrong=model("select id from @renamed where state = 'shipped'"),
        sound=model("select id from @renamed where state = 'lost'"),
    )
    assert [name for name, row in rows.items() if defects(row)] == ["wrong"]


def test_a_filtered_model_s_list_says_nothing_of_its_source(check):
    rows = check(
        listed=model("select status from @orders where total > 9", values={"status": ["paid"]}),
        other=model("select id from @orders where status = 'open'"),
    )
    assert "literal" not in {p.family for p in rows["other"].ledger.parts if p.grade != "confirmed"}


def test_a_key_follows_its_column_and_spares_the_measuring(check):
    rows = check(
        tested=model("select id, total from @orders", unique="id"),
        renamed=model("select id as order_id from @orders where total > 0"),
        units=model("select sum(units) as n from @items i join @renamed r using (order_id)"),
    )
    (part,) = [part for part in rows["units"].ledger.parts if part.family == "fan_out"]
    assert "No join can repeat" in part.note


def test_a_pii_tag_follows_its_column(check):
    check(
        tagged=model("select id, who from @orders", pii="who"),
        renamed=model("select id, upper(who) as label from @tagged"),
        reader=model("select label from @renamed where label = 'ANNE'"),
    )
    written = [file.read_text() for file in Path(".ledger").rglob("*") if file.is_file()]
    assert json.dumps(written).count("ANNE") > 0
    assert "ANN'" not in "".join(written)
    assert "BO\n" not in "".join(written)


def test_the_suggested_tests_pass_in_dbt(project, capsys):
    Path("models/marts/customer_totals.sql").write_text(
        "select order_id as customer_id, quantity as spent from {{ ref('stg_items') }} where product = 'rye'"
    )
    dbt(".", "run", "--select", "customer_totals+", "order_lines")
    main(["check", "."])
    capsys.readouterr()
    assert main(["model", "suggest"]) == 0
    printed = capsys.readouterr().out
    entries = [entry for piece in yaml.safe_load_all(printed) for entry in piece["models"]]
    (items,) = [entry for entry in entries if entry["name"] == "stg_items"]
    Path("models/added.yml").write_text(yaml.safe_dump({"models": [items]}))

    dbt(".", "test", "--select", "stg_items")

    results = json.loads(Path("target/run_results.json").read_text())["results"]
    tested = sorted(each["unique_id"].split(".")[2].partition("_stg")[0] for each in results)
    assert tested == ["accepted_values", "relationships"]


def test_only_the_join_that_repeats_is_named(check):
    rows = check(
        named=model("select o.*, p.who as payer from @orders o join @orders p on p.id = o.id"),
        lines=model("select total, units from @items i join @named o on o.id = i.order_id"),
        revenue=model("select sum(total) as revenue from @lines"),
    )
    assert defects(rows["revenue"])["fan_out:SUM(total)"].evidence["via"] == ["lines"]


def test_a_cost_that_is_looked_up_for_each_line_may_be_added_up(check):
    rows = check(
        costs=model("select units, sum(cost) as cost from @parts group by 1"),
        lines=model(
            "select i.id, c.cost from @items i join @orders o on o.id = i.order_id left join @costs c using (units)"
        ),
        spent=model("select sum(cost) as spent from @lines"),
    )
    assert not defects(rows["spent"])


@pytest.mark.parametrize("totals", ["@sums", "@paid"])
def test_an_order_s_own_total_is_no_such_cost(check, totals):
    rows = check(
        sums=model("select order_id, sum(units) as n from @items group by 1"),
        keyed=model("select id from @orders", unique="id"),
        paid=model("select units as order_id, sum(cost) as n from @parts group by 1"),
        lines=model(
            f"select t.n from @items i join @orders o on o.id = i.order_id join {totals} t on t.order_id = o.id"
        ),
        units=model("select sum(n) as n from @lines"),
    )
    assert list(defects(rows["units"])) == ["fan_out:SUM(n)"]
