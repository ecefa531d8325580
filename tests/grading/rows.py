"""Small row directories for tests. `CLEAN` grades confirmed; a case replaces some of its files."""

import json
import os
import shutil
from pathlib import Path

import pytest

RUN, FIT, PREPARE = "run.json", "question_fit.json", "statement-prepare.json"
RECEIPT, JOINS, JUDGE = "statement-receipt.json", "join-probes.json", "filter-values.judge.json"
OUTPUTS = ("ledger.json", "findings.json", "query_defects.json")

SQL = "SELECT SUM(o.total) AS revenue\nFROM orders o\nJOIN items i ON i.order_id = o.id"
FAN = "orders (1) <- items (N)"


def aggregate(status="not_multiplied", *risks, text="SUM(o.total)", **fields):
    findings = [{"risk": risk} for risk in risks]
    return {"aggregate": text, "status": status, "findings": findings, **fields}


def prepare(*aggregates, **fields):
    return {PREPARE: {"aggregates": list(aggregates), **fields}}


def join(status="declared", left="orders", right="items", **fields):
    pairs = [sorted([[left.lower(), "id"], [right.lower(), "order_id"]])]
    return {"id": "join-1", "status": status, "endpoints": [left, right], "pairs": pairs, **fields}


def joins(*written, **fields):
    return {JOINS: {"joins": list(written), "joins_written": len(written), **fields}}


def undeclared(*matched, items="9,3,0", orders="3,3,0", **fields):
    """An undeclared join with its probes' answers. None is an absent file, "" a failed probe."""
    probes = {"overlap": [{} for _ in matched], "cardinality": ["items.order_id", "orders.id"]}
    files = joins(join("undeclared", probes=probes), **fields)
    for index, count in enumerate(matched):
        files[f"join-1.overlap.{index}.csv"] = count and f"matched\r\n{count}\r\n"
    for key, counts in (("items.order_id", items), ("orders.id", orders)):
        files[f"cardinality.{key}.csv"] = counts and f"total,distinct_count,null_count\n{counts}\n"
    return files


def receipt(*, applied="applied", expr="o.deleted_at IS NULL", table=None, **output):
    table = {"ref": "orders", "filters": [{"expr": expr, "status": applied}], **(table or {})}
    output = {"kind": "output", "column": "revenue", "status": "matched", **output}
    return {RECEIPT: {"tables": {"items": [table]}, "columns": {"items": [output]}}}


def judge(verdict="confirmed", *, column=None, **literal):
    literal = {"table": "orders", "column": "status", "literal": "paid", **literal}
    columns = {"orders.status": {"declared": "populated", **(column or {})}}
    return {JUDGE: {"literals": [{**literal, "verdict": verdict}], "columns": columns}}


def claims(predicates="agrees", window="unknown", temporal=0, unreadable=None):
    return {
        "claims.json": {
            "claims": [
                {"name": "filter_predicates", "status": predicates, "golden": ["a"]},
                {"name": "date_window", "status": window},
            ],
            "unreadable": {"sql_file": unreadable, "against_sql_file": None},
            "temporal_predicates": {"sql_file": 0, "against_sql_file": temporal},
        }
    }


CLEAN = {
    "statement.sql": SQL,
    RUN: {"status": "ok"},
    FIT: {"fit": "plausible"},
    **prepare(aggregate()),
    **joins(join()),
    **receipt(),
    **judge(),
}
CLEAN_PARTS = 10
DEFECT = prepare(aggregate("multiplied", "fan_trap", joins=[FAN]))
GAP = receipt(applied="omitted")
OPEN = {FIT: None}
NOTED = judge(column={"declared": "absent", "distinct": "overflow"})


def write_row(directory, files):
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in {**CLEAN, **files}.items():
        if content is None:
            (directory / name).unlink(missing_ok=True)
        else:
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            (directory / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return directory


def write_run(directory, *rows):
    """Rows are numbered from 1. The key `line` adds fields to a row's line in rows.jsonl."""
    lines = []
    for number, files in enumerate(rows, 1):
        write_row(directory / "rows" / str(number), {k: v for k, v in files.items() if k != "line"})
        line = {"row": number, "question": f"Question {number}?", "statement": SQL}
        lines.append(json.dumps({**line, **files.get("line", {})}) + "\n")
    (directory / "rows.jsonl").write_text("".join(lines))
    return directory


def outputs(run):
    return {name: (run / name).read_bytes() for name in OUTPUTS}


def read(path):
    return json.loads(path.read_bytes())


def conformance_run(directory):
    """A writable copy of the conformance run, and its answers."""
    if not os.environ.get("LEDGER_CORPUS"):
        pytest.skip("LEDGER_CORPUS is not set")
    source = Path(os.environ["LEDGER_CORPUS"], "conformance")
    shutil.copytree(source / "run", directory)
    for path in (directory, *directory.rglob("*")):
        path.chmod(0o755)
    return read(source / "expected.json")


def answers(run):
    """A graded run's three files, in the shape of the conformance answers."""
    return {
        "rows": {
            number: {
                "verdict": ledger["verdict"],
                "parts": {
                    part["part"]: {"verdict": part["verdict"], "kind": part["kind"]}
                    for part in ledger["rows"]
                },
            }
            for number, ledger in read(run / "ledger.json").items()
        },
        "findings": {
            finding["key"]: [entry["row"] for entry in finding["evidence"]]
            for finding in read(run / "findings.json")["findings"]
        },
        "query_defects": [[d["row"], d["part"]] for d in read(run / "query_defects.json")],
    }
