"""The bounds that conditions put on a value, and edits that leave a bound out of its range."""

from __future__ import annotations

from calendar import monthrange
from datetime import date

from sqlglot import exp

from pytest_ledger.checks.scope import Scope
from pytest_ledger.sql.syntax import operands, outermost, undress, unwrap
from pytest_ledger.text import Edit


def bounds(node: exp.Expr, *, upper: bool, strict: bool = False) -> list[tuple[exp.Expr, exp.Expr]]:
    """What the node bounds on one side, with the bound. `strict` takes in `<` and `>` too."""
    if isinstance(node, exp.Between):
        return [(unwrap(node.this), node.args["high" if upper else "low"])]
    if isinstance(node, exp.LTE | exp.GTE) or (strict and isinstance(node, exp.LT | exp.GT)):
        forward = isinstance(node, exp.LTE | exp.LT) == upper
        return [(unwrap(node.left), node.right) if forward else (unwrap(node.right), node.left)]
    return []


def lower_bound(node: exp.Expr, value: exp.Expr) -> tuple[exp.Expr, exp.Expr] | None:
    """The test beside the node that bounds the value inclusively from below, and its bound."""
    tests = [node, *operands(outermost(node, exp.And), exp.And)]
    found = ((t, low) for t in tests for own, low in bounds(t, upper=False) if own == value)
    return next(found, None)


def exclusive(test: exp.Expr, scope: Scope, *, upper: bool, bound: str | None = None) -> Edit:
    """The test with `<` for `<=` or `>` for `>=`, and perhaps with another upper bound."""
    ((value, own),) = bounds(test, upper=upper)
    if not isinstance(test, exp.Between):
        return scope.edit.rewrite(test, "_1 < _2" if upper else "_1 > _2", value, bound or own)
    half_open = "_1 >= _2 AND _1 < _3" if upper else "_1 > _2 AND _1 <= _3"
    return scope.edit.rewrite(test, half_open, value, test.args["low"], bound or test.args["high"])


def written_day(node: exp.Expr) -> date | None:
    """The day that a literal names, if it has no time of day."""
    literal = undress(node)
    if isinstance(literal, exp.Date | exp.TsOrDsToDate) and not literal.args.get("zone"):
        literal = literal.this or literal
    try:
        is_day = literal.is_string and len(literal.name) == len("2025-01-31")
        return date.fromisoformat(literal.name) if is_day else None
    except ValueError:
        return None


def ends_a_month(day: date) -> bool:
    return day.day == monthrange(day.year, day.month)[1]
