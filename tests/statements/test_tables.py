"""A script's last query must give what the engine gives when it really runs the script."""

import shutil
import sqlite3
from contextlib import closing

import duckdb
import pytest

from pytest_ledger import Checker, Settings, grade_run
from tests.checking import build_duckdb, grades, part

TABLES = """
CREATE TABLE orders (id INT PRIMARY KEY, total INT, status TEXT);
CREATE TABLE items (order_id INT, price INT);
INSERT INTO orders VALUES (1, 10, 'paid'), (2, 20, 'paid'), (3, 35, 'open');
INSERT INTO items VALUES (1, 4), (1, 6), (2, 20);
"""
SCHEMAS = """
CREATE SCHEMA eu; CREATE TABLE eu.orders AS SELECT 1 AS id, 700 AS total, 'paid' AS status;
CREATE SCHEMA us; CREATE TABLE us.refunds AS SELECT 9 AS amount;
"""
PAID = "SELECT * FROM orders WHERE status = 'paid'"
ANYWHERE = [
    f"CREATE VIEW v AS {PAID}; SELECT SUM(total) FROM v",
    f"CREATE VIEW v AS {PAID} -- only\n; CREATE TABLE w AS SELECT * FROM v WHERE id > 1;"
    "WITH c AS (SELECT id FROM V) SELECT SUM(w.total) FROM w JOIN c USING (id)",
    "CREATE VIEW v (n, m) AS SELECT id, total FROM orders; SELECT MAX(main.v.m) FROM main.v",
    f"CREATE TEMP TABLE orders AS {PAID}; SELECT SUM(orders.total) FROM orders",
    f"CREATE TEMP TABLE orders AS {PAID}; SELECT SUM(total) FROM main.orders",
    f"CREATE TEMP TABLE orders AS {PAID}; DROP TABLE orders; SELECT SUM(total) FROM orders",
    f"CREATE TABLE IF NOT EXISTS orders AS {PAID}; SELECT SUM(total) FROM orders",
    f"CREATE VIEW v AS {PAID}; WITH v AS (SELECT 5 AS total) SELECT SUM(total) FROM v",
    f"CREATE TABLE a AS {PAID}; CREATE TABLE b AS SELECT * FROM a; DROP TABLE a;"
    "CREATE TABLE a AS SELECT 1 AS id; SELECT SUM(b.total) FROM b JOIN a x ON x.id = b.id",
    f'CREATE VIEW "paid orders" AS WITH c AS ({PAID}) SELECT * FROM c;'
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) "
    'SELECT COUNT(*) FROM n WHERE i IN (SELECT id FROM "paid orders")',
]
ON_DUCKDB = [
    "USE eu; SELECT SUM(orders.total) FROM orders",
    "USE shop.us; SELECT amount + (SELECT SUM(total) FROM orders) FROM refunds",
    "USE eu; USE main; SELECT SUM(total) FROM orders",
    "SET search_path = 'us,eu'; SELECT amount + (SELECT SUM(total) FROM orders) FROM refunds",
    "SET search_path = eu; RESET search_path; SELECT SUM(total) FROM orders",
    "USE eu; WITH orders AS (SELECT total + 1 AS n FROM orders) SELECT n FROM orders",
    f"USE eu; CREATE VIEW v AS {PAID}; USE main; SELECT SUM(total) FROM eu.v",
    f"CREATE OR REPLACE TABLE orders AS {PAID}; SELECT SUM(total) FROM orders",
    f"CREATE VIEW v AS {PAID}; WITH v AS (SELECT total + 1 AS n FROM v) SELECT SUM(n) FROM v",
    f"CREATE VIEW v AS {PAID}; WITH orders AS (SELECT 1) SELECT SUM(total) FROM v",
]


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shops")
    build_duckdb(folder / "shop.duckdb", TABLES + SCHEMAS)
    with closing(sqlite3.connect(folder / "shop.sqlite")) as connection:
        connection.executescript(TABLES)
    return folder


@pytest.fixture
def check(shops, tmp_path):
    def run(*scripts, db=shops / "shop.duckdb"):
        paths = [tmp_path / f"{n}.sql" for n, _ in enumerate(scripts)]
        for path, script in zip(paths, scripts, strict=True):
            path.write_text(script)
        with Checker(Settings(db)) as checker:
            return list(checker.check(checker.read(paths), tmp_path / "run").rows.values())

    return run


