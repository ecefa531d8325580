import duckdb

from pytest_ledger.models.observing import observe
from pytest_ledger.models.reading import first_model
from pytest_ledger.warehouse import open_warehouse

TABLES = {
    "orders": (
        "id INTEGER, order_ref VARCHAR(9), customer_id INTEGER, total INTEGER, state VARCHAR(9), "
        "channel VARCHAR(9), email VARCHAR(20), extra VARCHAR(20), created_by VARCHAR(9)",
        [
            (n, f"R{n}", n % 5, n, ("paid", "held", None)[n % 3], "web", "a@b.org", "c@d.org", "Al")
            for n in range(30)
        ],
    ),
    "order_lines": ("order_id INTEGER, line_no INTEGER", [(n // 2, n % 2) for n in range(8)]),
    "visits": ("id INTEGER, town VARCHAR(9)", [(1, "a"), (1, "b"), (None, "c")]),
    "unfilled": ("id INTEGER", []),
}


def test_keys_and_short_lists_on_every_engine(load_tables):
    with open_warehouse(load_tables(TABLES)) as warehouse:
        model, _ = first_model(warehouse)
        before = warehouse.sent
        seen = observe(model, warehouse)
        assert warehouse.sent - before <= 10
    assert {name: (table.key, table.unique) for name, table in model.tables.items()} == {
        "orders": (["id"], [["order_ref"]]),
        "order_lines": (["order_id", "line_no"], []),
        "visits": ([], []),
        "unfilled": ([], []),
    }
    columns = [column for table in model.tables.values() for column in table.columns.items()]
    lists = {name: column.values for name, column in columns if column.values is not None}
    assert lists == {"state": ["held", "paid"], "channel": ["web"]}
    assert ("tables", "orders", "key") in seen.places
    (link,) = model.relationships
    assert (link.source, link.target) == (["order_lines.order_id"], ["orders.id"])
    assert ("relationships", "0") in seen.places
    assert seen.notices == []


def observed(tmp_path, script):
    with duckdb.connect(tmp_path / "w.duckdb") as connection:
        connection.execute(script)
    with open_warehouse(str(tmp_path / "w.duckdb")) as warehouse:
        model, _ = first_model(warehouse)
        return model, observe(model, warehouse)


def test_lists_stay_whole_when_their_combinations_are_many(tmp_path):
    model, _ = observed(
        tmp_path,
        """CREATE TABLE "a t" AS SELECT (n % 23)::TEXT AS "a""b", (n % 19)::TEXT AS "select",
        (n % 17)::TEXT AS c, (n % 26)::TEXT AS long, ['x'] AS tags FROM range(9000) AS r(n)""",
    )
    lengths = [len(column.values or []) for column in model.tables["a t"].columns.values()]
    assert lengths == [23, 19, 17, 0, 0]


def test_a_table_that_cannot_be_read_does_not_stop_the_others(tmp_path):
    model, seen = observed(
        tmp_path,
        """CREATE TABLE t AS SELECT n AS id, 'marker' || n AS x FROM range(3) AS r(n);
        CREATE VIEW broken AS SELECT x::INT AS id FROM t""",
    )
    assert model.tables["t"].key == ["id"]
    (notice,) = seen.notices
    assert "broken" in notice
    assert "marker" not in notice
