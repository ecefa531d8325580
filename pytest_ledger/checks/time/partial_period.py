"""The data ends early in its last period, and the statement compares that with a whole one.

It is a note when sums or counts of two periods are subtracted, divided or compared, and the later
one covers under three quarters of the days of the one before. It is never a defect, since progress
so far may be meant. A last period that is only listed is left alone.

    setup: CREATE TABLE sales AS SELECT DATE '2026-01-01' + n::INT AS day FROM range(35) r(n);
    wrong: |
      SELECT month, n - LAG(n) OVER (ORDER BY month)
      FROM (SELECT date_trunc('month', day) AS month, COUNT(*) AS n FROM sales GROUP BY 1)
    right: |
      SELECT month, n - LAG(n) OVER (ORDER BY month)
      FROM (SELECT date_trunc('month', day) AS month, COUNT(*) / COUNT(DISTINCT day) AS n
        FROM sales GROUP BY 1)
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import readers
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.calendar import date_part, parts_in
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.syntax import decorated, is_constant, parent_of, undress
from pytest_ledger.sql.tracing import Traced, behind

_COMPARES = exp.Sub | exp.Div | exp.LT | exp.GT | exp.LTE | exp.GTE
_ENOUGH_DAYS = 5  # with fewer in a whole period, a quiet one cannot be told from a short one


class PartialPeriod(Check):
    family = "partial_period"
    looks_at = (exp.Lag, exp.Sub, exp.Div)
    accuses = False

    days: int
    days_before: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        found = _lagged(node, scope) if isinstance(node, exp.Lag) else _paired(node, scope)
        if found is None:
            return
        own, date, periods, where = found
        covered = _last_two(own, date, periods, where)
        scope.probes += own.probes if own is not scope else ()
        if len(covered) == 2:
            (days, dates), (days_before, dates_before) = covered
            is_short = days < 0.75 * days_before and dates < 0.75 * dates_before
            if is_short and dates_before >= _ENOUGH_DAYS:
                yield cls(subject=own.name(date), days=days, days_before=days_before)

    def grade(self) -> Verdict:
        note = (
            f"The last period of {self.subject} is compared with the one before, but its rows "
            f"cover {self.days:,} days against {self.days_before:,}."
        )
        return Verdict(
            Grade.NOTED, note, "Leave the last period out, or cut both to the same days."
        )


_Periods = tuple[Scope, exp.Expr, list[exp.Expr], list[exp.Expr]]  # a date, its keys and a filter


def _lagged(node: exp.Lag, scope: Scope) -> _Periods | None:
    total = behind(Traced(node.this, scope.block))
    if not isinstance(undress(total.node), exp.Sum | exp.Count) or total.block.outer_columns:
        return None
    if not any(isinstance(_user(each), _COMPARES) for each in readers(decorated(node), scope)):
        return None
    own = Scope(scope.context, total.block)
    keys = total.block.group_keys
    dated = [(k, piece, part) for k in keys for piece, part in parts_in([k], own)]
    taken = {name for _, _, part in dated for name in part.parts}
    if "year" not in taken or taken & {"day", "hour", "minute"} or any(p.path for _, p, _ in dated):
        return None
    return own, dated[0][2].date, list(dict.fromkeys(key for key, _, _ in dated)), []


def _user(node: exp.Expr) -> exp.Expr | None:
    parent = parent_of(node)
    return _user(parent) if isinstance(parent, exp.Nullif | exp.Coalesce | exp.Cast) else parent


def _paired(node: exp.Expr, scope: Scope) -> _Periods | None:
    """Two totals, each for one value of the same part of a date."""
    sides = [side.find(exp.Sum, exp.Count, exp.CountIf) for side in (node.this, node.expression)]
    tests = [decorated(side).find(exp.EQ) for side in sides if side]
    if len(tests) != 2 or not tests[0] or not tests[1] or node.find(exp.Query, exp.Window):
        return None
    first, second = tests[0], tests[1]
    part = date_part(undress(first.left), scope.engine)
    if part is None or first.left != second.left or first.right == second.right:
        return None
    if "day" in part.parts or not is_constant(first.right) or not is_constant(second.right):
        return None
    outer = (each for each in _around(node) if isinstance(each, exp.Sub | exp.Div))
    if any(_paired(each, scope) for each in outer):
        return None  # (a - b) / b is one comparison
    return scope, part.date, [first.left], [trees.sql("_1 OR _2", first, second)]


def _around(node: exp.Expr) -> Iterator[exp.Expr]:
    while node.parent and not isinstance(node := node.parent, exp.Query):
        yield node


def _last_two(
    scope: Scope, date: exp.Expr, periods: Sequence[exp.Expr], where: list[exp.Expr]
) -> list[tuple[int, int]]:
    """For the last period and the one before: the days that it spans, and those with rows."""
    rows, day = scope.rows(), trees.name("day")
    keys = trees.numbered("period", (each.copy() for each in periods))
    dated = [*where, trees.not_null(trees.date(date.copy()))]
    read = rows.selecting(keys | {"day": trees.date(date.copy())}, dated)
    columns = {
        "days": trees.sql("date_diff('day', MIN(_1), MAX(_1)) + 1", day),
        "days_with_rows": trees.count_distinct(day.copy()),
    }
    probe = trees.select(columns, read, group=keys, limit=2)
    probe.order_by(exp.Ordered(this=exp.Max(this=day.copy()), desc=True), copy=False)
    return [(int(days), int(dates)) for days, dates in scope.ask(rows.finish(probe)).rows]
