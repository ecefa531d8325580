import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import duckdb
import pytest

from pytest_ledger.warehouse import ForeignKey, open_warehouse
from tests.warehouse.asking import ask, failure, past_the_guard, why_not

CONNECT = {"duckdb": duckdb.connect, "sqlite": sqlite3.connect}
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
each_engine = pytest.mark.parametrize("kind", CONNECT)


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(kind, *statements, name="shop.db"):
        with closing(CONNECT[kind](tmp_path / name)) as connection:
            for sql in ("CREATE TABLE t (a INTEGER)", "INSERT INTO t VALUES (1)", *statements):
                connection.execute(sql)
            connection.commit()
        return name

    return make


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def python(code, **options):
    return subprocess.Popen([sys.executable, "-c", code], stdout=-1, text=True, **options)


@each_engine
@pytest.mark.parametrize("name", ["plain", "it's 100% #1?.sqlite", "memory.duckdb", "main.csv"])
def test_a_file_is_told_by_its_content(make, kind, name):
    with open_warehouse(make(kind, name=name)) as warehouse:
        assert (warehouse.dialect, warehouse.label) == (kind, name)
        assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]


@each_engine
def test_a_file_can_be_named_by_url(make, kind, tmp_path):
    for url in (f"{kind}:///{make(kind)}", f"{kind}+driver:///{tmp_path}/shop.db?mode=rw"):
        with open_warehouse(url) as warehouse:
            assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]


def test_what_is_not_a_database_is_left_alone(tmp_path):
    (tmp_path / "orders.csv").write_text("a\n1\n")
    (tmp_path / "empty.db").touch()
    (tmp_path / "cut.sqlite").write_bytes(b"SQLite format 3\0" + b"x" * 200)
    (tmp_path / "cut.duckdb").write_bytes(b"12345678DUCK" + b"x" * 200)
    before = contents(tmp_path)
    assert "no such file" in why_not(tmp_path / "missing.duckdb")
    assert "no such file" in why_not(f"sqlite:///{tmp_path}/missing.db")
    assert "name the folder" in why_not(tmp_path / "orders.csv")
    assert "not a DuckDB or SQLite database" in why_not(tmp_path / "empty.db")
    assert "damaged" in why_not(tmp_path / "cut.sqlite")
    assert "damaged" in why_not(tmp_path / "cut.duckdb")
    assert "time limit" in why_not(tmp_path / "cut.duckdb", time_limit=0)
    assert contents(tmp_path) == before


@each_engine
def test_the_connection_is_locked_down(make, kind, tmp_path):
    db = make(kind)
    (tmp_path / "private.csv").write_text("a\n1\n")
    before = contents(tmp_path)
    with open_warehouse(db) as warehouse:
        for sql in [
            "INSERT INTO t VALUES (2)",
            "WITH w AS (INSERT INTO t VALUES (2) RETURNING a) SELECT a FROM w",
            "SELECT 1; DROP TABLE t",
            "CREATE TEMP VIEW t AS SELECT 2 AS a",
            "CREATE TEMP TABLE t AS FROM (PIVOT t ON a)",
            "ATTACH 'new.db' AS new",
            "VACUUM INTO 'copy.db'",
            "COPY t TO 'shop.db' (FORMAT csv)",
            "SELECT * FROM 'private.csv'",
            "SELECT * FROM read_text('private.csv')",
            "SET max_execution_time = 0",
            "PRAGMA writable_schema = 1",
        ]:
            assert isinstance(past_the_guard(warehouse, sql), str), sql
        assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]
    assert contents(tmp_path) == before


@each_engine
def test_ctrl_c_ends_a_query(make, kind):
    sql = ENDLESS if kind == "sqlite" else "SELECT max(hash(range)) FROM range(1000000000000000)"
    child = python(f"""
import os, signal, threading
from pytest_ledger.warehouse import guard, open_warehouse
signal.signal({signal.SIGINT.value}, signal.default_int_handler)
with open_warehouse({make(kind)!r}) as warehouse:
    try:
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        warehouse.run(guard.vet({sql!r}, warehouse.dialect))
    except KeyboardInterrupt:
        print("interrupted")
""")
    assert child.communicate()[0] == "interrupted\n"


