"""What a check costs a real warehouse: one that is far away, one that is large, and TPC-DS.

    python benchmarks/warehouses.py [distant] [one_day] [tpcds]

`distant` and `one_day` start a PostgreSQL server of their own. `tpcds` needs LEDGER_TPCDS_PYTHON,
an interpreter that has duckdb-extension-tpcds, which generates the data and the queries.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psycopg
from checking import RUN_ALONE, SUITES, check, fastest, run_script, write_rows
from timing import Command, measure, python

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.servers import Relay, postgres_server

DELAY = 0.1
IN_TURN = """
import json, psycopg, sys
with psycopg.connect(sys.argv[1], autocommit=True) as connection:
    for line in open(sys.argv[2]):
        connection.execute(json.loads(line)["statement"]).fetchall()
"""
LARGE_TABLES = """
CREATE TABLE orders AS
    SELECT n AS id, DATE '2022-01-01' + n / 2000 AS placed_on, n % 50000 AS customer_id,
           (ARRAY['paid', 'open', 'void'])[1 + n % 3] AS status, 5 + n % 97 AS total
    FROM generate_series(0, 1999999) n;
CREATE TABLE items AS
    SELECT n AS id, n / 2 AS order_id, 1 + n % 5 AS units, 2 + n % 31 AS price
    FROM generate_series(0, 3999999) n;
CREATE INDEX ON orders (placed_on);
CREATE INDEX ON items (order_id);
"""
CONSTRAINTS = """
ALTER TABLE orders ADD PRIMARY KEY (id);
ALTER TABLE items ADD PRIMARY KEY (id), ADD FOREIGN KEY (order_id) REFERENCES orders;
"""
MODEL = """
tables:
  orders: {key: [id], columns: [id, placed_on, customer_id, status, total]}
  items: {key: [id], columns: [id, order_id, units, price]}
relationships:
  - {from: items.order_id, to: orders.id}
"""
_JOINED = "FROM orders o JOIN items i ON i.order_id = o.id WHERE o.placed_on = DATE '2023-03-01'"
ONE_DAY = [  # the second counts each order's total twice
    f"SELECT SUM(i.units * i.price) AS revenue {_JOINED} AND o.status = 'paid'",
    f"SELECT o.status, SUM(o.total) AS revenue {_JOINED} GROUP BY o.status",
]
ROWS_READ = """
    SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)
         + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)
