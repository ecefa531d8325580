"""The speed of grading and of the plugin: python benchmarks/grading.py [NAME ...]"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import Command, measure, python, report, side_by_side

# Rows have 12.5 parts on average, so 1,600 rows are 20,000 parts.
ROWS_PER_20K_PARTS = 1600

BARE_LOOP = """
import json, os, sys
run = sys.argv[1]
with open(f"{run}/rows.jsonl", "rb") as lines:
    for line in lines:
        json.loads(line)
for row in os.scandir(f"{run}/rows"):
    for file in os.scandir(row):
        if file.name.endswith(".json") and file.name != "ledger.json":
            with open(file, "rb") as content:
                json.loads(content.read())
"""
NO_OP_TESTS = """
import pytest

@pytest.mark.parametrize("n", range({count}))
def test_nothing(n):
    pass
"""


def write_run(run: Path, rows: int) -> Path:
    """A run in which one row in four has a defect, one a gap, and one an open part."""
    lines = []
    for number in range(1, rows + 1):
        directory = run / "rows" / str(number)
        directory.mkdir(parents=True)
        sql = (
            "SELECT SUM(o.total) AS revenue FROM orders o "
            "JOIN customers c ON c.id = o.customer_id "
            f"WHERE o.deleted_at IS NULL AND o.region = 'region {number}'"
        )
        for name, content in _row_files(number, sql).items():
            text = content if isinstance(content, str) else json.dumps(content, indent=2)
            (directory / name).write_text(text)
        line = {"row": number, "question": f"Revenue in region {number}?", "statement": sql}
        lines.append(json.dumps({**line, "status": "match", "expected": number * 1.5}) + "\n")
    (run / "rows.jsonl").write_text("".join(lines))
    return run


def _row_files(number: int, sql: str) -> dict[str, Any]:
    defect, gap, undecided = (number % 4 == turn for turn in (1, 2, 3))
    risk = {"risk": "fan_trap", "reason": "the join repeats orders", "aggregate": "SUM(o.total)"}
    aggregate = {
        "aggregate": "SUM(o.total)",
        "scope": "main",
        "status": "multiplied" if defect else "not_multiplied",
        "joins": ["orders (1) <- customers (N)"] if defect else [],
        "findings": [risk] if defect else [],
        "reason": None,
    }
    mention = {"source": "column.description", "where": "orders", "text": "One row per order."}
    return {
        "statement.sql": sql,
        "run.json": {"status": "ok", "rule": None, "kind": None, "detail": None},
        "question_fit.json": {"fit": "plausible", "reason": None},
        "statement-prepare.json": {"sql": sql, "aggregates": [aggregate], "unchecked": None},
        "statement-receipt.json": _receipt("omitted" if gap else "applied"),
        "join-probes.json": _join_probes(),
        "join-1.dropped_rows.csv": f"total,dropped\r\n{number * 10},{number}\r\n",
        "filter-values.judge.json": _judge(number, "unresolved" if undecided else "confirmed"),
        "mentions.json": {
            "mentions": [{"about": f"orders{tail}", **mention} for tail in ("", ".region", ".id")],
            "flags": [],
        },
    }


def _receipt(filter_status: str) -> dict[str, Any]:
    default = {"expr": "o.deleted_at IS NULL", "status": filter_status}
    tables = [
        {"ref": name, "alias": name[0], "qname": name, "declared": True, "filters": filters}
        for name, filters in (("orders", [default]), ("customers", []))
    ]
    output = {
        "kind": "output",
        "column": "revenue",
        "aggregate": True,
        "status": "matched",
        "name": "revenue",
        "expression": "SUM(total)",
        "source_tables": ["orders"],
    }
    read = ("orders.total", "orders.customer_id", "orders.region", "customers.id")
    columns = [output, *({"kind": "reference", "column": name} for name in read)]
    return {
        "tables": {"items": tables, "undetermined": None},
        "columns": {"items": columns, "undetermined": None},
    }


def _join_probes() -> dict[str, Any]:
    pairs = [[["customers", "id"], ["orders", "customer_id"]]]
    declared = {"relationship": "many_to_one", "one_side": ["customers"], "matched": True}
    join = {
        "id": "join-1",
        "status": "declared",
        "endpoints": ["orders", "customers"],
        "predicate": "c.id = o.customer_id",
        "pairs": pairs,
        "declared_pairs": pairs,
        "declared_cardinality": [declared],
        "probes": {"overlap": [], "cardinality": []},
        "dropped_rows_probe": {"left": "orders", "right": "customers"},
    }
    unique = {"customers.id": True, "orders.customer_id": False}
    return {"joins": [join], "joins_written": 1, "dropped": 0, "unique_by_model": unique}


def _judge(number: int, verdict: str) -> dict[str, Any]:
    column = {"table": "orders", "column": "region", "declared": "populated"}
    literal = {**column, "op": "=", "tier": "choice_field", "verdict": verdict, "note": "listed"}
    return {
        "literals": [{**literal, "literal": f"region {number + n}"} for n in range(1 + number % 4)],
        "columns": {"orders.region": {**column, "sensitive": False, "distinct": "listed"}},
    }


def _forget_outputs(run: Path) -> None:
    for output in [*run.glob("*.json"), *run.glob("rows/*/ledger.json")]:
        output.unlink()


def _pytest(folder: Path, run: Path, *options: str) -> Command:
    argv = python("-m", "pytest", "-q", "--cache-clear", f"--ledger-run-dir={run}", *options)
    return Command(argv, folder, exit_codes=(0, 1), before=lambda: _forget_outputs(run))


def _findings(run: Path) -> Command:
    argv = python("-m", "pytest_ledger", "findings", "--run-dir", run)
    return Command(argv, before=lambda: _forget_outputs(run))


def findings(folder: Path) -> bool:
    run, tenth = write_run(folder / "run", 5000), write_run(folder / "tenth", 500)
    bare_loop = Command(python("-c", BARE_LOOP, run))
    ours, bare, small = side_by_side(_findings(run), bare_loop, _findings(tenth), rounds=5)
    return report("ledger findings, 5,000 rows", ours, bare, at_most=2) & report(
        "the same beside 500 rows", ours, small, at_most=10
    )


def plugin(folder: Path) -> bool:
    run = write_run(folder / "run", ROWS_PER_20K_PARTS)
    (folder / "test_nothing.py").write_text(NO_OP_TESTS.format(count=20_000))
    no_ops = Command(python("-m", "pytest", "-q", "--cache-clear", "test_nothing.py"), folder)
    whole, one_row, baseline = side_by_side(
        _pytest(folder, run), _pytest(folder, run, "-k", "row[7]"), no_ops, rounds=2
    )
    return report("pytest, 20,000 parts", whole, baseline, at_most=0.6) & report(
        "-k for one row of 1,600", one_row, baseline, at_most=0.25
    )


def unrelated(folder: Path) -> bool:
    (folder / "test_nothing.py").write_text(NO_OP_TESTS.format(count=1))
    argv = python("-m", "pytest", "-q", "test_nothing.py")
    enabled, disabled = side_by_side(
        Command(argv, folder), Command([*argv, "-p", "no:ledger"], folder), rounds=15
    )
    return report("an unrelated pytest run", enabled, disabled, at_most=1.05)


def memory(folder: Path) -> bool:
    cost = measure(_pytest(folder, write_run(folder / "run", 5 * ROWS_PER_20K_PARTS)))
    print(f"pytest, 100,000 parts: peak {cost.peak_mb:.0f} MB (target 500), {cost.cpu:.1f} s")
    return cost.peak_mb < 500


BENCHMARKS = {each.__name__: each for each in (findings, plugin, unrelated, memory)}

if __name__ == "__main__":
    met = True
    for name in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            met &= BENCHMARKS[name](Path(scratch))
    sys.exit(not met)