@each_engine
def test_views_and_row_estimates(make, kind):
    with open_warehouse(make(kind, "CREATE VIEW v AS SELECT a FROM t", "ANALYZE")) as warehouse:
        t, v = warehouse.tables()
    assert (t.is_view, t.definition, t.rows) == (False, None, 1)
    assert (v.is_view, v.rows) == (True, None)
    assert v.definition.startswith("CREATE VIEW v AS SELECT a FROM t")


@pytest.mark.parametrize(
    ("kind", "sql"),
    [("duckdb", "SELECT st_area(a) FROM t"), ("sqlite", "SELECT a REGEXP 'x' FROM t")],
)
def test_a_function_that_our_own_engine_lacks_is_not_the_statements_fault(make, kind, sql):
    with open_warehouse(make(kind)) as warehouse:
        assert failure(warehouse, sql) == "other"


@each_engine
def test_a_released_file_can_be_changed_by_another_program(make, kind):
    db = make(kind)
    with open_warehouse(db) as warehouse:
        tables = warehouse.tables()
        assert not warehouse.refresh()
        assert warehouse.tables() is tables
        for change, is_new in [
            ("INSERT INTO t VALUES (2)", False),
            ("CREATE TABLE u (b INT)", True),
        ]:
            warehouse.release()
            module = CONNECT[kind].__module__.strip("_").partition(".")[0]
            code = (
                f"import {module}; c = {module}.connect({db!r}); c.execute({change!r}); c.commit()"
            )
            assert subprocess.run([sys.executable, "-c", code]).returncode == 0
            assert ask(warehouse, "SELECT sum(a) FROM t").rows == [(3,)]
            assert warehouse.refresh() is is_new
        assert [table.name for table in warehouse.tables()] == ["t", "u"]


@each_engine
def test_a_snapshot_hides_later_writes(make, kind):
    db = make(kind)
    with closing(CONNECT[kind](db)) as own:
        if kind == "sqlite":
            own.execute("PRAGMA journal_mode = wal")
        with open_warehouse(db) as warehouse:
            with warehouse.snapshot():
                own.execute("INSERT INTO t VALUES (2)")
                own.commit()
                assert ask(warehouse, "SELECT sum(a) FROM t").rows == [(1,)]
                assert warehouse.consistent
                assert failure(warehouse, "SELECT nope FROM t") == "column_not_found"
                # DuckDB ends a transaction at any error.
                assert warehouse.consistent is (kind == "sqlite")
                assert ask(warehouse, "SELECT min(a) FROM t").rows == [(1,)]
            assert ask(warehouse, "SELECT sum(a) FROM t").rows == [(3,)]


def test_duckdb_ignores_the_machines_time_zone(make):
    child = python(
        f"""
from pytest_ledger.warehouse import guard, open_warehouse
with open_warehouse({make("duckdb")!r}) as warehouse:
    sql = "SELECT date_trunc('day', TIMESTAMPTZ '2024-01-01 23:00:00+00')"
    print(warehouse.run(guard.vet(sql, "duckdb")).rows[0][0])
""",
        env=os.environ | {"TZ": "Asia/Tokyo"},
    )
    assert child.communicate()[0].strip() == str(datetime(2024, 1, 1, tzinfo=UTC))


def test_duckdb_names_and_shapes(make):
    db = make("duckdb", "CREATE SCHEMA raw", "CREATE VIEW raw.v AS SELECT a AS b FROM t")
    with open_warehouse(db) as warehouse:
        assert ask(warehouse, 'SELECT a FROM "shop"."main"."t"').rows == [(1,)]
        assert ask(warehouse, "PIVOT t ON a USING count(*)").columns == ["1"]
        assert failure(warehouse, "SELECT a FROM elsewhere.main.t") == "table_not_found"
        assert failure(warehouse, "SELECT s.b FROM (SELECT 1 AS a) s") == "column_not_found"
        assert [(t.schema, t.name, t.columns, t.on_search_path) for t in warehouse.tables()] == [
            ("main", "t", {"a": "INTEGER"}, True),
            ("raw", "v", {"b": "INTEGER"}, False),
        ]


