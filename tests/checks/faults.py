"""Small faults as YAML: a warehouse, a wrong statement, its mended twin and innocent look-alikes.

A file in `faults/` is named for the family that must find its cases. A case holds:

    name, setup     the second is SQL that makes the tables
    engine          duckdb (the default) or sqlite
    model           the text of a model file, if any
    wrong, want     a statement, and `defect`, `noted` or `unresolved`
    family          the family that finds it, if not the file's
    right           what was meant
    fixable         true if the row's fix.sql gives the rows of `right`; false if it must have none
    ordered         true if their order counts
    innocent        more statements that are right
    may_note        true if the family may note the right statements
    not_on          the engines on which `wrong` is no fault, or cannot be found
    skip_on         the engines on which the statements mean something else, once translated
"""

import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import duckdb
import yaml

from pytest_ledger import Grade
from tests.checking import build_duckdb, check

WANTED = {"defect": Grade.QUERY_DEFECT, "noted": Grade.NOTED, "unresolved": Grade.UNRESOLVED}
DEFAULTS = {"engine": "duckdb", "innocent": [], "not_on": []}
FAULTS = {
    f"{path.stem}/{case['name']}": DEFAULTS | {"family": path.stem} | case
    for path in sorted((Path(__file__).parent / "faults").glob("*.yaml"))
    for case in yaml.load(path.read_bytes(), yaml.CSafeLoader)["cases"]
}


def build(case, folder):
    path = folder / f"shop.{case['engine']}"
    if case["engine"] == "duckdb":
        return build_duckdb(path, case["setup"])
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(case["setup"])
    return str(path)


def answer(case, db, sql):
    is_duckdb = case["engine"] == "duckdb"
    with closing(duckdb.connect(db) if is_duckdb else sqlite3.connect(db)) as connection:
        rows = connection.execute(sql).fetchall()
    number = int | float | Decimal
    texts = [[f"{float(v):.9g}" if isinstance(v, number) else str(v) for v in r] for r in rows]
    return texts if case.get("ordered") else sorted(texts)


def check_case(case, db, folder, translate=str):
    """The row of the wrong statement, or None, and the rows of the right ones."""
    model = None
    if "model" in case:
        (model := folder / "model.yaml").write_text(case["model"])
    statements = [case[key] for key in ("wrong", "right") if key in case] + case["innocent"]
    rows = list(check(map(translate, statements), db, model, folder / "run").rows.values())
    return (rows[0], rows[1:]) if "wrong" in case else (None, rows)


def told(row):
    return "\n".join(
        [row.line.statement, *(f"{p.grade} {p.id}: {p.note}" for p in row.ledger.parts)]
    )


def found(case, row):
    grades = [WANTED[case["want"]]] if "want" in case else (Grade.QUERY_DEFECT, Grade.NOTED)
    return [p for p in row.ledger.parts if p.family == case["family"] and p.grade in grades]


def assert_sound(case, row):
    assert row.ledger.verdict in (Grade.CONFIRMED, Grade.MODEL_GAP), told(row)
    if "wrong" in case and not case.get("may_note"):
        assert not found(case | {"want": "noted"}, row), told(row)


def assert_caught(case, row):
    assert found(case, row), told(row)
    assert case.get("want", "defect") == "defect" or row.ledger.verdict != Grade.QUERY_DEFECT, told(
        row
    )
