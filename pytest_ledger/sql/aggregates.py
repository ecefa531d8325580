"""A block's aggregates."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from pytest_ledger.sql.lineage import Origin, inline, origins_in
from pytest_ledger.sql.relations import Block, SetOperation, source_of
from pytest_ledger.sql.syntax import (
    PICK_A_ROW,
    branches,
    decorated,
    is_aggregate,
    is_constant,
    makes_rows,
    parent_of,
    undress,
    unwrap,
)

_UNMOVED_BY_REPEATS = (
    *PICK_A_ROW,
    exp.LogicalAnd,
    exp.LogicalOr,
    exp.BitwiseAndAgg,
    exp.BitwiseOrAgg,
    exp.ApproxDistinct,
    exp.ArrayUniqueAgg,
)
_TYPICAL_VALUE = (exp.Avg, exp.Median, exp.Mode)
_ADDS_UP_A_LIST = re.compile(r"(list|array)_(sum|avg|median|aggr(egate)?)", re.IGNORECASE)


@dataclass(eq=False)
class Aggregate:
    block: Block
    call: exp.Expr

    @cached_property
    def node(self) -> exp.Expr:
        return decorated(self.call)

    @property
    def label(self) -> str:
        """The aggregate as its author wrote it."""
        label: str = self.call.meta_get("written") or self.node.sql()
        return label

    @property
    def occurrences(self) -> list[Aggregate]:
        """Every use of it in its block, as in the select list and again in ORDER BY."""
        uses = (Aggregate(self.block, node) for node in self.block.nodes if is_aggregate(node))
        return [each for each in uses if each.label == self.label] or [self]

    @property
    def windowed(self) -> bool:
        return isinstance(self.node, exp.Window)

    @property
    def over_groups(self) -> bool:
        """Whether it is a window over rows that GROUP BY has already folded."""
        return self.windowed and self.block.grouped

    @property
    def groups(self) -> list[exp.Expr]:
        if isinstance(self.node, exp.Window):
            return self.block.partition(self.node)
        return self.block.coarsest_keys

    @cached_property
    def group_origins(self) -> list[list[Origin]]:
        """For each of its `groups`, the columns that it is made of."""
        variants = (inline(key, makes_new_rows) for key in self.groups)
        return [[o for each in own for o in origins_in(each) if o] for own in variants]

    @cached_property
    def _argument(self) -> exp.Expr | None:
        parent = self.call.parent
        if isinstance(parent, exp.WithinGroup) and not isinstance(
            self.call, exp.GroupConcat | exp.ArrayAgg
        ):
            ordered: exp.Expr = parent.expression.expressions[0].this
            return ordered
        anonymous = isinstance(self.call, exp.Anonymous)
        argument = next(iter(self.call.expressions), None) if anonymous else self.call.this
        while isinstance(argument, exp.Order | exp.Limit | exp.IgnoreNulls):
            argument = argument.this
        return argument

    @property
    def distinct(self) -> bool:
        return isinstance(self._argument, exp.Distinct)

    @cached_property
    def value(self) -> exp.Expr | None:
        """What it aggregates; None for `COUNT(*)`."""
        value = self._argument
        if isinstance(value, exp.Distinct):
            value = value.expressions[0]
        return None if value is None or value.is_star else unwrap(value)

    @property
    def filter(self) -> exp.Expr | None:
        """The condition of its FILTER clause, or of COUNT_IF."""
        node = self.call
        while node is not self.node and node.parent:
            node = node.parent
            if isinstance(node, exp.Filter):
                condition: exp.Expr = node.expression.this
                return condition
        return self.value if isinstance(self.call, exp.CountIf) else None

    @property
    def counts_rows(self) -> bool:
        """Whether it is `COUNT(*)` or the like, whose value names no table."""
        if not isinstance(self.call, exp.Count | exp.Sum | exp.CountIf) or self.distinct:
            return False
        choices = branches(self.value) if self.value else []
        is_bare = isinstance(self.call, exp.CountIf) or all(map(is_constant, choices))
        return is_bare and not self.over_groups

    @property
    def invariant(self) -> bool:
        return self.distinct or isinstance(self.call, _UNMOVED_BY_REPEATS)

    @property
    def is_typical_value(self) -> bool:
        """Whether repeating every row equally often leaves it as it is."""
        uses = (node for node in self.block.nodes if node == self.call)
        return isinstance(self.call, _TYPICAL_VALUE) or all(map(_is_top_of_a_mean, uses))

    @property
    def adds_up_a_list(self) -> bool:
        """Whether it is the list in `list_sum(list(x))`, which is a sum by another name."""
        call = parent_of(self.node)
        if not isinstance(self.call, exp.ArrayAgg) or not isinstance(call, exp.Func):
            return False
        name = call.name if isinstance(call, exp.Anonymous) else call.sql_name()
        return bool(_ADDS_UP_A_LIST.fullmatch(name))

    @property
    def division_by_count(self) -> exp.Div | None:
        """The division of it by a count, or of its value by the length of a list."""
        inner = self.value and undress(self.value)
        if isinstance(inner, exp.Div) and undress(inner.right).find(exp.Length, exp.ArraySize):
            return inner
        division = self.node.find_ancestor(exp.Div, exp.Select)
        if isinstance(division, exp.Div) and isinstance(undress(division.right), exp.Count):
            return division if any(node is self.call for node in division.left.dfs()) else None
        return None

    @cached_property
    def values(self) -> list[exp.Expr]:
        """Its value, written out as far as rows keep their identity."""
        return inline(self.value, makes_new_rows) if self.value else []

    @cached_property
    def resolved(self) -> list[exp.Expr]:
        """Its value, written out down to stored columns."""
        return inline(self.value) if self.value else []


def _is_top_of_a_mean(call: exp.Expr) -> bool:
    """`SUM(x) / COUNT(*)`."""
    division = parent_of(call)
    if not isinstance(call, exp.Sum) or not isinstance(division, exp.Div):
        return False
    divisor = undress(division.right)
    return isinstance(divisor, exp.Count) and isinstance(divisor.this, exp.Star)


def aggregates_in(block: Block) -> list[Aggregate]:
    """Each aggregate once, wherever in the block it stands."""
    found: dict[str, Aggregate] = {}
    for node in filter(is_aggregate, block.nodes):
        aggregate = Aggregate(_folded_by(node, block), node)
        found.setdefault(aggregate.label, aggregate)
    return list(found.values())


def _folded_by(call: exp.Expr, block: Block) -> Block:
    """An aggregate of outer columns alone, as in `(SELECT SUM(o.total))`, is the outer block's."""
    if not block.outer_columns or isinstance(decorated(call), exp.Window):
        return block
    owners = {source and source.owner for source in map(source_of, call.find_all(exp.Column))}
    return block.parent if block.parent and owners == {block.parent} else block


def makes_new_rows(relation: Block | SetOperation, name: str) -> bool:
    if relation.collapses:
        return True
    output = relation.outputs.get(name) if isinstance(relation, Block) else None
    nodes = output.dfs() if output else ()
    return any(isinstance(node, exp.Window | exp.Query) or makes_rows(node) for node in nodes)