def test_duckdb_opens_twice_and_beside_a_reader(make):
    db = make("duckdb")
    with open_warehouse(db) as first, duckdb.connect(db, read_only=True):
        with open_warehouse(db, time_limit=5) as second:
            assert ask(second, "SELECT a FROM t").rows == [(1,)]
        assert ask(first, "SELECT a FROM t").rows == [(1,)]
    with duckdb.connect(db) as writer:
        writer.execute("DROP TABLE t")


def test_duckdb_shares_a_file_that_this_process_is_writing(make):
    db = make("duckdb", "CREATE SEQUENCE s")
    settings = "SELECT name, value FROM duckdb_settings() ORDER BY name"
    with duckdb.connect(db) as own:
        own.execute("INSERT INTO t VALUES (2)")
        before = own.execute(settings).fetchall()
        with open_warehouse(db, time_limit=0.5) as warehouse:
            assert ask(warehouse, "SELECT sum(a) FROM t").rows == [(3,)]
            assert ask(warehouse, "PIVOT t ON a USING count(*)").columns == ["1", "2"]
            assert failure(warehouse, ENDLESS) == "timeout"
            assert failure(warehouse, "SELECT nope FROM t") == "column_not_found"
            for sql in [
                "SELECT nextval('s')",
                "WITH w AS (DELETE FROM t RETURNING a) SELECT a FROM w",
                "COMMIT",
            ]:
                assert isinstance(past_the_guard(warehouse, sql), str), sql
        assert own.execute(settings).fetchall() == before
        own.execute("INSERT INTO t VALUES (3)")
        # The owner's lock still keeps other programs out.
        child = python(f"from pytest_ledger.warehouse import *; open_warehouse({db!r})", stderr=-1)
        assert "another program has it open for writing" in child.communicate()[1]


def test_duckdb_open_with_other_settings(make):
    db = make("duckdb")
    with duckdb.connect(db, config={"threads": 1}):
        assert "close that connection first" in why_not(db)


def test_sqlite_virtual_tables_can_be_read(make):
    db = make("sqlite", "CREATE VIRTUAL TABLE f USING fts5(x)", "INSERT INTO f VALUES ('word')")
    with open_warehouse(db) as warehouse:
        assert ask(warehouse, "SELECT value FROM json_each('[7]')").rows == [(7,)]
        assert ask(warehouse, "SELECT x FROM f WHERE f MATCH 'word'").rows == [("word",)]


def test_sqlite_catalog_survives_loose_declarations(make):
    db = make(
        "sqlite",
        "CREATE TABLE Parent (Id INTEGER PRIMARY KEY, code TEXT, twice AS (Id * 2))",
        "CREATE UNIQUE INDEX partial ON Parent (code) WHERE Id > 1",
        "CREATE UNIQUE INDEX computed ON Parent (lower(code))",
        "CREATE TABLE child (a REFERENCES parent, b REFERENCES PARENT (id), c REFERENCES gone)",
        "CREATE VIEW broken AS SELECT a FROM gone",
    )
    with open_warehouse(db) as warehouse:
        parent, child, _ = warehouse.tables()
    assert (list(parent.columns), parent.unique) == (["Id", "code", "twice"], ())
    assert child.foreign_keys == tuple(ForeignKey((c,), "main", "Parent", ("Id",)) for c in "ab")


@pytest.mark.parametrize("uses", [1, 32])  # of an instance, before it is replaced
def test_a_released_duckdb_file_is_free_and_stays_locked_down(uses, tmp_path, monkeypatch):
    monkeypatch.setattr("pytest_ledger.warehouse.engines.duckdb_sources.USES_OF_AN_INSTANCE", uses)
    path, outside = tmp_path / "kept.duckdb", tmp_path / "outside.csv"
    outside.write_text("a\n1\n")
    write = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute(sys.argv[2]).close()"
    script = f"CREATE TABLE t AS SELECT 1 AS a; CREATE VIEW v AS FROM '{outside}'"
    subprocess.run([sys.executable, "-c", write, path, script], check=True)
    with open_warehouse(path) as warehouse:
        warehouse.release()
        subprocess.run([sys.executable, "-c", write, path, "UPDATE t SET a = 2"], check=True)

        assert ask(warehouse, "SELECT a FROM t").rows == [(2,)]
        assert failure(warehouse, "SELECT a FROM v") == "permission"