"""
OTHERS = (
    "SELECT count(*) FROM pg_stat_activity WHERE datname IS NOT NULL AND pid <> pg_backend_pid()"
)
GENERATE = """
import duckdb, duckdb_extension_tpcds as package, json, pathlib, sys
extension = next(pathlib.Path(package.__file__).parent.rglob("tpcds.duckdb_extension"))
connection = duckdb.connect(sys.argv[1])
connection.execute(f"LOAD '{extension}'; CALL dsdgen(sf = 1)")
print(json.dumps([query for _, query in connection.execute("FROM tpcds_queries()").fetchall()]))
"""


def copy_to_postgres(db: Path, url: str) -> None:
    import duckdb

    with duckdb.connect(db, read_only=True) as source, psycopg.connect(url) as target:
        listed = "SELECT table_schema, table_name FROM information_schema.tables"
        for schema, name in source.execute(listed).fetchall():
            table = f'"{name}"' if schema == "main" else f'"{schema}"."{name}"'
            target.execute(f'CREATE SCHEMA IF NOT EXISTS "{schema}"')
            described = source.execute(f"DESCRIBE {table}").fetchall()
            columns = ", ".join(f'"{name}" {kind}' for name, kind, *_ in described)
            target.execute(f"CREATE TABLE {table} ({columns.replace(' DOUBLE', ' FLOAT8')})")
            with target.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in source.execute(f"FROM {table}").fetchall():
                    copy.write_row(row)
        target.execute("ANALYZE")


def that_run_on(url: str, statements: list[str]) -> list[str]:
    kept = []
    with psycopg.connect(url, autocommit=True) as connection:
        for sql in statements:
            try:
                connection.execute(sql)
                kept.append(sql)
            except psycopg.Error:
                continue  # written for DuckDB alone
    return kept


def distant(folder: Path) -> None:
    suite = SUITES / "freight"
    run_script(folder / "own.duckdb", (suite / "warehouse.sql").read_text())
    lines = (suite / "rows.jsonl").read_text().splitlines()
    with postgres_server() as url:
        copy_to_postgres(folder / "own.duckdb", url)
        statements = that_run_on(url, [json.loads(line)["statement"] for line in lines])[:100]
        rows, relay = write_rows(folder / "rows.jsonl", statements), Relay(url, DELAY)
        alone = measure(Command(python("-c", IN_TURN, relay.url, rows)))
        for options in ([], ["--no-fix"]):
            before = relay.round_trips
            ours = measure(check(folder, rows, relay.url, suite / "model.yaml", *options))
            print(
                f"{len(statements)} statements {DELAY * 1000:.0f} ms away {options or ''}: "
                f"{ours.wall:.1f} s beside {alone.wall:.1f} s in turn, "
                f"{ours.wall / alone.wall:.2f}x (target 1x), "
                f"{relay.round_trips - before} round trips, {ours.cpu:.1f} s of CPU"
            )
        relay.close()


def one_day(folder: Path) -> None:
    rows, model = write_rows(folder / "rows.jsonl", ONE_DAY), folder / "model.yaml"
    model.write_text(MODEL)
    with postgres_server() as url, psycopg.connect(url, autocommit=True) as connection:

        def rows_read(command: Command) -> int:
            connection.execute("SELECT pg_stat_force_next_flush()")
            connection.execute("SELECT pg_stat_reset()")
            measure(command)
            while connection.execute(OTHERS).fetchall() != [(0,)]:  # each reports as it ends
                time.sleep(0.05)
            return int(connection.execute(ROWS_READ).fetchall()[0][0])

        connection.execute("ALTER SYSTEM SET autovacuum = off")
        connection.execute("SELECT pg_reload_conf()")
        connection.execute(LARGE_TABLES)
        scripts = {"plain indexes": "CREATE INDEX ON orders (id)", "constraints": CONSTRAINTS}
        for title, script in scripts.items():
            connection.execute(script)
            connection.execute("ANALYZE")
            alone = rows_read(Command(python("-c", IN_TURN, url, rows)))
            for own in (model, None):
                ours = rows_read(check(folder, rows, url, own))
                found = json.loads((folder / ".ledger/run/query_defects.json").read_text())
                if [each["row"] for each in found] != [2]:
                    raise SystemExit(f"The second statement alone has a defect, not {found}.")
                print(
                    f"one day, {title}, {'a' if own else 'no'} model: {ours:,} rows read beside "
                    f"{alone:,}, {ours / alone:.1f}x (target 10x)"
                )


def tpcds(folder: Path) -> None:
    db, generate = folder / "tpcds.duckdb", [os.environ["LEDGER_TPCDS_PYTHON"], "-c", GENERATE]
    queries = subprocess.run([*generate, db], capture_output=True, text=True, check=True).stdout
    rows = write_rows(folder / "rows.jsonl", json.loads(queries.splitlines()[-1]))
    ours, alone = fastest(
        check(folder, rows, db, None), Command(python("-c", RUN_ALONE, db, rows)), rounds=2
    )
    ledgers = json.loads((folder / ".ledger/run/ledger.json").read_text())
    verdicts = {row: ledger["verdict"] for row, ledger in ledgers.items()}
    print(
        f"TPC-DS's {len(verdicts)} queries at scale 1: {ours.wall:.1f} s beside {alone.wall:.1f} s "
        f"alone, {ours.wall / alone.wall:.2f}x (target 3x); {dict(Counter(verdicts.values()))}"
    )
    for verdict in ("query_defect", "unresolved"):
        print(f"{verdict}:", *(row for row, own in verdicts.items() if own == verdict))


if __name__ == "__main__":
    for name in sys.argv[1:] or ["distant", "one_day", "tpcds"]:
        with tempfile.TemporaryDirectory() as scratch:
            {each.__name__: each for each in (distant, one_day, tpcds)}[name](Path(scratch))
