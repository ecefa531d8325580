"""Averages or ratios of groups that differ in size are averaged without weights.

It is a note when weighting each by its rows, or by its denominator, would move the result by more
than 1%. It is never a defect, since one vote for each group may be meant.

    wrong: SELECT AVG(a) FROM (SELECT customer_id, AVG(total) AS a FROM orders GROUP BY 1)
    right: SELECT AVG(total) FROM orders
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_aggregated, over_rows
from pytest_ledger.checks.measures.amounts import ratio_in, undressed
from pytest_ledger.checks.operands import number_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.tracing import Traced
from pytest_ledger.text import how_many

_DIFFERS = (
    "ABS(AVG(_1) - SUM(_1 * 1.0 * _2) / NULLIF(SUM(CASE WHEN _1 IS NOT NULL THEN _2 END), 0))"
    " > 0.01 * ABS(AVG(_1))"
)


class AverageOfAverages(Check):
    family = "average_of_averages"
    looks_at = (exp.Avg,)
    accuses = False

    groups: int

    @classmethod
    def find(cls, node: exp.Avg, scope: Scope) -> Iterator[Self]:
        aggregate = over_rows(node, scope.block)
        weight = _weight(Traced(node.this, scope.block)) if aggregate else None
        if not aggregate or not weight or scope.context.metrics.declares(aggregate.node):
            return
        if groups := count_aggregated(scope, aggregate, _DIFFERS, node.this, weight):
            yield cls(subject=scope.statement.show(node.this), groups=groups)

    def grade(self) -> Verdict:
        note = (
            f"{self.subject} is itself an average or a ratio, and each counts the same whatever "
            f"its size. Weighting them changes the result in {how_many(self.groups, 'group')}."
        )
        return Verdict(Grade.NOTED, note, "Average the rows themselves, or divide sum by sum.")


def _weight(value: Traced) -> Traced | None:
    if ratio := ratio_in(value):
        return ratio[0].beside(ratio[2])
    found = undressed(value)
    inner = found.node
    if not isinstance(inner, exp.Avg) or not found.path or not found.can_be_carried:
        return None
    return found.beside(trees.count(inner.this.copy())) if number_type(inner.this) else None
