"""Generated schemas, data and statements, held against a count made in Python."""

import random
from collections import Counter
from dataclasses import dataclass
from itertools import product

import pytest
import yaml

from tests.checking import build_duckdb, check, grades

SEEDS = range(25)
STATEMENTS_PER_SCHEMA = 6


@dataclass
class Schema:
    parents: dict[str, list[str]]  # each table refers to these, by `<parent>_id`
    rows: dict[str, list[dict]]
    keyed: list[str]

    @classmethod
    def generate(cls, rng):
        names = [f"t{n}" for n in range(rng.randint(3, 5))]
        parents = {
            name: rng.sample(names[:n], min(n, rng.choice((1, 1, 2))))
            for n, name in enumerate(names)
        }
        rows, keyed = {}, []
        for name in names:
            ids = list(range(1, rng.randint(2, 5)))
            if rng.random() < 0.7:
                keyed.append(name)
            elif rng.random() < 0.5:
                ids.append(1)
            rows[name] = [
                {
                    f"{name}_id": id,
                    f"{name}_amount": rng.randint(1, 3),
                    f"{name}_band": rng.randint(0, 1),
                }
                | {f"{parent}_id": rng.choice((1, 1, 2, 3, None)) for parent in parents[name]}
                for id in ids
            ]
        return cls(parents, rows, keyed)

    def script(self):
        for name, rows in self.rows.items():
            values = ", ".join(str(tuple(row.values())).replace("None", "NULL") for row in rows)
            yield f"CREATE TABLE {name} ({', '.join(f'{column} INTEGER' for column in rows[0])});"
            yield f"INSERT INTO {name} VALUES {values};"

    def model(self):
        return {
            "tables": {
                name: {
                    "columns": {
                        c: {"aggregation": "additive"} if "amount" in c else {} for c in rows[0]
                    },
                    "key": [f"{name}_id"] * (name in self.keyed),
                }
                for name, rows in self.rows.items()
            },
            "relationships": [
                {"from": f"{child}.{parent}_id", "to": f"{parent}.{parent}_id"}
                for child, parent in self.edges
            ],
        }

    @property
    def edges(self):
        return [(child, parent) for child, parents in self.parents.items() for parent in parents]


@dataclass
class Query:
    edges: list[tuple[str, str]]  # a tree of (child, parent)
    measured: str | None  # None is COUNT(*)
    grouped: str | None
    filtered: str | None

    @classmethod
    def generate(cls, rng, schema):
        edges = [rng.choice(schema.edges)]
        for _ in range(rng.randint(0, 2)):
            used = {table for edge in edges for table in edge}
            if further := [edge for edge in schema.edges if len(used & set(edge)) == 1]:
                edges.append(rng.choice(further))
        tables = sorted({table for edge in edges for table in edge})
        return cls(edges, *(rng.choice([None, *tables]) for _ in range(3)))

    @property
    def tables(self):
        return sorted({table for edge in self.edges for table in edge})

    def reads(self, schema):
        seen = {table: Counter() for table in self.tables}
        for places in product(*(enumerate(schema.rows[table]) for table in self.tables)):
            row = {table: values for table, (_, values) in zip(self.tables, places, strict=True)}
            if any(row[c][f"{p}_id"] != row[p][f"{p}_id"] for c, p in self.edges):
                continue
            if self.filtered and row[self.filtered][f"{self.filtered}_amount"] < 2:
                continue
            group = self.grouped and row[self.grouped][f"{self.grouped}_band"]
            for table, (place, _) in zip(self.tables, places, strict=True):
                seen[table][group, place] += 1
        return seen

    def counted_once(self, schema):
        sums = Counter()
        for group, place in self.reads(schema)[self.measured]:
            row = schema.rows[self.measured][place]
            sums[(group,) if self.grouped else ()] += row[f"{self.measured}_amount"]
        return sums

    def most_reads(self, schema):
        seen = self.reads(schema)
        tables = [self.measured] if self.measured else self.tables
        return min(max(seen[table].values(), default=0) for table in tables)

    def shapes(self, rng):
        value = f"SUM({self.measured}_amount)" if self.measured else "COUNT(*)"
        band = f"{self.grouped}_band" if self.grouped else None
        head = f"SELECT {band}, {value} AS v" if band else f"SELECT {value} AS v"
        tail = f"GROUP BY {band}" if band else ""
        test = f"{self.filtered}_amount >= 2" if self.filtered else "TRUE"
        equalities = [f"{c}.{p}_id = {p}.{p}_id" for c, p in self.edges]
        columns = ", ".join(f"{table}_amount, {table}_band" for table in self.tables)
        stars = ", ".join(f"{table} AS (SELECT * FROM {table})" for table in self.tables)
        yield f"{head} FROM {self._joins(rng)} WHERE {test} {tail}"
        yield f"{head} FROM {self._joins(rng)} WHERE {test} {tail and 'GROUP BY ALL'}"
        commas = ", ".join(rng.sample(self.tables, len(self.tables)))
        yield f"{head} FROM {commas} WHERE {' AND '.join([test, *equalities])} {tail}"
        yield f"WITH {stars} {head} FROM {self._joins(rng)} WHERE {test} {tail}"
        yield f"WITH base AS (SELECT {columns} FROM {self._joins(rng)}) {head} FROM base WHERE {test} {tail}"
        yield f"{head} FROM (SELECT {columns} FROM {self._joins(rng)} WHERE {test}) AS base {tail}"

    def _joins(self, rng):
        text = rng.choice(self.tables)
        used = {text}
        while further := [edge for edge in self.edges if len(used & set(edge)) == 1]:
            child, parent = rng.choice(further)
            text += f" JOIN {parent if child in used else child} ON {parent}.{parent}_id = {child}.{parent}_id"
            used |= {child, parent}
        return text


@pytest.mark.parametrize("seed", SEEDS)
def test_grades_depend_on_the_data_and_not_on_the_shape(seed, tmp_path):
    rng = random.Random(seed)
    schema = Schema.generate(rng)
    queries = [Query.generate(rng, schema) for _ in range(STATEMENTS_PER_SCHEMA)]
    shapes = [list(query.shapes(rng)) for query in queries]
    db = build_duckdb(tmp_path / "db.duckdb", "\n".join(schema.script()))
    (tmp_path / "model.yaml").write_text(yaml.safe_dump(schema.model()))

    run = check(
        [sql for each in shapes for sql in each], db, tmp_path / "model.yaml", tmp_path / "run"
    )

    rows = iter(run.rows.values())
    for query, statements in zip(queries, shapes, strict=True):
        first, *others = (grades(next(rows)) for _ in statements)
        for sql, other in zip(statements[1:], others, strict=True):
            assert other == first, f"{statements[0]}\n{sql}"
        (fan_out,) = (grade for id, grade in first.items() if id.startswith("fan_out:"))
        by_reads = {0: ("confirmed", "unresolved"), 1: ("confirmed",)}
        assert fan_out in by_reads.get(query.most_reads(schema), ("query_defect",)), statements[0]
