"""Following a column to the expression behind it, as it stands in its own SELECT.

`lineage.inline` makes copies, to be read. These are the statement's own nodes, to be edited, or
measured where they stand.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.sql.lineage import Path
from pytest_ledger.sql.relations import Block, source_of
from pytest_ledger.sql.syntax import unwrap, walk_own


class Traced(NamedTuple):
    node: exp.Expr
    block: Block  # that the node is in
    path: Path = ()  # from the first block down to that one

    def beside(self, node: exp.Expr) -> Traced:
        """Another expression of the same block."""
        return self._replace(node=node)

    @property
    def can_be_carried(self) -> bool:
        """Whether a probe can add a column on the way up, and still see the same rows."""
        blocks = [source.relation for source in self.path]
        return not any(isinstance(each, Block) and each.distinct for each in blocks)

    @property
    def is_row_by_row(self) -> bool:
        """Whether no GROUP BY or DISTINCT lies on the way."""
        return not any(isinstance(s.relation, Block) and s.relation.collapses for s in self.path)


def behind(start: Traced) -> Traced:
    """What a column is a new name for. It stops at a table, a set operation or an expression."""
    node, block, path = unwrap(start.node), start.block, start.path
    while isinstance(node, exp.Column) and (source := source_of(node)) and source.owner is block:
        inner, name = source.relation, source.inner_name(node.name)
        if not isinstance(inner, Block) or name not in inner.outputs or not inner.joined:
            break
        node, block, path = inner.outputs[name], inner, (*path, source)
    return Traced(node, block, path)


def pieces(start: Traced) -> Iterator[Traced]:
    """Every node of the expression, and of the expressions behind its columns."""
    pending, seen = [start], set()
    while pending:
        whole = pending.pop()
        for node in walk_own(whole.node):
            yield whole.beside(node)
            if isinstance(node, exp.Column):
                found = behind(whole.beside(node))
                if found.node is not node and id(found.node) not in seen:
                    seen.add(id(found.node))
                    pending.append(found)
