"""How fast statements are checked: beside the peer, beside the statements alone, and as they grow.

    python benchmarks/checking.py [peer] [tpch] [interfaces] [growth] [fixing]

`peer` and `tpch` need LEDGER_CORPUS. `peer` also needs LEDGER_PEER_PYTHON, an interpreter that has
agami-core[model] 0.9.20 and duckdb. A check runs queries while it plans others, so its ratios are
by the clock, and want an idle machine.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import Command, Cost, python, side_by_side

SUITES = Path(__file__).parent.parent / "tests" / "suites"
RUN_ALONE = """
import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
for line in open(sys.argv[2]):
    connection.execute(json.loads(line)["statement"]).fetchall()
"""
LIBRARY = """
import sys
from pytest_ledger import Checker, Settings
with Checker(Settings(sys.argv[2], sys.argv[3])) as checker:
    checker.check(checker.read([sys.argv[1]]))
"""
FIXTURE = """
import json, pytest
@pytest.mark.parametrize("line", list(open("rows.jsonl")), ids=hash)
def test_row(ledger, line):
    assert ledger.check(json.loads(line)["statement"]).parts
"""


def check(
    folder: Path, rows: Path | str, db: Path | str, model: Path | str | None, *options: str
) -> Command:
    argv = python("-m", "pytest_ledger", "check", rows, "--db", db, *options)
    return Command(argv + (["--model", model] if model else []), folder, exit_codes=(0, 1))


def fastest(*commands: Command, rounds: int = 3) -> list[Cost]:
    return side_by_side(*commands, rounds=rounds, key=lambda cost: cost.wall)


def build(suite: Path, db: Path, *options: str) -> Path:
    tool = Path(os.environ["LEDGER_CORPUS"], "tools", "truth.py")
    subprocess.run(python(tool, "build", suite, db, *options), check=True)
    return db


def run_script(db: Path, script: str) -> None:
    """In a process of its own, as the commands that we time inherit this one's peak memory."""
    code = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute(sys.stdin.read())"
    subprocess.run(python("-c", code, db), input=script, text=True, check=True)


def write_rows(path: Path, statements: list[str]) -> Path:
    path.write_text("".join(json.dumps({"statement": sql}) + "\n" for sql in statements))
    return path


def peer(folder: Path) -> None:
    corpus = Path(os.environ["LEDGER_CORPUS"])
    groups = {"truth suites": (corpus / "truth").glob("*/"), "our own suites": SUITES.glob("*/")}
    for title, suites in groups.items():
        costs = []
        for suite in sorted(suites):
            db = build(suite, folder / f"{suite.name}.duckdb")
            rows, model = suite / "rows.jsonl", suite / "model.yaml"
            theirs = [os.environ["LEDGER_PEER_PYTHON"], corpus / "tools" / "agami_peer.py"]
            theirs += ["--model", model, "--db", db, "--rows", rows, "--out", folder / suite.name]
            ours = (check(folder, rows, db, model, *each) for each in ([], ["--no-fix"]))
            costs.append(fastest(*ours, Command(theirs), rounds=2))
        wall, cpu = (
            [sum(getattr(turn[n], unit) for turn in costs) for n in range(3)]
            for unit in ("wall", "cpu")
        )
        for n, options in enumerate(("", " with --no-fix")):
            print(
                f"{title}{options}: {wall[n]:.2f} s beside the peer's {wall[2]:.2f} s, "
                f"{wall[2] / wall[n]:.2f}x faster ({cpu[2] / cpu[n]:.2f}x by CPU)",
                flush=True,
            )


def tpch(folder: Path) -> None:
    suite = Path(os.environ["LEDGER_CORPUS"], "truth", "tpch")
    db = build(suite, folder / "scale-1.duckdb", "--scale", "1")
    rows, labels = (
        map(json.loads, (suite / name).read_text().splitlines())
        for name in ("rows.jsonl", "labels.jsonl")
    )
    queries: dict[str, str] = {}
    for row, label in zip(rows, labels, strict=True):
        if number := re.fullmatch(r"TPC-H (Q\d+)", label["origin"]):
            queries.setdefault(number[1], row["statement"])
    path = write_rows(folder / "tpch.jsonl", list(queries.values()))
    ours, alone = fastest(
        check(folder, path, db, suite / "model.yaml"), Command(python("-c", RUN_ALONE, db, path))
    )
    print(
        f"TPC-H's {len(queries)} queries at scale 1: {ours.wall:.2f} s beside "
        f"{alone.wall:.2f} s alone, {ours.wall / alone.wall:.2f}x"
    )


def own_suite(folder: Path) -> tuple[list[str], Path, Path]:
    suite, db = SUITES / "freight", folder / "own.duckdb"
    if not db.exists():
        run_script(db, (suite / "warehouse.sql").read_text())
    lines = (suite / "rows.jsonl").read_text().splitlines()
    return [json.loads(line)["statement"] for line in lines], db, suite / "model.yaml"


