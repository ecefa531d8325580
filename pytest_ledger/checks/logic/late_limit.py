"""ORDER BY and LIMIT come after the aggregate, so it takes in every row.

`SELECT SUM(total) ... ORDER BY day DESC LIMIT 5` adds up all the rows, and then keeps the first
five of a one-row result. Only SQLite and MySQL accept it. It is a defect when there are more rows
than the LIMIT. A LIMIT with no such ORDER BY is taken as a tool's safety limit, and gets no part.

    engine: sqlite
    setup: |
      CREATE TABLE sales (day INTEGER, total INTEGER);
      INSERT INTO sales VALUES (1, 40), (2, 25), (3, 10);
    wrong: SELECT SUM(total) FROM sales ORDER BY day DESC LIMIT 2
    right: SELECT SUM(total) FROM (SELECT total FROM sales ORDER BY day DESC LIMIT 2)
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.relations import source_of
from pytest_ledger.sql.syntax import folds_group, unwrap


class LateLimit(Check):
    family = "late_limit"
    looks_at = (exp.Limit,)

    rows: int
    limit: int

    @classmethod
    def find(cls, node: exp.Limit, scope: Scope) -> Iterator[Self]:
        block, order = scope.block, scope.block.query.args.get("order")
        if not order or not block.limit or not block.grouped or block.query.args.get("group"):
            return
        key = unwrap(order.expressions[0].this)
        folds = [each for each in block.nodes if folds_group(each)]
        first = exp.Max if order.expressions[0].args.get("desc") else exp.Min
        if not source_of(key) or block.outer_columns:
            return
        if all(isinstance(fold, first) and fold.this == key for fold in folds):
            return  # the first row holds that very value
        if (rows := scope.count(exp.true())) > block.limit:
            yield cls(rows=rows, limit=block.limit)

    def grade(self) -> Verdict:
        note = f"LIMIT {self.limit} applies after the aggregate,"
        note += f" which takes in all {self.rows:,} rows."
        return Verdict(
            Grade.QUERY_DEFECT,
            note,
            "Put the ORDER BY and LIMIT in a subquery, and aggregate that.",
        )
