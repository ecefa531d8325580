"""Dividing one integer by another drops the fraction.

`/` does so on PostgreSQL and SQLite, as do `//` on DuckDB and `DIV` on MySQL and Spark. It is a
defect when a fraction is lost and the statement then asks for it: the result is made a percentage,
rounded to decimals, cast to a real number or compared with a fraction. So is a ratio of two
aggregates that is scaled or falls to 0. Any other loss is noted, except where whole numbers are
plainly meant, as in `age / 10 * 10`, or `minutes / 60` beside `minutes % 60`.

    wrong: SELECT COUNT(customer_id) // COUNT(*) * 100 AS pct_with_account FROM orders
    right: SELECT 100.0 * COUNT(customer_id) / COUNT(*) AS pct_with_account FROM orders
"""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import shorten
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import number_type, readers
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.clause_edits import chain, with_copies
from pytest_ledger.sql.lineage import inline
from pytest_ledger.sql.syntax import is_aggregate, is_constant, number, parent_of, undress
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.text import Edit, how_many

_CUT = "ABS(_1 - _3 * _2) > 0.000001 AND _3 = ROUND(_3)"  # dividend, divisor and quotient


class Division(Check):
    family = "division"
    looks_at = (exp.Div, exp.IntDiv)

    truncated_rows: int
    zero_rows: int  # counted only for a ratio of aggregates
    scaled_after: bool = False  # multiplied, rounded to decimals or cast: a fraction was meant
    scaled_before: bool = False  # `100 * a / b` may mean whole percent

    @classmethod
    def find(cls, node: exp.Binary, scope: Scope) -> Iterator[Self]:
        is_exact = isinstance(node, exp.Div) and not node.args.get("typed")
        if is_exact or not node.find(exp.Column, exp.Count):
            return
        types = {number_type(node.left), number_type(node.right)}
        is_ratio = all(map(_holds_an_aggregate, (node.left, node.right)))
        if ColumnType.NUMBER in types or (None in types and not is_ratio):
            return
        uses = readers(_whole(node, scope), scope)
        scaled = any(_asks_for_fraction(use, is_ratio) for use in uses)
        copies = with_copies(node, scope.block)
        if copies[0] is not node or not (scaled or is_ratio or _may_want_fraction(node, scope)):
            return
        quotient = node.copy()
        quotient.set("expression", sql("NULLIF(_1, 0)", node.right))
        cut = sql(_CUT, node.left, node.right, quotient)
        if rows := scope.count(cut, without=node):
            zeros = is_ratio and scope.count(cut, sql("_1 = 0", quotient), without=node)
            yield cls(
                subject=scope.statement.show(node),
                truncated_rows=rows,
                zero_rows=zeros,
                scaled_after=scaled,
                scaled_before=_is_scaled_before(node.left),
                instead=sorted({_exact(copy, scope) for copy in copies}),
                mended="with the fraction kept",
            )

    def grade(self) -> Verdict:
        if not self.truncated_rows:
            return Verdict(Grade.CONFIRMED, f"In today's data {self.subject} loses no fraction.")
        rows = how_many(self.truncated_rows, "row")
        brief = shorten(self.subject, 70, placeholder=" ...")
        note = f"{brief} divides integers and drops the fraction in {rows}"
        advice = "Make one side a decimal before dividing, as in 1.0 * a / b."
        if self.scaled_after:
            return Verdict(Grade.QUERY_DEFECT, f"{note}, before it is scaled or rounded.", advice)
        if self.zero_rows and not self.scaled_before:
            return Verdict(Grade.QUERY_DEFECT, f"{note}, leaving 0 in {self.zero_rows:,}.", advice)
        return Verdict(Grade.NOTED, f"{note}.", advice)


def _whole(node: exp.Expr, scope: Scope) -> exp.Expr:
    """PostgreSQL's `DIV(a, b)` is parsed with a cast around it that nobody wrote."""
    is_call = scope.engine == "postgres" and isinstance(node, exp.IntDiv)
    return node.parent if is_call and isinstance(node.parent, exp.Cast) else node


def _exact(node: exp.Expr, scope: Scope) -> Edit:
    edit, written = scope.edit, scope.edit.written(node)
    if (call := _whole(written, scope)) is not written:
        quotient = edit.write("(_1) / (_2)", written.this, written.expression)
        return edit.replace(call, f"(1.0 * {quotient})")
    if isinstance(node, exp.IntDiv):
        return edit.rewrite(written, "_1 / _2", written.this, written.expression)
    if isinstance(first := chain(written.this, exp.Mul)[0], exp.Literal) and first.is_int:
        return edit.after(first, ".0")
    return edit.before(written, "1.0 * ")


def _holds_an_aggregate(side: exp.Expr) -> bool:
    return any(is_aggregate(node) for variant in inline(side) for node in variant.dfs())


def _asks_for_fraction(node: exp.Expr, is_ratio: bool) -> bool:
    """Whole packs times a price is sensible, so only a ratio may be scaled by any constant."""
    parent = parent_of(node)
    while isinstance(parent, exp.Coalesce | exp.Nullif):
        parent = parent_of(parent)
    explicit = not is_ratio and isinstance(node, exp.IntDiv) and is_constant(node.right)
    if isinstance(parent, exp.Round):
        return bool(number(parent.args.get("decimals") or exp.Null()))
    if explicit or parent is None:
        return False
    if isinstance(parent, exp.Cast):
        return parent.to.is_type(*exp.DataType.REAL_TYPES)
    constants = [side for side in parent.iter_expressions() if number(side) is not None]
    if isinstance(parent, exp.Mul) and constants:
        value, divisor = number(constants[0]), node.args.get("expression")
        if not is_ratio and divisor is not None and is_constant(divisor):
            return value == 1 and not constants[0].is_int
        return is_ratio or value in (1, 100)
    return isinstance(parent, exp.Predicate) and any((number(c) or 0) % 1 for c in constants)


def _may_want_fraction(node: exp.Binary, scope: Scope) -> bool:
    """False for the usual ways to make bands, whole units and positions."""
    if isinstance(node, exp.IntDiv) or any(node in key.dfs() for key in scope.block.group_keys):
        return False
    if any(isinstance(each, exp.Mod) and each.this == node.this for each in scope.block.nodes):
        return False
    parent = parent_of(node)
    if isinstance(parent, exp.Mul | exp.Add | exp.Sub | exp.Round) and is_constant(node.right):
        return False
    passes_it_on = exp.Alias | exp.AggFunc | exp.Mul | exp.Round | exp.Coalesce | exp.If | exp.Case
    return isinstance(parent, passes_it_on | exp.Ordered | exp.GT | exp.LTE)


def _is_scaled_before(numerator: exp.Expr) -> bool:
    node = undress(numerator)
    return isinstance(node, exp.Mul) and (is_constant(node.left) or is_constant(node.right))
