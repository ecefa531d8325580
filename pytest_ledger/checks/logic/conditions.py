"""Tests of one expression against constants, read so that they can be compared with each other."""

from __future__ import annotations

import operator
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from pytest_ledger.sql.syntax import is_constant, number, operands, unwrap

Value = float | str
Point = tuple[Value, int]  # just below a constant (-1), at it (0), or just above it (1)

_OPERATORS: dict[type, tuple[Callable[[Any, Any], bool], Callable[[Any, Any], bool]]] = {
    exp.EQ: (operator.eq, operator.eq),  # as written, and with its sides swapped
    exp.NEQ: (operator.ne, operator.ne),
    exp.GT: (operator.gt, operator.lt),
    exp.GTE: (operator.ge, operator.le),
    exp.LT: (operator.lt, operator.gt),
    exp.LTE: (operator.le, operator.ge),
}


@dataclass(frozen=True)
class Condition:
    """The engine may collate or convert otherwise, so a count must bear out what this suggests."""

    node: exp.Expr
    subject: exp.Expr
    constants: tuple[Value, ...]
    holds: Callable[[Point], bool]

    def comparable(self, other: Condition) -> bool:
        return self.subject == other.subject and type(self.constants[0]) is type(other.constants[0])

    def implies(self, other: Condition) -> bool:
        if not self.comparable(other):
            return False
        return all(other.holds(point) for point in points([self, other]) if self.holds(point))

    @property
    def is_range(self) -> bool:
        """Whether it holds for more than a list of values."""
        return any(self.holds(point) for point in points([self]) if point[1])

    @property
    def excludes_values(self) -> bool:
        """Whether it holds for all but a list of values."""
        return all(self.holds(point) == bool(point[1]) for point in points([self]))


def points(conditions: Iterable[Condition]) -> list[Point]:
    """One value from each stretch that the conditions can tell apart, in order."""
    constants = {constant for each in conditions for constant in each.constants}
    return [(constant, side) for constant in sorted(constants) for side in (-1, 0, 1)]


def constant(node: exp.Expr) -> Value | None:
    node = unwrap(node)
    if (value := number(node)) is not None:
        return value
    text = node.this if isinstance(node, exp.Cast) else node
    return text.name if text.is_string else None


def condition(node: exp.Expr) -> Condition | None:
    test = unwrap(node)
    if isinstance(test, exp.Not):
        inner = condition(test.this)
        if inner is None:
            return None
        return Condition(node, inner.subject, inner.constants, lambda p: not inner.holds(p))
    if isinstance(test, exp.And | exp.Or):
        return _combined(node, test)
    if isinstance(test, exp.Like):
        return _prefix(node, test)
    if type(test) in _OPERATORS:
        swapped = is_constant(test.this)
        subject = test.expression if swapped else test.this
        values = [test.this if swapped else test.expression]
    elif isinstance(test, exp.Between) and not test.args.get("symmetric"):
        subject, values = test.this, [test.args["low"], test.args["high"]]
    elif isinstance(test, exp.In):
        subject, values = test.this, test.expressions
    else:
        return None
    found = tuple(value for value in map(constant, values) if value is not None)
    if len(found) < len(values) or len(set(map(type, found))) != 1 or is_constant(subject):
        return None
    at = [(value, 0) for value in found]
    listed = set(at)

    def holds(point: Point) -> bool:
        if isinstance(test, exp.Between):
            return at[0] <= point <= at[1]
        if isinstance(test, exp.In):
            return point in listed
        return _OPERATORS[type(test)][swapped](point, at[0])

    return Condition(node, unwrap(subject), found, holds)


def _prefix(node: exp.Expr, test: exp.Like) -> Condition | None:
    """`LIKE 'abc%'` is the range of text that starts so."""
    start = test.right.is_string and re.fullmatch(r"([^%_\\]+)%", test.right.name)
    if not start or is_constant(test.this):
        return None
    low, high, negated = start[1], start[1] + chr(sys.maxunicode), bool(test.args.get("negate"))
    return Condition(
        node, unwrap(test.this), (low, high), lambda p: ((low, 0) <= p <= (high, 0)) != negated
    )


def _combined(node: exp.Expr, test: exp.And | exp.Or) -> Condition | None:
    terms = operands(test, type(test))
    parts = list(filter(None, map(condition, terms)))
    if len(parts) < len(terms) or not all(map(parts[0].comparable, parts)):
        return None
    combine = all if isinstance(test, exp.And) else any
    constants = tuple(value for part in parts for value in part.constants)
    return Condition(
        node, parts[0].subject, constants, lambda p: combine(c.holds(p) for c in parts)
    )


def implies(narrow: exp.Expr, wide: exp.Expr) -> bool:
    """Whether every row that passes `narrow` passes `wide`, whatever the data."""
    given = [narrow, *operands(narrow, exp.And)]
    return all(any(_implies(each, term) for each in given) for term in operands(wide, exp.And))


def _implies(narrow: exp.Expr, wide: exp.Expr) -> bool:
    if narrow == wide or narrow in operands(wide, exp.Or):
        return True
    if isinstance(wide, exp.Like | exp.ILike) and isinstance(narrow, type(wide) | exp.EQ):
        plain = not narrow.args.get("negate") and not wide.args.get("negate")
        of_strings = narrow.right.is_string and wide.right.is_string
        if not (plain and of_strings and narrow.this == wide.this):
            return False
        wildcards = {"%": ".*", "_": "[^%]"}
        pattern = "".join(wildcards.get(char, re.escape(char)) for char in wide.right.name)
        return wide.right.name.count("%") <= 4 and bool(re.fullmatch(pattern, narrow.right.name))
    one, other = condition(narrow), condition(wide)
    return bool(one and other and one.implies(other))
