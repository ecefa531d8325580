"""The branches of a UNION: what is summed from them, and the stored row behind each amount."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from sqlglot import TokenType, exp

from pytest_ledger.checks.groups import Value, carried
from pytest_ledger.checks.scope import Scope
from pytest_ledger.probes import trees
from pytest_ledger.probes.context import is_unique
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.lineage import field_of, inline
from pytest_ledger.sql.relations import Block, SetOperation, Source, names_of, source_of
from pytest_ledger.sql.syntax import branches, undress, unwrap
from pytest_ledger.sql.tables import ColumnType, Field, Key, Table
from pytest_ledger.sql.tracing import Traced, pieces
from pytest_ledger.text import Edit


class Branch(NamedTuple):
    block: Block
    outputs: dict[str, exp.Expr]  # by the union's names

    def stored_row(self, name: str) -> Traced | None:
        """A column of the one stored row that the output is computed from."""
        own = list(pieces(Traced(self.outputs[name], self.block)))
        if any(isinstance(p.node, exp.AggFunc | exp.Window | exp.Query | exp.Explode) for p in own):
            return None
        stored = [p for p in own if (s := source_of(p.node)) and isinstance(s.relation, Table)]
        is_one = len({(p.path, source_of(p.node)) for p in stored}) == 1
        return (
            stored[0] if is_one and stored[0].is_row_by_row and not self.block.collapses else None
        )


def union_of(node: exp.Expr) -> tuple[SetOperation, list[Branch]] | None:
    """None unless each branch is a plain SELECT of the same width."""
    union = node.meta_get("relation")
    if not isinstance(union, SetOperation) or len(set(union.names)) < len(union.names):
        return None
    found = []
    for arm in union.arms:
        block, names = arm.relation, names_of(arm.relation)
        if not isinstance(block, Block) or block.outer_columns or len(names) != len(union.names):
            return None
        outputs = list(map(unwrap, block.query.expressions))
        if node.args.get("by_name") and set(names) != set(union.names):
            return None
        own = names if node.args.get("by_name") else union.names
        found.append(Branch(block, dict(zip(own, outputs, strict=True))))
    return union, found


class Summed(NamedTuple):
    name: str  # of the union's column
    reader: Traced
    is_plain: bool  # it is no average, and no price that another table's rows are multiplied by


def summed_from(union: SetOperation, scope: Scope) -> Summed | None:
    """A column of the union that reaches a SUM or an AVG row by row."""
    found = []
    for block in scope.statement.blocks:
        for call in (node for node in block.nodes if isinstance(node, exp.Sum | exp.Avg)):
            for amount in [] if call.find(exp.Distinct) else branches(call.this):
                read = [(p, s) for p in pieces(Traced(amount, block)) if (s := source_of(p.node))]
                alone = all(isinstance(s.relation, Block) or s.relation is union for _, s in read)
                for piece, source in read:
                    name = source.inner_name(piece.node.name)
                    is_tested = piece.node.find_ancestor(exp.Predicate, exp.Select)
                    if source.relation is not union or isinstance(is_tested, exp.Predicate):
                        continue
                    if name in union.names and piece.is_row_by_row:
                        found.append(Summed(name, piece, alone and isinstance(call, exp.Sum)))
    return max(found, key=lambda each: each.is_plain, default=None)


def source_behind(column: Traced) -> tuple[Source, Table]:
    source = source_of(column.node)
    assert source is not None
    assert isinstance(source.relation, Table)
    return source, source.relation


def listed(table: Table) -> Key:
    return tuple(f for f in table.fields.values() if f.declared and f.kind is not ColumnType.OTHER)


def own_key(table: Table, scope: Scope, *, or_whole: bool = False) -> Key:
    """The declared key; else its first whole number or text, or all columns, if that is unique."""
    if table.keys:
        return table.keys[0]
    first = tuple(f for f in listed(table) if f.kind in (ColumnType.INTEGER, ColumnType.TEXT))[:1]
    for key in filter(None, (first, listed(table) if or_whole else ())):
        if (counts := scope.context.cardinality(key)[1].counts) and is_unique(counts):
            return key
    return ()


def label(fields: Sequence[Field], row: Traced) -> Traced:
    """The fields of a stored row as one text, so that any two tables' can share a column."""
    source, _ = source_behind(row)
    texts = (trees.sql("COALESCE(CAST(_1 AS VARCHAR), '')", source.column(f.name)) for f in fields)
    return row.beside(reduce(lambda a, b: trees.sql("_1 || '|' || _2", a, b), texts))


def stacked(
    scope: Scope, arms: Sequence[tuple[Branch, Mapping[str, Value]]]
) -> tuple[exp.Subquery, Rows]:
    """These columns of each branch's rows, one under another, and what finishes the probe."""
    selects: list[exp.Query] = []
    first = None
    for branch, columns in arms:
        rows = Rows.returned(scope.context, branch.block, limited=True)
        first = first or rows
        rows.share_ctes(first)
        own = {name: carried(rows, value) for name, value in columns.items()}
        selects.append(trees.select(trees.same(own), rows.selecting(own)))
    assert first is not None
    union = reduce(lambda a, b: exp.Union(this=a, expression=b, distinct=False), selects)
    return trees.derived(union), first


def with_keyword(union: SetOperation, scope: Scope, words: str) -> list[Edit]:
    """Edits that put these words between the branches."""
    positions, edits = scope.statement.positions_of(union.arms[0].node), []
    kinds = (TokenType.UNION, TokenType.ALL, TokenType.DISTINCT)
    for one, other in pairwise(union.arms):
        start, end = scope.edit.span(one.node)[1], scope.edit.span(other.node)[0]
        between = (t for t in positions.tokens if start <= t.start + positions.offset < end)
        own = [token for token in between if token.token_type in kinds]
        first, last = own[0].start + positions.offset, own[-1].end + 1 + positions.offset
        edits.append(Edit(first, last, scope.edit.keywords(words)))
    return edits


def field_in(output: exp.Expr) -> Field | None:
    """The stored column that the output is, but for casts and rounding."""
    return field_of(undress(inline(output)[0]))
