"""A timestamp compared with a date loses the rest of that day.

A date stands for the midnight that starts it. So `<=` and `BETWEEN` stop at the first instant of
their last day, and `=` and `IN` match midnight alone.

It is a defect when rows later that day would change the answer and the whole day is plainly meant:
the test asks for a single day, or the date ends a month, or it ends a week of a calendar that is
joined in. For any other date it is a note. Nothing is said when a time of day is written, or when
no row is later that day.

    wrong: SELECT SUM(total) FROM orders WHERE placed_at BETWEEN '2025-01-01' AND '2025-03-31'
    right: |
      SELECT SUM(total) FROM orders WHERE placed_at >= '2025-01-01' AND placed_at < '2025-04-01'
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple, Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.ranges import (
    bounds,
    ends_a_month,
    exclusive,
    lower_bound,
    written_day,
)
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import field_of, fields_in, inline
from pytest_ledger.sql.syntax import (
    is_constant,
    is_negated,
    number,
    picked,
    undress,
    unwrap,
    walk_own,
)
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.text import Edit, how_many

_MAKE_A_DATE = (
    *(exp.LastDay, exp.Date, exp.TsOrDsToDate),
    *(exp.DateStrToDate, exp.DateFromParts, exp.CurrentDate),
)


class _Day(NamedTuple):
    day: date
    lost_rows: int
    has_midnight: bool
    first_day: date | None  # of the range that it ends


class DateBound(Check):
    family = "date_bound"
    looks_at = (exp.Between, exp.EQ, exp.In, exp.LTE, exp.GTE)

    lost_rows: int
    day: str | None = None
    whole_day_meant: bool = False

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        stamps = [ColumnType.TIMESTAMP, *([ColumnType.TEXT] if scope.engine == "sqlite" else [])]
        for column, ends in [] if is_negated(node) else _last_days(node):
            if not isinstance(column, exp.Column) or not all(map(_is_a_day, ends)):
                continue
            stamp = next((f for f in map(field_of, inline(column)) if f and f.kind in stamps), None)
            if stamp is None or any(column in walk_own(end) for end in ends):
                continue
            if days := _lost_days(node, column, ends, scope):
                written = len(days) == 1 and all(map(is_constant, ends))
                yield cls(
                    subject=str(stamp),
                    lost_rows=sum(each.lost_rows for each in days),
                    day=str(days[0].day) if written else None,
                    whole_day_meant=_is_whole_day_meant(node, column, ends[0], days),
                    instead=[_whole_day(node, column, ends[0], scope)],
                    mended="with the whole day",
                )

    def grade(self) -> Verdict:
        day = self.day or "the day"
        stops = f"{self.subject} has a time of day, so this test stops at the start of {day}"
        if not self.lost_rows:  # only in a saved run
            return Verdict(Grade.CONFIRMED, f"{stops}. No row is later that day.")
        note = f"{stops} and leaves out {how_many(self.lost_rows, 'row')} later that day."
        advice = "Use < with the next day, or cast the timestamp to a date."
        return Verdict(Grade.QUERY_DEFECT if self.whole_day_meant else Grade.NOTED, note, advice)


def _last_days(node: exp.Expr) -> list[tuple[exp.Expr, list[exp.Expr]]]:
    if isinstance(node, exp.EQ):
        return [(unwrap(node.left), [node.right]), (unwrap(node.right), [node.left])]
    if isinstance(node, exp.In):
        return [(unwrap(node.this), node.expressions)] if node.expressions else []
    return [(column, [bound]) for column, bound in bounds(node, upper=True)]


def _lost_days(node: exp.Expr, column: exp.Expr, ends: list[exp.Expr], scope: Scope) -> list[_Day]:
    day = trees.date(column.copy())
    that_day = exp.In(this=day.copy(), expressions=[trees.date(end.copy()) for end in ends])
    later = [trees.compare(exp.NEQ, column.copy(), end.copy()) for end in ends]
    either = node.find_ancestor(exp.Or, exp.Case, exp.Select)
    if isinstance(either, exp.Or):  # another arm may let the rest of the day in
        later.append(trees.is_null(trees.when(either.copy(), trees.integer(1))))
    # Without the test that joins them, counting would read every pair of two tables' rows.
    if all(map(is_constant, ends)) and not scope.count(that_day, *later, without=node):
        return []
    columns = {"day": day}
    if (lower := lower_bound(node, column)) and _is_a_day(lower[1]):
        columns["first_day"] = trees.date(lower[1].copy())
    rows = scope.rows(without=node)
    lost = trees.when(trees.all_of(later), trees.integer(1))
    read = rows.selecting(columns | {"lost": lost}, [that_day])
    counts = {"lost_rows": trees.count(trees.name("lost")), "all_rows": trees.count()}
    days = trees.select(counts | trees.same(columns), read, group=columns)
    found = scope.ask(rows.finish(days.order_by(trees.name("day"), copy=False)))
    return [
        _Day(_as_date(last), int(n), n < total, _as_date(first[0]) if any(first) else None)
        for n, total, last, *first in found.rows
        if n
    ]


def _as_date(cell: object) -> date:
    return date.fromisoformat(str(cell)[:10])


def _is_whole_day_meant(node: exp.Expr, column: exp.Expr, end: exp.Expr, days: list[_Day]) -> bool:
    is_written = isinstance(end, exp.Subquery) or is_constant(inline(end)[0])
    if isinstance(node, exp.EQ | exp.In):  # a join may pick each day's midnight reading
        return is_written or not all(each.has_midnight for each in days)
    lower = lower_bound(node, column)
    if lower and undress(lower[1]) == undress(end):
        return True
    weeks = not is_written and all(each.first_day == each.day - timedelta(6) for each in days)
    return weeks or all(ends_a_month(each.day) for each in days)


def _whole_day(node: exp.Expr, column: exp.Expr, end: exp.Expr, scope: Scope) -> Edit:
    day = written_day(end)
    if day and day < date.max and not isinstance(node, exp.EQ | exp.In):
        next_day = scope.edit.text(end).replace(str(day), str(day + timedelta(1)))
        return exclusive(node, scope, upper=True, bound=next_day)
    if isinstance(node, exp.Between) and not _is_a_day(low := node.args["low"]):
        return scope.edit.rewrite(node, "_1 >= _2 AND CAST(_1 AS DATE) <= _3", column, low, end)
    return scope.edit.rewrite(column, "CAST(_1 AS DATE)", column)


def _is_a_day(bound: exp.Expr) -> bool:
    """Whether the bound is a date with no time of day: written out, computed or read."""
    if any(isinstance(node, exp.AggFunc | exp.Window) for node in walk_own(bound)):
        return False
    if isinstance(bound, exp.Subquery) and isinstance(bound.this, exp.Select):
        bound = bound.this.expressions[0]
    value = inline(bound)[0]
    if isinstance(value, exp.Add) and number(_amount(value.right)) in (1, 7):
        return False  # the start of the next period
    return not any(field.sensitive for field in fields_in(value)) and _has_no_time(value)


def _has_no_time(value: exp.Expr) -> bool:
    value = picked(value)
    if undress(value).is_string:
        return written_day(value) is not None
    if column := field_of(value):
        return column.kind is ColumnType.DATE
    if isinstance(value, exp.Add | exp.Sub):
        whole = value.right.is_int or _is_in_days(value.right)
        start = unwrap(value.left)
        is_cut = isinstance(start, exp.DateTrunc | exp.TimestampTrunc) and _is_in_days(start)
        return whole and (is_cut or _has_no_time(start))
    to_date = isinstance(value, exp.Cast) and value.to.is_type(exp.DType.DATE)
    in_sqlite = isinstance(value, exp.Anonymous) and value.name.upper() == "DATE"
    return to_date or in_sqlite or isinstance(value, _MAKE_A_DATE)


def _is_in_days(node: exp.Expr) -> bool:
    unit = node.text("unit").upper().removesuffix("S")
    return unit in ("DAY", "WEEK", "MONTH", "QUARTER", "YEAR")


def _amount(step: exp.Expr) -> exp.Expr:
    is_interval = isinstance(step, exp.Interval) and step.name.isdigit()
    return exp.Literal.number(step.name) if is_interval else step
