"""A warehouse that is an object: an open connection, or data frames."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import duckdb
import pandas
import polars
import pyarrow
import pytest
from sqlglot import exp

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse import open_warehouse
from tests.warehouse.asking import ask, failure, past_the_guard

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
OWNERS = {"duckdb": duckdb.connect, "sqlite": sqlite3.connect}


@pytest.fixture(params=[(kind, place) for kind in OWNERS for place in ("memory", "file")], ids=str)
def own(request, tmp_path):
    kind, place = request.param
    with closing(OWNERS[kind](":memory:" if place == "memory" else tmp_path / "shop.db")) as own:
        if kind == "sqlite":
            own.execute("PRAGMA journal_mode = wal")
        own.execute("CREATE TABLE t (a INTEGER PRIMARY KEY)")
        own.execute("INSERT INTO t VALUES (1)")
        own.commit()
        yield own


@pytest.mark.parametrize("uncommitted", [False, True])
def test_a_connection_is_read_as_its_owner_sees_it(own, uncommitted):
    with open_warehouse(own, time_limit=0.3) as warehouse:
        assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]
        assert [(table.name, table.key) for table in warehouse.tables()] == [("t", ("a",))]
        if uncommitted:
            own.execute("BEGIN")
        own.execute("CREATE TEMP TABLE scratch AS SELECT 10 AS b")
        own.execute("CREATE TEMP VIEW v AS SELECT a + b AS c FROM t, scratch")
        own.execute("INSERT INTO t VALUES (2)")
        if not uncommitted:
            own.commit()
        assert warehouse.refresh()
        assert {t.name for t in warehouse.tables() if t.on_search_path} == {"t", "scratch", "v"}
        with warehouse.snapshot(), ThreadPoolExecutor() as pool:
            assert failure(warehouse, "SELECT nope FROM t") == "column_not_found"
            assert failure(warehouse, ENDLESS) == "timeout"
            assert pool.submit(ask, warehouse, "SELECT sum(c) FROM v").result().rows == [(23,)]
            for table in warehouse.tables():
                assert ask(warehouse, f"SELECT * FROM {exp.table_(table.name, table.schema)}").rows
            for sql in ("DELETE FROM t", "DELETE FROM scratch", "COMMIT"):
                assert isinstance(past_the_guard(warehouse, sql), str), sql
    assert own.execute("SELECT sum(c) FROM v").fetchall() == [(23,)]
    if uncommitted:
        own.rollback()
        assert own.execute("SELECT a FROM t").fetchall() == [(1,)]


def test_a_closed_connection_is_named(own):
    own.close()
    with pytest.raises(LedgerError, match="closed"):
        open_warehouse(own)


def test_duckdb_keeps_its_settings_and_shows_its_registered_frames():
    settings = "SELECT name, value FROM duckdb_settings() ORDER BY name"
    with duckdb.connect() as own:
        own.register("frame", pandas.DataFrame({"a": [1, 2]}))
        own.execute("CREATE SCHEMA raw; USE raw; CREATE TABLE u AS SELECT 3 AS a")
        before = own.execute(settings).fetchall()
        for start in ("SELECT 1", "BEGIN"):
            own.execute(start)
            with open_warehouse(own) as warehouse:
                assert {t.name for t in warehouse.tables() if t.on_search_path} == {"frame", "u"}
                assert ask(warehouse, "SELECT sum(frame.a * u.a) FROM frame, u").rows == [(9,)]
        assert own.execute(settings).fetchall() == before


def test_duckdb_that_cannot_be_copied_keeps_its_transaction():
    with duckdb.connect(config={"enable_external_access": False}) as own:
        own.execute("BEGIN; CREATE TABLE t AS SELECT 1 AS a")
        with open_warehouse(own) as warehouse, pytest.raises(LedgerError, match="commit it first"):
            ask(warehouse, "SELECT a FROM t")
        assert own.execute("FROM t").fetchall() == [(1,)]


def test_sqlite_with_factories_functions_and_attached_databases():
    with closing(sqlite3.connect(":memory:")) as own:
        own.executescript("ATTACH ':memory:' AS raw; CREATE TABLE raw.u AS SELECT 'x' AS a")
        own.row_factory, own.text_factory = lambda cursor, row: {"row": row}, bytes
        own.create_function("shout", 1, str.upper)
        with open_warehouse(own) as warehouse:
            assert [(table.schema, table.name) for table in warehouse.tables()] == [("raw", "u")]
            assert ask(warehouse, "SELECT a FROM u").rows == [("x",)]
            assert failure(warehouse, "SELECT shout(a) FROM u") == "other"


@pytest.mark.parametrize("make", [pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_data_frames_are_tables(make):
    frames = {"order lines": make({"id": [1, 2], "status": ["paid", None]})}
    with open_warehouse(frames) as warehouse:
        [table] = warehouse.tables()
        assert (table.name, table.columns) == ("order lines", {"id": "BIGINT", "status": "VARCHAR"})
        assert ask(warehouse, 'SELECT count(status), sum(id) FROM "order lines"').rows == [(1, 3)]
        frames["more"] = make({"n": [7]})
        assert warehouse.refresh()
        assert ask(warehouse, "SELECT n FROM more").rows == [(7,)]


@pytest.mark.parametrize(
    ("db", "problem"),
    [
        ({"orders": [1, 2]}, "'orders': it is not a pandas"),
        ({"a": pandas.DataFrame({"x": [1]}), "A": pandas.DataFrame({"x": [2]})}, "only in case"),
        (pandas.DataFrame({"x": [1]}), "not a DataFrame"),
    ],
)
def test_what_is_not_a_warehouse_is_named(db, problem):
    with pytest.raises(LedgerError, match=problem):
        open_warehouse(db)
