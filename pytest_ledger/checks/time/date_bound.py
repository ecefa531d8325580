"""A timestamp held to `<=` a date stops at that day's first instant."""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.plural import how_many
from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import field_of, fields_in, inline
from pytest_ledger.sql.syntax import (
    is_constant,
    is_negated,
    undress,
    unwrap,
)
from pytest_ledger.sql.tables import ColumnType


class DateBound(Check):
    family = "date_bound"
    looks_at = (exp.Between, exp.EQ, exp.LTE, exp.GTE)

    lost_rows: int
    day: str | None = None
    whole_day_meant: bool = False

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        stamps = [ColumnType.TIMESTAMP, *([ColumnType.TEXT] if scope.engine == "sqlite" else [])]
        for column, bound in [] if is_negated(node) else _bounds(node, upper=True):
            if not _is_a_day(bound) or (
                isinstance(node, exp.EQ) and not is_constant(inline(bound)[0])
            ):
                continue
            stamp = next((f for f in map(field_of, inline(column)) if f and f.kind in stamps), None)
            days = _later_that_day(node, column, bound, scope) if stamp else {}
            if stamp is None or (stamp.kind is ColumnType.TEXT and not days):
                continue  # nothing shows that it holds times of day
            lower = (pair for each in scope.block.nodes for pair in _bounds(each, upper=False))
            single_day = any(c == column and undress(b) == undress(bound) for c, b in lower)
            yield cls(
                subject=str(stamp),
                lost_rows=sum(days.values()),
                day=next(iter(days)) if len(days) == 1 and is_constant(bound) else None,
                whole_day_meant=single_day or all(map(_ends_a_month, days)),
            )

    def grade(self) -> Verdict:
        day = self.day or "its day"
        stops = f"{self.subject} is a timestamp, so the bound stops at the first instant of {day}"
        if not self.lost_rows:
            return Verdict(Grade.CONFIRMED, f"{stops}; in today's data no row is later that day.")
        note = f"{stops}, and leaves out {how_many(self.lost_rows, 'row')} later that day."
        return Verdict(Grade.QUERY_DEFECT if self.whole_day_meant else Grade.NOTED, note)


def _later_that_day(
    node: exp.Expr, column: exp.Expr, bound: exp.Expr, scope: Scope
) -> dict[str, int]:
    later = [
        trees.compare(exp.GT, column.copy(), bound.copy()),
        trees.compare(exp.EQ, trees.date(column.copy()), trees.date(bound.copy())),
    ]
    either = node.find_ancestor(exp.Or, exp.Case, exp.Select)
    if isinstance(either, exp.Or):  # another arm may let the rest of the day in
        later.append(trees.is_null(trees.when(either.copy(), trees.integer(1))))
    rows = scope.rows(without=node)
    lost = rows.selecting({"day": trees.date(bound.copy())}, later)
    days = trees.select({"day": trees.name("day"), "lost_rows": trees.count()}, lost, group=["day"])
    found = scope.ask(rows.finish(days.order_by(trees.name("day"), copy=False)))
    return {str(day)[:10]: int(count) for day, count in found.rows}


def _ends_a_month(day: str) -> bool:
    year, month, number = map(int, day.split("-"))
    return number == monthrange(year, month)[1]


def _bounds(node: exp.Expr, *, upper: bool) -> list[tuple[exp.Expr, exp.Expr]]:
    """The columns that the node bounds inclusively on one side, with their bounds."""
    if isinstance(node, exp.Between):
        found = [(node.this, node.args["high" if upper else "low"])]
    elif isinstance(node, exp.EQ):
        found = [(node.left, node.right), (node.right, node.left)]
    elif isinstance(node, exp.LTE | exp.GTE):
        forward = isinstance(node, exp.LTE) == upper
        found = [(node.left, node.right) if forward else (node.right, node.left)]
    else:
        return []
    return [
        (unwrap(column), bound) for column, bound in found if isinstance(unwrap(column), exp.Column)
    ]


def _is_a_day(bound: exp.Expr) -> bool:
    """Whether the bound is a date with no time of day: written out, computed or read."""
    value = inline(bound)[0]
    if any(field.sensitive for field in fields_in(value)):
        return False
    if (written := undress(value)).is_string:
        return re.fullmatch(r"\d{4}-\d\d-\d\d", written.name) is not None
    if column := field_of(value):
        return column.kind is ColumnType.DATE
    to_date = isinstance(value, exp.Cast) and value.to.is_type(exp.DType.DATE)
    dated = (exp.LastDay, exp.Date, exp.TsOrDsToDate, exp.DateStrToDate, exp.DateFromParts)
    less_a_day = isinstance(value, exp.Sub) and value.find(
        exp.DateTrunc, exp.TimestampTrunc, exp.Cast
    )
    return to_date or isinstance(value, dated) or bool(less_a_day)
