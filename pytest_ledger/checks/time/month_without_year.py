"""Rows are totalled by month alone, so the same month of different years is added together.

It is a note when a group by month, quarter or week holds rows of several years, or when two dates
are matched on the month while their years differ. It is never a defect, since a view of the seasons
may be meant. Averages by month are taken to be such a view.

    setup: |
      CREATE TABLE orders (placed_on DATE);
      INSERT INTO orders VALUES ('2025-01-10'), ('2026-01-15');
    wrong: SELECT month(placed_on), COUNT(*) FROM orders GROUP BY 1
    right: SELECT date_trunc('month', placed_on), COUNT(*) FROM orders GROUP BY 1
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_groups
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.calendar import DatePart, date_part, parts_in, take
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import fields_read
from pytest_ledger.sql.syntax import is_aggregate, is_constant, undress
from pytest_ledger.text import how_many

_RECURRING = {"month", "quarter", "week", "isoweek"}


class MonthWithoutYear(Check):
    family = "month_without_year"
    looks_at = (exp.Select,)
    accuses = False

    period: str
    groups: int = 0
    rows: int = 0

    @classmethod
    def find(cls, node: exp.Select, scope: Scope) -> Iterator[Self]:
        block, engine = scope.block, scope.engine
        for piece, part in parts_in(block.group_keys, scope):
            totals = any(isinstance(each, exp.Sum | exp.Count) for each in block.nodes)
            if not _recurs(part) or not totals or not piece.can_be_carried:
                continue
            if part.date.find(exp.AggFunc, exp.Window) or _reads_more_of(part, scope):
                continue
            year = piece.beside(take("year", part.date, engine))
            if groups := count_groups(scope, block.group_keys, "COUNT(DISTINCT _1) > 1", year):
                at = None if piece.path else piece.node
                yield cls(subject=scope.name(part.date), at=at, period=_name(part), groups=groups)
            break
        for test, _ in block.conditions:
            sides = test.iter_expressions() if isinstance(test, exp.EQ) else ()
            parts = [p for side in sides if (p := date_part(undress(side), engine)) and _recurs(p)]
            if len(parts) != 2 or test.find(exp.Query) or _compares_years(scope):
                continue
            years = (take("year", each.date, engine) for each in parts)
            if rows := scope.count(trees.sql("_1 <> _2", *years)):
                part = min(parts, key=lambda each: is_constant(each.date))
                yield cls(subject=scope.name(part.date), at=test, period=_name(part), rows=rows)

    def grade(self) -> Verdict:
        taken = f"The {self.period} of {self.subject} is taken without its year"
        if self.groups:
            note = (
                f"{taken}, so several years are added together in {how_many(self.groups, 'group')}."
            )
        else:
            note = f"{taken}, so it also matches {how_many(self.rows, 'row')} of other years."
        return Verdict(Grade.NOTED, note, "Add the year, unless you mean to compare seasons.")


def _recurs(part: DatePart) -> bool:
    return part.parts <= _RECURRING


def _name(part: DatePart) -> str:
    return min(part.parts).removeprefix("iso")


def _reads_more_of(part: DatePart, scope: Scope) -> bool:
    """Whether a key or an aggregate tells the years apart, as a column for each year does."""
    totals = (
        n.parent if isinstance(n.parent, exp.Filter) else n
        for n in scope.block.nodes
        if is_aggregate(n)
    )
    found = parts_in([*scope.block.group_keys, *totals], scope)
    own = fields_read(part.date)
    return any(not _recurs(other) and fields_read(other.date) == own for _, other in found)


def _compares_years(scope: Scope) -> bool:
    """Or days, as a search for anniversaries does."""
    conditions = (condition for condition, _ in scope.block.conditions)
    return any(not _recurs(part) for _, part in parts_in(conditions, scope))
