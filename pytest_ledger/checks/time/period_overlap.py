"""Two periods both include the day where they meet, so its rows are counted in both.

`BETWEEN` includes both of its ends. It is a defect when one period ends where the next begins, and
rows on that bound are summed or counted in both. The periods may be written out, or come from a
calendar that is joined in. Rolling periods, nested ones and the branches of one CASE are left
alone.

    setup: |
      CREATE TABLE payments (paid_on DATE, amount INTEGER);
      INSERT INTO payments VALUES ('2026-01-12', 10), ('2026-02-01', 200);
    wrong: |
      SELECT SUM(amount) FILTER (paid_on BETWEEN '2026-01-01' AND '2026-02-01') AS january,
        SUM(amount) FILTER (paid_on BETWEEN '2026-02-01' AND '2026-03-01') AS february
      FROM payments
    right: |
      SELECT SUM(amount) FILTER (paid_on >= '2026-01-01' AND paid_on < '2026-02-01') AS january,
        SUM(amount) FILTER (paid_on >= '2026-02-01' AND paid_on < '2026-03-01') AS february
      FROM payments
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple, Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_groups
from pytest_ledger.checks.operands import text_field
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.calendar import is_date
from pytest_ledger.checks.time.ranges import (
    bounds,
    ends_a_month,
    exclusive,
    lower_bound,
    written_day,
)
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.periods import as_history
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.relations import Block, sources_in
from pytest_ledger.sql.syntax import is_negated, outermost, unwrap
from pytest_ledger.text import Edit


class _Period(NamedTuple):
    value: exp.Expr
    lower: exp.Expr  # the tests, which are one node for BETWEEN
    upper: exp.Expr
    low: exp.Expr
    high: exp.Expr
    block: Block


class PeriodOverlap(Check):
    family = "period_overlap"
    looks_at = (exp.Between, exp.LTE, exp.GTE)

    day: str | None = None

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        period = _period(node, scope.block)
        if period is None or period.value.find(exp.AggFunc):
            return
        as_text = scope.engine == "sqlite" and text_field(period.value, scope)
        if not as_text and not is_date(period.value, scope):
            return
        if not any(isinstance(n, exp.Sum | exp.Count | exp.CountIf) for n in scope.statement.nodes):
            return
        day = written_day(period.high)
        if edits := _written(period, day, scope) if day else _joined(period, scope):
            yield cls(
                subject=scope.name(period.value),
                day=str(day) if day else None,
                instead=edits,
                mended="with each row in one period",
            )

    def grade(self) -> Verdict:
        where = f"on {self.day}, where the next one starts" if self.day else "where the next starts"
        note = f"A period of {self.subject} ends {where}, and both count the rows on that bound."
        return Verdict(Grade.QUERY_DEFECT, note, "Use >= for the start and < for the end.")


def _period(node: exp.Expr, block: Block) -> _Period | None:
    for value, high in bounds(node, upper=True):
        lower = lower_bound(node, value)
        if lower and not is_negated(node) and unwrap(lower[1]) != unwrap(high):
            return _Period(value, lower[0], node, lower[1], high, block)
    return None


def _written(period: _Period, day: date, scope: Scope) -> list[Edit]:
    every = (_period(node, block) for block in scope.statement.blocks for node in block.nodes)
    alike = [p for p in every if p and scope.name(p.value) == scope.name(period.value)]
    later = next((p for p in alike if written_day(p.low) == day and _apart(p, period)), None)
    if later is None or not all(_counts(each, period.high, scope) for each in (period, later)):
        return []
    if ends_a_month(day):
        return [exclusive(later.lower, scope, upper=False)]
    end = written_day(later.high)
    is_last = not any(written_day(each.low) == end for each in alike)
    mended = [period, later] if is_last and end and end.day == day.day else [period]
    return [exclusive(each.upper, scope, upper=True) for each in mended]


def _apart(one: _Period, other: _Period) -> bool:
    """Whether each has a total of its own. One CASE or one OR takes a row only once."""
    first, second = (_holder(each.upper) for each in (one, other))
    return first is not second and first != second


def _holder(test: exp.Expr) -> exp.Expr:
    while test.parent and not isinstance(test.parent, exp.Select):
        if isinstance(test, exp.AggFunc | exp.Filter):
            break
        test = test.parent
    return test


def _counts(period: _Period, bound: exp.Expr, scope: Scope) -> bool:
    """Whether a row on the bound goes into a total of the period's."""
    holder = _holder(period.upper)
    totals = period.block.query if isinstance(holder, exp.Where | exp.Join) else holder
    if period.block.grouped and not totals.find(exp.Sum, exp.Count, exp.CountIf):
        return False  # an opening and a closing value may share a day
    own = scope if period.block is scope.block else Scope(scope.context, period.block)
    return (
        own.count(trees.sql("_1 = _2", period.value, bound), outermost(period.upper, exp.And)) > 0
    )


def _joined(period: _Period, scope: Scope) -> list[Edit]:
    block, (value, _, upper, low, high, _) = scope.block, period
    calendar = sources_in(low, block)
    if len(calendar) != 1 or calendar != sources_in(high, block) or calendar[0].needs:
        return []
    dated = sources_in(value, block)
    if calendar[0].owner is not block or calendar[0] in dated:
        return []
    for condition, _ in block.conditions:
        read = sources_in(condition, block)
        if isinstance(condition, exp.EQ) and calendar[0] in read and len(read) > 1:
            return []  # the versions of one key are history_boundary's
    if not any(upper is condition for condition, _ in block.conditions):
        return []
    start, end = scope.field(low), scope.field(high)
    if start and end and start.table is end.table and as_history(scope.context, (), start, end):
        return []
    # With every row on a bound, it is a rolling total of two days or two months.
    tests = ("_1 = _3", "_1 > _2 AND _1 < _3")
    counts = (trees.count_if(trees.sql(test, value, low, high)) for test in tests)
    if not all(scope.measure(trees.numbered("rows", counts))) or not _adjoin(period, scope):
        return []
    both = "COUNT(CASE WHEN _1 = _2 THEN 1 END) > 0 AND COUNT(CASE WHEN _1 = _3 THEN 1 END) > 0"
    if not count_groups(scope, [value], both, value, low, high):
        return []
    looks_back = isinstance(unwrap(low), exp.Sub)
    return [exclusive(period.lower if looks_back else upper, scope, upper=not looks_back)]


def _adjoin(period: _Period, scope: Scope) -> bool:
    """Whether no period of the calendar starts before the one before it has ended."""
    rows = Rows.alone(scope.context, scope.block, sources_in(period.low, scope.block))
    periods = rows.selecting({"low": period.low.copy(), "high": period.high.copy()})
    periods.set("distinct", exp.Distinct())
    following = trees.window(
        exp.Lead(this=trees.name("low")), [], [trees.name("low")], scope.engine
    )
    pairs = trees.select({"high": trees.name("high"), "next_low": following}, periods)
    early = trees.count_if(trees.compare(exp.LT, trees.name("next_low"), trees.name("high")))
    return not scope.counts(rows.finish(trees.select({"overlaps": early}, pairs)))["overlaps"]
