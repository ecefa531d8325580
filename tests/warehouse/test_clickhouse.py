"""What is particular to ClickHouse, on chdb."""

import pytest

from pytest_ledger.warehouse import open_warehouse
from tests import engines
from tests.checking import check, grades
from tests.warehouse.asking import ask, failure, past_the_guard

pytestmark = pytest.mark.clickhouse
JOINED = "FROM customers c LEFT JOIN orders o ON o.customer_id = c.id"


@pytest.fixture(scope="module")
def db(request, tmp_path_factory):
    url = engines.load("clickhouse", {}, tmp_path_factory.getbasetemp(), request)
    engines.execute(
        url,
        "CREATE TABLE customers ORDER BY id AS SELECT number + 1 AS id FROM numbers(5000)",
        "CREATE TABLE orders (id Int32, customer_id UInt64, payer Nullable(UInt64),"
        " status LowCardinality(String)) ORDER BY id",
        "INSERT INTO orders VALUES (1, 1, 1, 'paid'), (2, 2, NULL, 'open')",
        "CREATE VIEW paid AS SELECT id FROM orders WHERE status = 'paid'",
    )
    return url


@pytest.fixture(scope="module")
def warehouse(db):
    with open_warehouse(db) as opened:
        yield opened


def test_its_nulls_are_judged_by_its_own_rules(db, tmp_path):
    anti_join = f"SELECT count(*) {JOINED} WHERE o.id IS NULL"
    expected = {
        f"{anti_join}; -- none": {"unmatched_default:orders.id": "query_defect"},
        f"{anti_join} SETTINGS join_use_nulls = 1": {},
        f"SELECT count(*), min(o.id) {JOINED} WHERE o.payer IS NULL": {},
        "SELECT id FROM customers WHERE id NOT IN (SELECT payer FROM orders)": {},
        f"SELECT c.id {JOINED} WHERE o.status = 'paid'": {},
        "SELECT nope FROM orders": {"runs": "query_defect"},
        "SELECT id FROM nope": {"runs": "query_defect"},
    }
    rows = check(list(expected), db, None, tmp_path).rows
    for (sql, faults), row in zip(expected.items(), rows.values(), strict=True):
        found = {id: g for id, g in grades(row).items() if g in ("query_defect", "unresolved")}
        assert found == faults, sql
    assert grades(rows[5])["outer_filter:customers-orders"] == "noted"


def test_the_catalog(warehouse):
    _, orders, paid = (table for table in warehouse.tables() if table.on_search_path)
    assert list(orders.columns.values()) == ["Int32", "UInt64", "UInt64", "String"]
    assert (orders.rows, paid.is_view) == (2, True)
    assert "status = 'paid'" in paid.definition


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM (SELECT DISTINCT id FROM customers)",
        "SELECT count(*) FROM customers WHERE id IN (SELECT id FROM customers)",
        "SELECT count(*) + 5000 FROM (SELECT id FROM customers EXCEPT SELECT id FROM customers)",
    ],
)
def test_the_cap_on_rows_does_not_reach_subqueries(warehouse, sql):
    assert ask(warehouse, f"{sql} SETTINGS max_threads = 1", max_rows=1).rows == [(5000,)]


def test_queries_carry_our_limits_and_tag(warehouse):
    names = ("readonly", "max_execution_time", "log_comment")
    sql = "SELECT " + ", ".join(f"toString(getSetting('{name}'))" for name in names)
    assert past_the_guard(warehouse, sql) == [("2", "30", "pytest-ledger")]


def test_a_run_stops_at_its_limit_on_bytes(db):
    with open_warehouse(db, max_bytes=10_000) as warehouse:
        with warehouse.snapshot():
            assert failure(warehouse, "SELECT sum(id) FROM customers") == "byte_limit"
            assert failure(warehouse, "SELECT sum(id) FROM orders") == "byte_limit"
        with warehouse.snapshot():
            assert ask(warehouse, "SELECT sum(id) FROM orders").rows == [(3,)]
