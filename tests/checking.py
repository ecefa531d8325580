"""Checking statements in a test, and reading what came of it."""

import re
from dataclasses import dataclass
from pathlib import Path

import duckdb
import sqlglot
from sqlglot import exp

from pytest_ledger import Checker, Grade, Settings
from pytest_ledger.statements import Statement

CUTS_INTEGER_DIVISION = ("sqlite", "postgres", "trino")
SHOP = Path(__file__).parent.parent / "sample_runs" / "shop"
SUITES = Path(__file__).parent / "suites"
CASES = Path(__file__).parent / "checks" / "cases"


def build_duckdb(path, script):
    with duckdb.connect(path) as connection:
        connection.execute(script)
    return str(path)


def check(statements, db, model, run_dir, **settings):
    """The graded run of some statements, each SQL or a Statement, numbered from 1."""
    numbered = [
        each if isinstance(each, Statement) else Statement(number, each)
        for number, each in enumerate(statements, start=1)
    ]
    with Checker(Settings(db=str(db), model=model, **settings)) as checker:
        return checker.check(numbered, run_dir)


def grades(row):
    return {part.id: str(part.grade) for part in row.ledger.parts}


def part(row, prefix):
    return next(each for each in row.ledger.parts if each.id.startswith(prefix))


@dataclass
class Case:
    """A statement and some of its grades. Any other defect or open part is a failure."""

    title: str
    sql: str
    expected: dict[str, str]

    def verify(self, row):
        found = grades(row)
        notes = "\n".join(f"{p.grade} {p.id}: {p.note}" for p in row.ledger.parts)
        alarming = {
            id for id, grade in found.items() if grade in (Grade.QUERY_DEFECT, Grade.UNRESOLVED)
        }
        shown = {id: found.get(id, "absent") for id in (*self.expected, *alarming)}
        assert shown == self.expected, notes


def all_cases():
    paths = (path for path in sorted(CASES.glob("*.sql")) if path.stem != "warehouse")
    return {f"{path.stem}: {case.title}": case for path in paths for case in read_cases(path)}


def read_cases(path):
    """Cases are `-- title`, then `-- grade part-id` lines, then SQL, with blank lines between."""
    cases = []
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        title, *lines = block.splitlines()
        claims = [re.fullmatch(r"-- (\w+) (.+)", line) for line in lines]
        sql = "\n".join(line for line, claim in zip(lines, claims, strict=True) if not claim)
        cases.append(Case(title.removeprefix("-- "), sql, {c[2]: c[1] for c in claims if c}))
    return cases


def tables_of(script):
    with duckdb.connect() as connection:
        connection.execute(script)
        for (name,) in connection.sql("SHOW TABLES").fetchall():
            described = connection.sql(f"DESCRIBE {name}").fetchall()
            columns = {column: kind for column, kind, *_ in described if not kind.endswith("[]")}
            types = {"VARCHAR": "VARCHAR(40)", "DOUBLE": "DOUBLE PRECISION"}
            cells = [
                f"CAST({c} AS VARCHAR)" if k in ("DATE", "TIMESTAMP") else c
                for c, k in columns.items()
            ]
            cells = [
                f"CAST({c} AS DOUBLE)" if columns.get(c, "").startswith("DEC") else c for c in cells
            ]
            rows = connection.sql(f"SELECT {', '.join(cells)} FROM {name}").fetchall()
            yield name, (", ".join(f"{c} {types.get(k, k)}" for c, k in columns.items()), rows)


def translated(sql, dialect):
    def no_casts(node):  # or SQLite and PostgreSQL would be given DuckDB's division
        if isinstance(node, exp.Div):
            node.set("typed", dialect in CUTS_INTEGER_DIVISION)
        return node

    tree = sqlglot.parse_one(sql, "duckdb").transform(no_casts)
    return (tree.transform(typed_dates) if dialect == "trino" else tree).sql(dialect)


def typed_dates(node):
    """Trino compares no date with text."""
    is_compared = node.is_string and isinstance(node.parent, exp.Predicate)
    found = is_compared and re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:[\d:.]+)?", node.name)
    return exp.cast(node, "TIMESTAMP" if found[1] else "DATE") if found else node
