"""The lists that a SELECT turns into rows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.checks.operands import stored_type
from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import field_of, inline
from pytest_ledger.sql.relations import Block, Source, source_of
from pytest_ledger.sql.syntax import walk_own
from pytest_ledger.sql.tracing import Traced, pieces


class Unnested(NamedTuple):
    node: exp.Expr
    items: exp.Expr  # the list
    source: Source | None  # None in the select list

    @property
    def length(self) -> exp.Expr:
        return trees.sql("COALESCE(_1, 0)", exp.ArraySize(this=self.items.copy()))

    def is_read_by(self, expressions: Iterable[exp.Expr], block: Block) -> bool:
        """Whether the expressions of `block`, which may be a later step, read its elements."""
        read = (piece.node for each in expressions for piece in pieces(Traced(each, block)))
        return any(n is self.node or (self.source and source_of(n) is self.source) for n in read)


def unnested(block: Block) -> list[Unnested]:
    """Only plain columns and split texts: a struct, a map or a series has no such length."""
    found = [
        Unnested(node, node.this, None)
        for output in block.outputs.values()
        for node in walk_own(output)
        if isinstance(node, exp.Explode) and not node.expressions
    ]
    for source in block.joined:
        node = source.node.this if isinstance(source.node, exp.Lateral) else source.node
        if isinstance(node, exp.Unnest) and len(node.expressions) == 1 and source.needs:
            found.append(Unnested(node, node.expressions[0], source))
    return [] if block.outer_columns else [each for each in found if _is_a_list(each.items)]


def _is_a_list(items: exp.Expr) -> bool:
    value = inline(items)[0]
    if field := field_of(value):
        return stored_type(field).endswith("]") or stored_type(field).startswith("array")
    return isinstance(value, exp.Split | exp.StringToArray | exp.RegexpSplit)