def interfaces(folder: Path) -> None:
    statements, db, model = own_suite(folder)
    (folder / "test_fixture.py").write_text(FIXTURE)
    pytest = python("-m", "pytest", "-q", f"--ledger-db={db}", f"--ledger-model={model}")
    for count in (1, len(statements)):
        rows = write_rows(folder / "rows.jsonl", statements[:count])
        commands = {
            "command": check(folder, rows, db, model),
            "library": Command(python("-c", LIBRARY, rows, db, model), folder),
            "pytest": Command([*pytest, f"--ledger-sql={rows}"], folder, exit_codes=(0, 1)),
            "fixture": Command([*pytest, "test_fixture.py"], folder),
            "report": Command(
                python("-m", "pytest_ledger", "report", "--run-dir=.ledger/run", "--out=a.html"),
                folder,
            ),
            "diff": Command(
                python("-m", "pytest_ledger", "diff", ".ledger/run", ".ledger/run"), folder
            ),
        }
        costs = zip(commands, fastest(*commands.values()), strict=True)
        print(f"{count} rows:", ", ".join(f"{name} {cost.wall:.2f} s" for name, cost in costs))


def fixing(folder: Path) -> None:
    statements, db, model = own_suite(folder)
    for size in (len(statements), len(statements) * 10):
        queries = folder / f"queries-{size}"
        queries.mkdir()
        for n in range(size):  # the comment makes each text new
            (queries / f"{n}.sql").write_text(f"-- {n}\n{statements[n % len(statements)]}\n")
        argv = python("-m", "pytest_ledger", "fix", queries, "--db", db, "--model", model)
        (cost,) = fastest(Command(argv, folder, exit_codes=(0, 1)), rounds=1)
        print(f"ledger fix, {size:,} files: {cost.wall:.1f} s and {cost.peak_mb:.0f} MB")


def growth(folder: Path) -> None:
    statements, own_db, own_model = own_suite(folder)

    def of_rows(size: int) -> Command:
        # A different LIMIT keeps the copies from being the same text.
        copies = (
            f"SELECT * FROM ({statements[n % len(statements)]}) LIMIT {n + 5000}"
            for n in range(size)
        )
        return check(
            folder, write_rows(folder / f"rows-{size}.jsonl", list(copies)), own_db, own_model
        )

    def on_tables(tables: int, sql: str) -> Command:
        name = folder / f"tables-{tables}-{len(sql)}"
        model = {
            "tables": {
                f"t{n}": {"key": ["id"], "columns": {c: {} for c in ("id", "up", "code")}}
                for n in range(tables)
            },
            "relationships": [
                {"from": f"t{n}.up", "to": f"t{n + 1}.id"} for n in range(tables - 1)
            ],
        }
        name.with_suffix(".yaml").write_text(json.dumps(model))
        rows = "SELECT range AS id, range AS up, 'c' || range AS code FROM range"
        script = (f"CREATE TABLE t{n} AS {rows}({100 if n else 20_000})" for n in range(tables))
        run_script(name.with_suffix(".duckdb"), ";".join(script))
        rows_file = write_rows(name.with_suffix(".jsonl"), [sql])
        return check(folder, rows_file, name.with_suffix(".duckdb"), name.with_suffix(".yaml"))

    def of_joins(size: int) -> Command:
        joins = " ".join(f"LEFT JOIN t{n + 1} ON t{n + 1}.id = t{n}.up" for n in range(size))
        return on_tables(size + 1, f"SELECT COUNT(*), SUM(t{size}.up) FROM t0 {joins}")

    def of_ctes(size: int) -> Command:
        step = "c{1} AS (SELECT a.id, a.up, a.code FROM c{0} a LEFT JOIN t1 b ON b.id = a.up)"
        steps = ", ".join(step.format(n, n + 1) for n in range(size))
        return on_tables(2, f"WITH c0 AS (SELECT * FROM t0), {steps} SELECT SUM(up) FROM c{size}")

    def of_values(size: int) -> Command:
        values = ", ".join(f"'c{n * 3}'" for n in range(size))
        return on_tables(1, f"SELECT COUNT(*) FROM t0 WHERE code IN ({values})")

    def of_tables(size: int) -> Command:
        return on_tables(size, "SELECT SUM(t1.up) FROM t0 JOIN t1 ON t1.id = t0.up")

    sizes: dict[str, tuple[Callable[[int], Command], int]] = {
        "rows": (of_rows, 130),
        "joins in a statement": (of_joins, 10),
        "CTEs in a statement": (of_ctes, 15),
        "values in an IN list": (of_values, 1000),
        "tables in the model": (of_tables, 300),
    }
    for title, (make, size) in sizes.items():
        usual, tenfold = fastest(make(size), make(size * 10))
        print(
            f"{title}: {size:,} take {usual.wall:.2f} s and {usual.peak_mb:.0f} MB, "
            f"{size * 10:,} take {tenfold.wall:.2f} s and {tenfold.peak_mb:.0f} MB"
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["peer", "tpch", "interfaces", "growth", "fixing"]:
        with tempfile.TemporaryDirectory() as scratch:
            {f.__name__: f for f in (peer, tpch, interfaces, growth, fixing)}[name](Path(scratch))
