"""Rates with different denominators are added up.

It is a note when each ratio is a part of its whole and a group adds several with different wholes.
A stored column that is named like a percentage is noted when no value is over 100% and a sum is.
It is never a defect, since a sum of ratios can be meant, as with full-time equivalents. Where the
model says that a column is `averageable`, `aggregation` reports it.

    setup: |
      CREATE TABLE funnel (visits INTEGER, orders INTEGER);
      INSERT INTO funnel VALUES (100, 40), (50, 35);
    wrong: SELECT SUM(100.0 * orders / visits) FROM funnel
    right: SELECT 100.0 * SUM(orders) / SUM(visits) FROM funnel
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_aggregated, over_rows
from pytest_ledger.checks.measures.amounts import is_averaged, ratio_in, stored_amount
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.lineage import fields_read
from pytest_ledger.sql.naming import words
from pytest_ledger.sql.tables import Field
from pytest_ledger.sql.tracing import Traced
from pytest_ledger.text import how_many

_RATE_WORDS = {"pct", "percent", "percentage", "rate", "ratio", "margin", "ctr"}
_PARTS_OF_WHOLES = "MIN(_2) < MAX(_2) AND MIN(_1) >= 0 AND COUNT(CASE WHEN _1 > _2 THEN 1 END) = 0"
_OVER_THE_WHOLE = (
    "MIN(_1) >= 0 AND (MAX(_1) <= 1 AND SUM(_1) > 1.01 OR MAX(_1) <= 100 AND SUM(_1) > 101)"
)


class SumOfRatios(Check):
    family = "sum_of_ratios"
    looks_at = (exp.Sum,)
    accuses = False

    groups: int

    @classmethod
    def find(cls, node: exp.Sum, scope: Scope) -> Iterator[Self]:
        aggregate, groups = over_rows(node, scope.block), 0
        if aggregate is None:
            return
        ratio, amount = ratio_in(Traced(node.this, scope.block)), stored_amount(aggregate)
        if (
            ratio
            and not any(map(_is_a_rate, fields_read(ratio[2])))
            and not is_averaged(node, scope)
        ):
            sides = map(ratio[0].beside, ratio[1:])
            groups = count_aggregated(scope, aggregate, _PARTS_OF_WHOLES, *sides)
        elif amount and _is_a_rate(amount.field) and not is_averaged(node, scope):
            groups = count_aggregated(scope, aggregate, _OVER_THE_WHOLE, amount.column)
        if groups:
            yield cls(subject=scope.name(node.this), groups=groups)

    def grade(self) -> Verdict:
        groups = how_many(self.groups, "group")
        note = f"{self.subject} is a rate, and rates of different wholes are added up in {groups}."
        return Verdict(Grade.NOTED, note, "Divide the sum of the parts by the sum of the wholes.")


def _is_a_rate(field: Field) -> bool:
    named = not _RATE_WORDS.isdisjoint(words(field.spelling))
    return named and field.aggregation is None