@pytest.mark.parametrize(
    ("engine", "script"),
    [*(("duckdb", s) for s in ANYWHERE + ON_DUCKDB), *(("sqlite", s) for s in ANYWHERE)],
)
def test_the_answer_is_the_engine_s_own(engine, script, shops, check, tmp_path):
    db = shops / f"shop.{engine}"
    *commands, query = script.split(";")
    connect = duckdb.connect if engine == "duckdb" else sqlite3.connect
    with closing(connect(shutil.copy(db, tmp_path))) as connection:
        for command in commands:
            connection.execute(command)
        [(answer,)] = connection.execute(query).fetchall()

    rows = check(f"{script}; -- expected: {answer}", db=db)

    assert grades(rows[-1])["expected"] == "confirmed"
    assert all(grades(row)["runs"] == "confirmed" for row in rows)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("CREATE TABLE u (a INT);\nSELECT a FROM u", "u, which line 1 makes"),
        (f"CREATE TABLE u AS {PAID};\nDELETE FROM u;\nSELECT id FROM u", "line 2 changes"),
        (f"CREATE TABLE u AS {PAID}; CREATE VIEW v AS FROM u;\nTRUNCATE u; FROM v", "line 2"),
        ("ALTER TABLE orders ADD COLUMN tax INT; SELECT tax FROM orders", "line 1 changes"),
        ("INSERT INTO items VALUES (3, 9); SELECT * FROM items WHERE price = 9", "line 1 changes"),
        ("CREATE MACRO twice(a) AS a * 2; SELECT twice(id) FROM orders", "uses twice"),
        ("CREATE TYPE mood AS ENUM ('paid'); SELECT status::mood FROM orders", "uses mood"),
        (".read setup.sql\nSELECT * FROM staged", "line 1 may make"),
        ("USE elsewhere; SELECT * FROM sales", "switches to elsewhere"),
        ("SET TimeZone = 'Asia/Tokyo'; SELECT 1", "sets timezone"),
        ("CREATE VIEW v AS SELECT * FROM orders WHERE id = :id; SELECT * FROM v", ":id"),
    ],
)
def test_what_rests_on_a_command_that_was_not_run_is_unresolved(script, cause, check):
    row = check(script)[-1]

    assert row.ledger.verdict == "unresolved"
    assert cause in part(row, "runs").note


def test_a_file_s_settings_and_views_end_with_it(check):
    first = "USE eu; CREATE VIEW v AS SELECT 1"

    _, total, view = check(first, "SELECT SUM(total) FROM orders; -- expected: 65\nFROM v")

    assert (grades(total)["expected"], grades(view)["runs"]) == ("confirmed", "query_defect")


def test_a_fault_through_a_view_is_caught_and_leads_back_to_the_file(check, tmp_path):
    script = (
        f"CREATE VIEW v AS {PAID};\n-- param: least = 1\nINSERT INTO report\n"
        "  SELECT :least, SUM(v.total) FROM main.v JOIN items ON order_id = v.id"
    )
    check(script)

    row = grade_run(tmp_path / "run").rows[2]
    fan_out, line = part(row, "fan_out"), row.line
    start, end = line.written.span(*fan_out.evidence["spans"][0])
    assert (fan_out.grade, line.definition, line.line, line.column) == ("query_defect", True, 4, 3)
    assert script.split("\n")[3][2:][start:end] == "SUM(v.total)"
    inside_the_view = line.statement.index("'paid'")
    assert line.written.span(inside_the_view, inside_the_view + 6) is None


def test_the_search_path_on_postgres(postgres_url, check):
    import psycopg

    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute('CREATE SCHEMA "Far"; CREATE TABLE "Far".visits AS SELECT 7 AS n')
        try:
            script = (
                'SET search_path TO "$user", "Far", public;\nSELECT n FROM visits -- expected: 7'
            )
            (row,) = check(script, db=postgres_url)
        finally:
            connection.execute('DROP SCHEMA "Far" CASCADE')

    assert row.ledger.verdict == "confirmed"
