"""DuckDB's second, lighter try at a query whose first block of rows is very large."""

import subprocess
import sys

import duckdb
import pytest

from pytest_ledger.warehouse import open_warehouse
from pytest_ledger.warehouse.engines import duckdb_large_cells
from tests.warehouse.asking import ask

BLOCK_MB = 2048 * 150_000 / 2**20
PEAK_MB = """
import re, sys
from pytest_ledger.warehouse import guard, open_warehouse
from pytest_ledger.warehouse.engines import duckdb_large_cells
duckdb_large_cells.TOO_QUICK_SECONDS = 0
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024
sql = "SELECT id, repeat('x', 150000) || id FROM docs"
with open_warehouse(sys.argv[1]) as warehouse:
    before = peak()
    result = warehouse.run(guard.vet(sql, "duckdb"), text=sql)
print(len(result.rows), peak() - before)
"""


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "docs.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(
            "CREATE TABLE docs AS SELECT range AS id, nullif(range % 3, 0) AS kind FROM range(2100)"
        )
    return str(path)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_large_block_is_not_held_twice(db):
    rows, grown = map(int, subprocess.check_output([sys.executable, "-c", PEAK_MB, db]).split())
    assert rows == 134
    assert grown < 1.6 * BLOCK_MB


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 'it''s' AS a, id AS a, kind::TEXT, [id], 1.50 FROM docs ORDER BY id DESC; -- done",
        "-- first\nFROM docs SELECT repeat('é', 400000) || kind, id WHERE id < 90 ORDER BY -id;",
        "SELECT encode(repeat('é', 200000) || id), to_json(id) FROM docs WHERE id < 60",
        "SELECT repeat('x', 500000) FROM docs WHERE id < 41",  # the last row passes the limit
        "SELECT repeat('x', 500000) FROM docs WHERE id < 42",
        "SELECT 'none' FROM docs WHERE id < 0",
        "PIVOT (SELECT kind, 'all' AS label FROM docs) ON kind USING count(*)",
    ],
)
def test_the_lighter_query_has_the_same_result(db, sql, monkeypatch):
    with open_warehouse(db) as warehouse:
        expected = ask(warehouse, sql)
        monkeypatch.setattr(duckdb_large_cells, "TOO_QUICK_SECONDS", 0)
        monkeypatch.setattr(duckdb_large_cells, "LARGE_BLOCK_BYTES", 0)
        assert ask(warehouse, sql) == expected


def test_a_second_try_keeps_the_snapshot_of_a_shared_instance(tmp_path, monkeypatch):
    monkeypatch.setattr(duckdb_large_cells, "TOO_QUICK_SECONDS", 0)
    monkeypatch.setattr(duckdb_large_cells, "LARGE_BLOCK_BYTES", 0)
    with duckdb.connect(tmp_path / "open.duckdb") as writer:
        writer.execute("CREATE TABLE docs AS SELECT 'first' AS body")
        with open_warehouse(str(tmp_path / "open.duckdb")) as warehouse, warehouse.snapshot():
            writer.execute("INSERT INTO docs VALUES ('second')")
            assert ask(warehouse, "SELECT body FROM docs").rows == [("first",)]
            assert warehouse.consistent


def test_a_slow_query_with_ordinary_cells_runs_once(db, monkeypatch):
    monkeypatch.setattr(duckdb_large_cells, "TOO_QUICK_SECONDS", 0)
    monkeypatch.delattr(duckdb_large_cells, "_without_unread_text")
    with open_warehouse(db) as warehouse:
        result = ask(warehouse, "SELECT md5(id::TEXT) FROM docs, range(50) ORDER BY 1")
    assert len(result.rows) == 1000
