"""A count of milliseconds since 1970 is read as seconds, or the other way round.

It is a defect when every value makes a date between 1990 and 2100 in one unit, and the statement
converts it from another, or compares it with a time in another. It is a note when the column holds
both units. A length of time that is only formatted as hours and minutes is left alone.

    setup: CREATE TABLE uploads (received BIGINT); INSERT INTO uploads VALUES (1772409600);
    wrong: SELECT epoch_ms(received) FROM uploads
    right: SELECT epoch_ms(received * 1000) FROM uploads
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import number_type, stored_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.calendar import date_part, is_date
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.clause_edits import with_copies
from pytest_ledger.sql.syntax import is_constant, number, parent_of, picked, undress, unwrap
from pytest_ledger.text import Edit

_UNITS = {0: "seconds", 3: "milliseconds", 6: "microseconds"}  # by power of ten
_FIRST, _LAST = 631_152_000, 4_102_444_800  # 1990 and 2100, in seconds


class EpochUnits(Check):
    family = "epoch_units"
    looks_at = (exp.UnixToTime, exp.Anonymous, exp.Between, exp.LT, exp.LTE, exp.GT, exp.GTE)

    read_as: str
    held_in: str
    mixed: bool = False

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        value, power = _converted(node) or (None, None)
        limits: list[exp.Expr] = []
        if isinstance(node, exp.Predicate):
            value, *limits = sorted(map(unwrap, node.iter_expressions()), key=is_constant)
            if not all(is_constant(each) and _is_a_time(each, value, scope) for each in limits):
                return
        if value is None or is_constant(value) or picked(value).find(exp.AggFunc, exp.Window):
            return
        if not number_type(value) or with_copies(node, scope.block)[0] is not node:
            return
        if limits:
            power = next(iter(_units_of(limits[0], node, scope)[0]), None)
        held, others = _units_of(value, node, scope)
        actual = next((each for each in held if each != power), None)
        if power is None or actual is None or others:
            return
        guarded = node.find_ancestor(exp.Case, exp.If, exp.Or)
        if len(held) > 1 and guarded:
            return  # the statement sorts the units out itself
        edits = [_scaled(each, actual - power, scope) for each in limits]
        for copy in [] if limits else with_copies(node, scope.block):
            own, _ = _converted(copy) or (value, power)
            edits.append(_scaled(own, power - actual, scope))
        if len(held) == 1 and guarded and not limits and _tests_size(guarded, value):
            return
        yield cls(
            subject=scope.name(value),
            read_as=_UNITS[power],
            held_in=_UNITS[actual],
            mixed=len(held) > 1,
            instead=scope.edit.with_order_by(sorted(set(edits))) if len(held) == 1 else (),
            mended=f"as {_UNITS[actual]}",
        )

    def grade(self) -> Verdict:
        read = f"{self.subject} is read as {self.read_as} since 1970"
        if self.mixed:
            note = f"{read}, but some of its values are {self.held_in}."
            return Verdict(Grade.NOTED, note, "Bring the values to one unit, by their size.")
        note = f"{read}, but its values are dates of our time only as {self.held_in}."
        return Verdict(Grade.QUERY_DEFECT, note, f"Read it as {self.held_in}.")


def _converted(node: exp.Expr) -> tuple[exp.Expr, int] | None:
    """The number that the node makes a date of, and the unit that it takes it in."""
    if isinstance(node, exp.Anonymous):  # SQLite's
        modifiers = [each.name.lower() if each.is_string else "" for each in node.expressions]
        if "unixepoch" not in modifiers[1:] or node.name.lower() == "time":
            return None
        only_time = node.name.lower() == "strftime" and not re.search(
            "%[Ymd]", node.expressions[0].name
        )
        return None if only_time else (node.expressions[modifiers.index("unixepoch") - 1], 0)
    if not isinstance(node, exp.UnixToTime):
        return None
    parent = parent_of(node)
    if isinstance(parent, exp.TimeToStr) and not date_part(parent, ""):
        return None
    if isinstance(parent, exp.Sub) or (isinstance(parent, exp.Cast) and parent.to.is_type("time")):
        return None
    power = int(number(node.args.get("scale") or exp.Null()) or 0)
    return (node.this, power) if power in _UNITS else None


def _is_a_time(limit: exp.Expr, value: exp.Expr, scope: Scope) -> bool:
    """A date made into a number, or a number of that size that is not round."""
    if (written := number(limit)) is not None:
        is_round = written % 10**7 == 0 and written % 86_400 != 0  # a billion is an amount
        return written >= _FIRST and not is_round and scope.field(value) is not None
    for node in limit.dfs():
        name = node.name.lower() if isinstance(node, exp.Extract | exp.Anonymous) else ""
        if isinstance(node, exp.TimeToUnix) or "epoch" in name or name == "unix_timestamp":
            return True
        if isinstance(node, exp.TimeToStr) and node.text("format") == "%s":
            return True
        if isinstance(node, exp.UnixToTime) and node.args.get("scale"):  # epoch_ms goes both ways
            return is_date(node.this, scope) or node.this.find(exp.CurrentTimestamp) is not None
    return False


def _units_of(value: exp.Expr, node: exp.Expr, scope: Scope) -> tuple[list[int], int]:
    """The units in which some values are dates of our time, and how many fit none."""
    own = trees.sql("CAST(_1 AS DOUBLE)", picked(value))
    counts = {
        _UNITS[n]: trees.count_if(
            trees.sql(f"_1 BETWEEN {_FIRST * 10**n} AND {_LAST * 10**n}", own)
        )
        for n in _UNITS
    }
    counts["values"] = trees.count_if(trees.sql("_1 > 0", own))
    *found, total = scope.measure(counts, without=node)
    return [power for power, n in zip(_UNITS, found, strict=True) if n], total - sum(found)


def _tests_size(choice: exp.Expr, value: exp.Expr) -> bool:
    tests = choice.find_all(exp.LT, exp.LTE, exp.GT, exp.GTE)
    return any(
        unwrap(value) in test.dfs() and (number(test.right) or 0) >= _FIRST for test in tests
    )


def _scaled(node: exp.Expr, power: int, scope: Scope) -> Edit:
    edit, factor, inner = scope.edit, 10 ** abs(power), undress(node)
    if node.is_int:
        return edit.replace(
            node, str(int(node.name) * factor if power > 0 else int(node.name) // factor)
        )
    undone = exp.Div | exp.IntDiv if power > 0 else exp.Mul
    if (
        isinstance(inner, exp.Binary)
        and isinstance(inner, undone)
        and number(inner.right) == factor
    ):
        return edit.replace(inner, edit.text(inner.left))
    if power < 0:
        text = edit.write(f"_1 * {factor}", node).removesuffix(f"* {factor}")
        return edit.replace(node, f"{text}{'//' if scope.engine == 'duckdb' else '/'} {factor}")
    field = scope.field(picked(node))
    narrow = field and scope.engine != "sqlite" and "big" not in stored_type(field)
    return edit.rewrite(node, f"{'CAST(_1 AS BIGINT)' if narrow else '_1'} * {factor}", node)
