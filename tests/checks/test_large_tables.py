"""On a large table, probes keep to the rows that the statement reads."""

import psycopg
import pytest

from pytest_ledger import Checker, Settings, Statement
from pytest_ledger.warehouse import open_warehouse
from tests.checking import grades, part
from tests.servers import postgres_server

SCRIPT = """
CREATE TABLE orders AS
    SELECT n AS id, n / 10 AS day, (ARRAY['paid', 'open'])[1 + n % 2] AS status, 5 + n AS total,
           'x' AS secret
    FROM generate_series(0, 99) n;
INSERT INTO orders VALUES (99, 9, 'open', 1, 'x');
CREATE TABLE items AS SELECT n AS id, n / 2 AS order_id, 1 + n % 5 AS units
    FROM generate_series(0, 199) n;
CREATE ROLE analyst LOGIN PASSWORD 'some';
GRANT SELECT (id, day, status, total) ON orders TO analyst;
GRANT SELECT ON items TO analyst;
UPDATE pg_class SET reltuples = 2e6 WHERE relname IN ('orders', 'items');
"""
MODEL = """
tables:
  orders: {key: [id], columns: [id, day, status, total]}
  items: {key: [id], columns: [id, order_id, units]}
relationships:
  - {from: items.order_id, to: orders.id}
"""
JOINED = "FROM orders o JOIN items i ON i.order_id = o.id WHERE o.day ="


@pytest.fixture(scope="module")
def url():
    with postgres_server() as url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("ALTER SYSTEM SET autovacuum = off")
            connection.execute("SELECT pg_reload_conf()")
            connection.execute(SCRIPT)
        yield url


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.yaml").write_text(MODEL)
    return tmp_path / "model.yaml"


def checked(url, model, sql):
    """The row, and the queries that it took."""
    with Checker(Settings(url, model)) as checker:
        sent, query = [], checker.warehouse._query
        checker.warehouse._query = lambda sql, rows: sent.append(sql) or query(sql, rows)
        return checker.check_row(Statement(1, sql)), sent


@pytest.mark.parametrize("has_model", [True, False])
@pytest.mark.parametrize(
    ("sql", "grade"),
    [
        (f"SELECT SUM(i.units) {JOINED} 3 AND o.status = 'paid'", "confirmed"),
        (f"SELECT SUM(o.total) {JOINED} 3", "query_defect"),
    ],
)
def test_every_probe_has_the_statement_s_filter(url, model, has_model, sql, grade):
    row, sent = checked(url, model if has_model else None, sql)

    assert [each.grade for each in row.ledger.parts if each.family == "fan_out"] == [grade]
    assert "unresolved" not in grades(row).values()
    assert not [each for each in sent if "= 3" not in each and "LIMIT 1" not in each]


@pytest.mark.parametrize(("day", "grade"), [(3, "confirmed"), (9, "model_gap")])
def test_a_key_is_verified_on_the_rows_in_play_and_says_so(url, model, day, grade):
    row, _ = checked(url, model, f"SELECT SUM(i.units) {JOINED} {day}")

    key = part(row, "key:orders.id")
    assert key.grade == grade
    assert "rows that the statement reads" in key.note


def test_a_doubt_is_settled_on_the_whole_table(url):
    row, _ = checked(url, None, "SELECT SUM(total) FROM orders WHERE day = 3 AND status = 'Paid'")

    assert grades(row)["literal:orders.status=Paid"] == "query_defect"


def test_a_role_that_reads_some_columns_has_its_fan_out_measured(url):
    limited = f"postgresql://analyst:some@{url.partition('@')[2]}"

    row, _ = checked(limited, None, f"SELECT SUM(o.total) {JOINED} 3")

    assert "2 times too high" in part(row, "fan_out:SUM(o.total)").evidence["size"]["says"]


def test_rows_that_are_loaded_between_two_queries_are_no_defect(url, monkeypatch):
    with open_warehouse(url) as warehouse:
        monkeypatch.setattr(type(warehouse), "_hold_snapshot", lambda *_: False)
    with psycopg.connect(url, autocommit=True) as loader:
        loader.execute("CREATE TABLE events AS SELECT 1 AS n, 1 AS m UNION ALL SELECT 1, NULL")
        with Checker(Settings(url, jobs=1)) as checker:
            query = checker.warehouse._query

            def loading(sql, rows):  # a row comes before each other reading, and goes again
                if "IS NULL" in sql:
                    loader.execute("INSERT INTO events VALUES (5, 1)")
                try:
                    return query(sql, rows)
                finally:
                    loader.execute("DELETE FROM events WHERE n = 5")

            checker.warehouse._query = loading
            sql = "SELECT MAX(n) FROM events WHERE m = 1 OR m = NULL"
            row = checker.check_row(Statement(1, sql))

    assert row.ledger.verdict != "query_defect", grades(row)
