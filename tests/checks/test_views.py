"""A view is read like a CTE, on every engine that shows its definition."""

import sqlite3
from contextlib import closing

import duckdb
import pytest

from tests import engines
from tests.checking import build_duckdb, check, grades, part

TABLES = {
    "orders": (
        "id INTEGER, shipping INTEGER, status VARCHAR(9), closed DATE",
        [(1, 5, "paid", None), (2, 8, "paid", "2026-01-02"), (3, 5, "void", None)],
    ),
    "order_lines": (
        "id INTEGER, order_id INTEGER, amount INTEGER",
        [(1, 1, 10), (2, 1, 20), (3, 2, 30), (4, 3, 15), (5, 3, 25)],
    ),
}
JOINED = "FROM orders o JOIN order_lines l ON l.order_id = o.id"
VIEWS = [
    f"CREATE VIEW details AS SELECT o.id AS order_id, o.shipping, l.amount {JOINED}",
    "CREATE VIEW report (reference, postage, goods) AS SELECT * FROM details",
    f"CREATE VIEW totals AS SELECT o.status, SUM(o.shipping) AS postage, SUM(l.amount) AS goods {JOINED} GROUP BY o.status",
    "CREATE VIEW still_open AS SELECT id FROM orders WHERE closed = NULL",
    "CREATE VIEW settled AS SELECT id FROM orders WHERE status = 'piad'",
]
STATEMENTS = {
    "two deep": "SELECT SUM(postage) FROM report",
    "at its grain": "SELECT SUM(goods) FROM report",
    "summed inside": "SELECT status, postage FROM totals",
    "not read": "WITH t AS (SELECT * FROM totals) SELECT status, goods FROM t",
    "a small check": "SELECT COUNT(*) AS n FROM still_open",
    "a value": "SELECT id FROM settled",
    "a CTE of its name": "WITH details AS (SELECT shipping FROM orders) SELECT SUM(shipping) FROM details",
    "a CTE of its table's name": "WITH orders AS (SELECT * FROM details) SELECT SUM(shipping) FROM orders",
}


@pytest.fixture(scope="module")
def rows(engine, load_tables, tmp_path_factory):
    if engine not in ("duckdb", "sqlite", "postgres", "mariadb"):
        pytest.skip("the tests make no views there")
    db = load_tables(TABLES)
    connect = {"duckdb": duckdb.connect, "sqlite": sqlite3.connect}.get(engine, engines.administer)
    with closing(connect(db)) as connection:
        for view in VIEWS:
            connection.cursor().execute(view)
    run = check(STATEMENTS.values(), db, None, tmp_path_factory.mktemp("run"))
    return dict(zip(STATEMENTS, run.rows.values(), strict=True))


def test_a_fan_out_names_the_view_that_made_the_repeats(rows):
    found = part(rows["two deep"], "fan_out")

    assert found.grade == "query_defect"
    assert found.evidence["via"] == ["report", "details"]
    assert "details" in found.note


@pytest.mark.parametrize("name", ["at its grain", "not read", "a CTE of its name"])
def test_what_the_repeats_do_not_reach_is_sound(rows, name):
    assert rows[name].ledger.verdict in ("confirmed", "model_gap"), grades(rows[name])


def test_a_cte_does_not_capture_a_view_s_table(rows):
    assert part(rows["a CTE of its table's name"], "fan_out").grade == "query_defect"


@pytest.mark.parametrize(
    ("name", "family", "view"),
    [
        ("summed inside", "fan_out", "totals"),
        ("a small check", "null_comparison", "still_open"),
        ("a value", "literal", "settled"),
    ],
)
def test_a_fault_inside_a_view_is_placed_at_the_view_s_name(rows, name, family, view):
    found = part(rows[name], family)

    ((start, end),) = found.evidence["spans"]
    assert (found.grade, found.evidence["view"]) == ("query_defect", view)
    assert STATEMENTS[name][start:end] == view
    assert not found.mends


def test_a_fault_inside_a_view_has_its_size(rows):
    size = part(rows["a small check"], "null_comparison").evidence["size"]

    assert (size["before"], size["after"]) == (0, 2)


def test_a_view_that_cannot_be_opened_is_said_to_be_a_table(tmp_path):
    script = "CREATE VIEW settings AS SELECT 1 AS n FROM duckdb_settings()"
    db = build_duckdb(tmp_path / "db.duckdb", script)

    (row,) = check(["SELECT SUM(n) FROM settings"], db, None, tmp_path / "run").rows.values()

    assert "The view settings was taken as a table" in part(row, "fan_out").note


def test_a_model_need_not_list_a_view_s_tables(tmp_path):
    db = engines.load("duckdb", TABLES, tmp_path, None)
    build_duckdb(db, VIEWS[0])
    (model := tmp_path / "model.yaml").write_text("tables: {details: {columns: [shipping]}}")

    (row,) = check(["SELECT SUM(shipping) FROM details"], db, model, tmp_path / "run").rows.values()

    assert part(row, "fan_out").grade == "query_defect"
