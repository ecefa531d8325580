"""Distinct counts of groups are added up, and one value is in several of the groups.

It is a note when the sum is more than one distinct count would be. It is never a defect, since
visitor-days may be meant as well as visitors.

    wrong: |
      SELECT SUM(n)
      FROM (SELECT placed_at::DATE, COUNT(DISTINCT customer_id) AS n FROM orders GROUP BY 1)
    right: SELECT COUNT(DISTINCT customer_id) FROM orders
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import Value, count_groups
from pytest_ledger.checks.measures.amounts import undressed
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.syntax import undress
from pytest_ledger.sql.tracing import Traced
from pytest_ledger.text import how_many


class SumOfDistinct(Check):
    family = "sum_of_distinct"
    looks_at = (exp.Sum,)
    accuses = False

    values: int

    @classmethod
    def find(cls, node: exp.Sum, scope: Scope) -> Iterator[Self]:
        found, aggregate = undressed(Traced(node.this, scope.block)), Aggregate(scope.block, node)
        distinct = found.node.this if isinstance(found.node, exp.Count) else None
        if not isinstance(distinct, exp.Distinct) or isinstance(distinct.expressions[0], exp.Tuple):
            return
        value, block = distinct.expressions[0], found.block
        if not block.group_keys or not found.can_be_carried or scope.block.outer_columns:
            return
        if any(key.find(exp.AggFunc) for key in aggregate.groups) or _is_per_group(node):
            return
        if found.path:  # carrying the value up splits each group by it
            keys: list[Value] = [*aggregate.groups, found.beside(value)]
            values = count_groups(scope, keys, "COUNT(_1) > 1", found.beside(value))
        else:
            apart = " OR ".join(
                f"COUNT(DISTINCT _{n + 1}) > 1" for n, _ in enumerate(block.group_keys)
            )
            known = [trees.not_null(value.copy())]
            values = count_groups(
                scope, [*aggregate.groups, value], apart, *block.group_keys, where=known
            )
        if values:
            yield cls(subject=scope.name(value), values=values)

    def grade(self) -> Verdict:
        values = how_many(self.values, "value")
        note = (
            f"Distinct counts of {self.subject} are added up, which counts {values} more than once."
        )
        return Verdict(Grade.NOTED, note, "Take one distinct count over all the rows.")


def _is_per_group(call: exp.Sum) -> bool:
    """Whether it is divided by a count, to give an average."""
    division = call.find_ancestor(exp.Div, exp.Select)
    return isinstance(division, exp.Div) and isinstance(undress(division.right), exp.Count)
