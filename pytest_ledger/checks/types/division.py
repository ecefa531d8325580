"""Some engines cut a ratio of two integers to a whole number."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.plural import how_many
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.lineage import inline
from pytest_ledger.sql.syntax import (
    is_aggregate,
    is_constant,
    number,
    parent_of,
    undress,
    unwrap,
    walk_own,
)

ROUNDING_ERROR = "0.000001"


class Division(Check):
    family = "division"
    looks_at = (exp.Select,)

    truncated_rows: int
    zero_rows: int
    scaled_after: bool = False  # multiplied, rounded to decimals or cast: a fraction was meant
    scaled_before: bool = False  # `100 * a / b` may mean whole percent

    @classmethod
    def find(cls, node: exp.Select, scope: Scope) -> Iterator[Self]:
        clauses = filter(None, [*scope.block.outputs.values(), node.args.get("having")])
        found = (each for clause in clauses for each in walk_own(clause) if _may_truncate(each))
        for division in dict.fromkeys(found):
            if isinstance(division, exp.Binary) and _is_ratio(division):
                yield cls(
                    subject=scope.statement.show(division),
                    at=division,
                    scaled_after=_is_scaled_after(division),
                    scaled_before=_is_scaled_before(division.left),
                    **scope.counts(_truncated(division, scope)),
                )

    def grade(self) -> Verdict:
        if not self.truncated_rows:
            return Verdict(Grade.CONFIRMED, f"In today's data {self.subject} loses no fraction.")
        rows = how_many(self.truncated_rows, "row")
        note = f"{self.subject} divides integers and drops the fraction in {rows}"
        if self.scaled_after:
            return Verdict(Grade.QUERY_DEFECT, f"{note}, before it is scaled or rounded.")
        if self.zero_rows and not self.scaled_before:
            return Verdict(Grade.QUERY_DEFECT, f"{note}, leaving 0 in {self.zero_rows:,}.")
        return Verdict(Grade.NOTED, f"{note}.")


def _truncated(node: exp.Binary, scope: Scope) -> exp.Select:
    rows = Rows.returned(scope.context, scope.block, limited=False)
    rows.select.set("having", None)
    parts = {"_dividend": node.left.copy(), "_divisor": node.right.copy(), "_quotient": node.copy()}
    whole = trees.compare(exp.Mul, trees.name("_quotient"), trees.name("_divisor"))
    left_over = exp.Abs(this=trees.compare(exp.Sub, trees.name("_dividend"), whole))
    cut = [
        trees.compare(exp.GT, left_over, exp.Literal.number(ROUNDING_ERROR)),
        trees.compare(exp.EQ, trees.name("_quotient"), exp.Round(this=trees.name("_quotient"))),
    ]
    zero = trees.compare(exp.EQ, trees.name("_quotient"), 0)
    counts = {
        "truncated_rows": trees.count_if(*cut),
        "zero_rows": trees.count_if(*(c.copy() for c in cut), zero),
    }
    return rows.finish(trees.select(counts, rows.selecting(parts)))


def _may_truncate(node: exp.Expr) -> bool:
    return isinstance(node, exp.IntDiv) or (
        isinstance(node, exp.Div) and node.args.get("typed", False)
    )


def _is_ratio(node: exp.Binary) -> bool:
    sides = [inline(side) for side in (node.left, node.right)]
    if not all(any(is_aggregate(n) for v in side for n in v.dfs()) for side in sides):
        return False
    return not any(_is_fractional(variant) for side in sides for variant in side)


def _is_fractional(value: exp.Expr) -> bool:
    """Whether the value is plainly not an integer, so that no probe is needed."""
    value = unwrap(value)
    if isinstance(value, exp.Cast):
        return value.to.is_type(*exp.DataType.REAL_TYPES)
    if isinstance(value, exp.Mul | exp.Add | exp.Sub):
        return _is_fractional(value.left) or _is_fractional(value.right)
    if isinstance(value, exp.Nullif | exp.Coalesce):
        return _is_fractional(value.this)
    return isinstance(value, exp.Avg) or (value.is_number and not value.is_int)


def _is_scaled_after(division: exp.Binary) -> bool:
    node: exp.Expr = division
    parent = parent_of(node)
    while isinstance(parent, exp.Coalesce | exp.Nullif):
        node, parent = parent, parent_of(parent)
    if isinstance(parent, exp.Mul):
        return is_constant(parent.left) or is_constant(parent.right)
    if isinstance(parent, exp.Round):
        return bool(number(parent.args.get("decimals") or exp.Null()))
    return isinstance(parent, exp.Cast) and parent.to.is_type(*exp.DataType.REAL_TYPES)


def _is_scaled_before(numerator: exp.Expr) -> bool:
    node = undress(numerator)
    return isinstance(node, exp.Mul) and (is_constant(node.left) or is_constant(node.right))
