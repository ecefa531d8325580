"""Names suggest and measurements decide, so a warehouse whose names mean nothing is graded alike.

Every table and column of a warehouse gets a random name, in its data, model and statements. A
defect of a join or a fan-out must not pass then, though it may be left open or become a gap, and a
sound statement must not be accused. Names that mislead on purpose are another matter: two columns
of small integers can only be told apart by their names or by a declaration.
"""

import json
import random
import re

import duckdb
import pytest
import sqlglot
import yaml
from sqlglot import exp

from pytest_ledger import Grade
from tests.checking import SUITES, build_duckdb, check
from tests.checks.faults import FAULTS, told

FAMILIES = ("join", "join_key", "cardinality", "fan_out", "self_join", "key_format")
FAMILIES += ("history_boundary", "concatenated_key")
MAX_STATEMENTS = 30  # of each suite
PASSES = (Grade.CONFIRMED, Grade.NOTED)


class Renaming:
    """One new name for each old one, so that USING, NATURAL and CTEs mean what they did."""

    def __init__(self, db, seed):
        with duckdb.connect(db) as connection:
            self.columns = connection.sql(
                "SELECT table_name, list(column_name ORDER BY column_index) FROM duckdb_columns() "
                "WHERE NOT internal GROUP BY 1 ORDER BY 1"
            ).fetchall()
        old = sorted({name.lower() for table, own in self.columns for name in (table, *own)})
        numbers = random.Random(seed).sample(range(10_000), len(old))
        self.names = {name: f"z{number}x" for name, number in zip(old, numbers, strict=True)}

    def __call__(self, name):
        return ".".join(self.names.get(part.lower(), part) for part in name.split("."))

    def warehouse(self, db, path):
        script = [f"ATTACH '{db}' AS old (READ_ONLY);"]
        for table, own in self.columns:
            columns = ", ".join(f'"{name}" AS {self(name)}' for name in own)
            script.append(f'CREATE TABLE {self(table)} AS SELECT {columns} FROM old."{table}";')
        return build_duckdb(path, "\n".join(script))

    def sql(self, text):
        tree = sqlglot.parse_one(text, "duckdb")
        for name in tree.find_all(exp.Identifier):
            name.set("this", self(name.name))
        return tree.sql("duckdb")

    def model(self, model):
        def names(value):
            return self(value) if isinstance(value, str) else list(map(names, value))

        tables = {
            self(name): {
                **{each: names(table[each]) for each in ("key", "unique") if each in table},
                "columns": {self(column): facts for column, facts in table["columns"].items()},
            }
            for name, table in model["tables"].items()
        }
        links = [
            link | {end: names(link[end]) for end in ("from", "to")}
            for link in model["relationships"]
        ]
        return {"tables": tables, "relationships": links}


def grades_of(row):
    return {part.grade for part in row.ledger.parts if part.family in FAMILIES}


def suite_of(name):
    lines = (SUITES / name / "rows.jsonl").read_text().splitlines()
    statements = [json.loads(line)["statement"] for line in lines]
    joins = [sql for sql in statements if re.search(r"(?i)\bjoin\b", sql)]
    return (SUITES / name / "warehouse.sql").read_text(), joins[:MAX_STATEMENTS]


def small_integers():
    """Wrong keys that repeat no row and match by accident, which only the names gave away."""
    setup = FAULTS["join/own-keys-with-no-model"]["setup"]
    cases = [case for case in FAULTS.values() if case["setup"] == setup]
    written = (sql for c in cases for sql in (c["wrong"], c.get("right"), *c["innocent"]))
    return setup, list(filter(None, written))


@pytest.mark.parametrize(
    ("seed", "name", "with_model"),
    [(1, "shop", True), (2, "shop", False), (3, "campus", True), (4, None, False)],
)
def test_renaming_neither_clears_a_defect_nor_accuses(seed, name, with_model, tmp_path):
    script, statements = suite_of(name) if name else small_integers()
    db = build_duckdb(tmp_path / "db.duckdb", script)
    renaming, models = Renaming(db, seed), [None, None]
    if with_model:
        models = [SUITES / name / "model.yaml", tmp_path / "model.yaml"]
        models[1].write_text(yaml.safe_dump(renaming.model(yaml.safe_load(models[0].read_text()))))
    renamed_db = renaming.warehouse(db, tmp_path / "renamed.duckdb")

    before = check(statements, db, models[0], tmp_path / "before", no_fix=True)
    after = check(
        map(renaming.sql, statements), renamed_db, models[1], tmp_path / "after", no_fix=True
    )

    defects, changed = 0, []
    for old, new in zip(before.rows.values(), after.rows.values(), strict=True):
        was_defect = Grade.QUERY_DEFECT in grades_of(old)
        defects += was_defect
        cleared = was_defect and grades_of(new).issubset(PASSES)
        accused = old.ledger.verdict != Grade.QUERY_DEFECT and Grade.QUERY_DEFECT in grades_of(new)
        changed += [f"{told(old)}\n{told(new)}"] * (cleared or accused)
    assert defects > 5
    assert not changed, "\n\n".join(changed)
