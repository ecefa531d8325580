"""One NULL in a sum or a concatenation makes all of it NULL.

`goods + shipping` is NULL for an order with no shipping, so SUM leaves out its goods as well, and
`street || unit` loses the street. It is noted when some rows have one part and lack another, and
that reaches the answer. It is never a defect, since only complete rows may be wanted. An average, a
difference from the previous row and a SELECT with its own test for the NULL get no part.

    setup: |
      CREATE TABLE orders (goods INTEGER, shipping INTEGER);
      INSERT INTO orders VALUES (40, 5), (100, NULL);
    wrong: SELECT SUM(goods + shipping) FROM orders
    right: SELECT SUM(goods + COALESCE(shipping, 0)) FROM orders
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import (
    can_hold_null,
    is_read,
    number_type,
    returned_values,
    tests_for_null,
    text_field,
)
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.lineage import inline
from pytest_ledger.sql.syntax import is_constant, number, parent_of, unwrap
from pytest_ledger.text import how_many

_SUMS, _JOINS = (exp.Add, exp.Sub), (exp.DPipe, exp.Concat)
_SETTLES_NULL = (exp.Avg, exp.Coalesce, exp.Join, exp.Order, exp.Div, exp.Median, exp.Min, exp.Max)


class NullOperand(Check):
    family = "null_operand"
    looks_at = (*_SUMS, *_JOINS)
    accuses = False

    rows: int
    neutral: str

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        block, kinds = scope.block, _SUMS if isinstance(node, _SUMS) else _JOINS
        if isinstance(parent_of(node), kinds) or node.args.get("coalesce"):
            return
        parts = [part for part in _parts(node, kinds) if not is_constant(part)]
        around = node.find_ancestor(*_SETTLES_NULL, exp.Sum, exp.Select)
        scaled = _scaled_by(node) if len(parts) == 1 else []
        if len(parts + scaled) < 2 or isinstance(around, _SETTLES_NULL):
            return
        if None not in (returned_values(node, scope) or [None]) or not is_read(node, scope):
            return
        if kinds is _SUMS and not all(map(number_type, parts)):
            return
        if any(each.find(exp.Lag, exp.Lead) for part in parts for each in inline(part)):
            return
        open_parts = [p for p in parts if can_hold_null(p) and not tests_for_null(p, block)]
        if kinds is _JOINS:
            open_parts = [part for part in open_parts if text_field(part, scope)]
        if not open_parts or tests_for_null(node, block):
            return
        copies = [each for each in block.nodes if type(each) is type(node) and each == node]
        if copies[0] is not node:  # they are mended together
            return
        some = exp.or_(*(sql("_1 IS NOT NULL", part) for part in parts + scaled))
        counts = scope.context.each(
            lambda part: scope.count(sql("_1 IS NULL", part), some, without=node), open_parts
        )
        if lacking := [part for part, count in zip(open_parts, counts, strict=True) if count]:
            neutral = "0" if kinds is _SUMS else "''"
            own = (part for copy in copies for part in _parts(copy, kinds) if part in lacking)
            edits = {scope.edit.rewrite(part, f"COALESCE(_1, {neutral})", part) for part in own}
            yield cls(
                subject=scope.name(lacking[0]),
                rows=next(filter(None, counts)),
                neutral=neutral,
                instead=sorted(edits),
                mended=f"with NULL as {neutral}",
            )

    def grade(self) -> Verdict:
        whole = "sum" if self.neutral == "0" else "text"
        note = f"{self.subject} is NULL in {how_many(self.rows, 'row')},"
        note += f" which makes the whole {whole} NULL there."
        return Verdict(
            Grade.NOTED, note, f"To keep the other parts, use COALESCE(..., {self.neutral})."
        )


def _scaled_by(node: exp.Expr) -> list[exp.Expr]:
    """The `price` of `price * (1 - discount)`."""
    product = parent_of(node)
    if not isinstance(product, exp.Mul) or not isinstance(node, _SUMS) or number(node.left) != 1:
        return []
    others = (side for side in product.iter_expressions() if unwrap(side) is not node)
    return [side for side in others if not is_constant(side)]


def _parts(node: exp.Expr, kinds: tuple[type[exp.Expr], ...]) -> list[exp.Expr]:
    nodes = node.dfs(prune=lambda each: not isinstance(each, (*kinds, exp.Paren)))
    return [each for each in nodes if not isinstance(each, (*kinds, exp.Paren))]
