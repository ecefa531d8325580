"""The joins of a block, however they are written: ON, WHERE, USING, IN or a correlation."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from pytest_ledger.memo import remembered
from pytest_ledger.sql.keys import is_using_column
from pytest_ledger.sql.lineage import field_of, first_variant, inline
from pytest_ledger.sql.relations import (
    Block,
    BoundQuery,
    Source,
    names_of,
    source_of,
    sources_in,
    under,
)
from pytest_ledger.sql.syntax import is_negated, parent_of, span, unwrap
from pytest_ledger.sql.tables import Field, Table


@dataclass(eq=False)
class Join:
    """All that a block's conditions say about one pair of sources."""

    block: Block
    left: Source
    right: Source
    equalities: list[tuple[exp.Expr, exp.Expr]] = field(default_factory=list)
    conditions: list[exp.Expr] = field(default_factory=list)  # as written, equalities included

    @property
    def only_filters(self) -> bool:
        """Whether it is a semi-join or an anti-join, which can repeat no row."""
        return not {self.left, self.right}.issubset(self.block.joined)

    @property
    def inner(self) -> bool:
        return not (self.only_filters or self.left.optional or self.right.optional)

    @property
    def excludes(self) -> bool:
        """Whether it is written as NOT IN."""
        comparison = compared_with(self.right) if self.right in self.block.subqueries else None
        return comparison is not None and is_negated(comparison)

    @property
    def merges(self) -> bool:
        """Whether it is written with USING or NATURAL."""
        return bool(self.right.join and self.right.join.meta_get("merges"))

    @property
    def natural(self) -> bool:
        return bool(self.right.join and self.right.join.meta_get("natural"))

    def written_as(self, text: str) -> list[exp.Expr]:
        """What to point at in the statement: with USING or no condition, the joined source."""
        is_written = any(span(each, text) for each in self.conditions)
        return self.conditions if is_written else [self.right.node]

    @property
    def has_inequality(self) -> bool:
        return len(self.conditions) > len(self.equalities)


class Groups:
    """Things that are linked, directly or not."""

    def __init__(self) -> None:
        self._parents: dict[Hashable, Hashable] = {}

    def root(self, member: Hashable) -> Hashable:
        while (parent := self._parents.get(member, member)) != member:
            self._parents[member] = member = self._parents.get(parent, parent)
        return member

    def link(self, first: Hashable, *others: Hashable) -> None:
        for other in others:
            self._parents[self.root(other)] = self.root(first)

    def linked(self, one: Hashable, other: Hashable) -> bool:
        return self.root(one) == self.root(other)


def joins_in(block: Block) -> list[Join]:
    if block.joins is None:
        block.joins = _find_joins(block)
    return block.joins


def _find_joins(block: Block) -> list[Join]:
    order = {source: place for place, source in enumerate(block.sources.values())}
    found: dict[tuple[Source, ...], Join] = {}
    for condition, _ in block.conditions:
        if condition.find(exp.Query):
            continue
        for term, ends in _terms(condition):
            sides = [sources_in(end, block) for end in ends]
            read = dict.fromkeys(source for side in sides for source in side)
            pair = tuple(sorted(read, key=lambda source: order.get(source, -1)))
            if len(pair) != 2 or pair[1] not in order:
                continue
            join = found.setdefault(pair, Join(block, *pair))
            join.conditions.append(term)
            if sides == [[join.left], [join.right]]:
                join.equalities.append((ends[0], ends[1]))
            elif sides == [[join.right], [join.left]]:
                join.equalities.append((ends[1], ends[0]))

    # An inequality is a join only where nothing else ties the two together.
    tied = Groups()
    joins = [join for join in found.values() if join.equalities]
    for join in joins:
        tied.link(join.left, join.right)
    for join in found.values():
        if not join.only_filters and not tied.linked(join.left, join.right):
            tied.link(join.left, join.right)
            joins.append(join)
    joins.sort(key=lambda join: (order[join.right], order.get(join.left, -1)))
    return [*joins, *_memberships(block)]


def _terms(condition: exp.Expr) -> list[tuple[exp.Expr, list[exp.Expr]]]:
    """A condition with the two ends of each equality in it, or with itself if it is none."""
    if not isinstance(condition, exp.EQ | exp.NullSafeEQ) or isinstance(condition.right, exp.Any):
        return [(condition, [condition])]
    lefts, rights = _members(condition.left), _members(condition.right)
    return [(condition, [left, right]) for left, right in zip(lefts, rights, strict=False)]


def _members(node: exp.Expr) -> list[exp.Expr]:
    node = unwrap(node)
    members = node.expressions if isinstance(node, exp.Tuple) else [node]
    return [member.this if is_using_column(member) else unwrap(member) for member in members]


def compared_with(subquery: Source) -> exp.Expr | None:
    """The IN, `=` or `<>` that has this subquery on its right."""
    node = subquery.node
    while isinstance(node.parent, exp.Subquery | exp.Paren | exp.Any | exp.All):
        node = node.parent
    comparison = node.parent
    on_the_right = node.arg_key in ("query", "expression")
    return (
        comparison if on_the_right and isinstance(comparison, exp.In | exp.EQ | exp.NEQ) else None
    )


def _memberships(block: Block) -> Iterator[Join]:
    """`x IN (SELECT y ...)` joins x to y."""
    for subquery in block.subqueries:
        comparison, relation = compared_with(subquery), subquery.relation
        one_value = isinstance(relation, Block) and relation.grouped and not relation.group_keys
        if comparison is None or one_value:
            continue
        outer = sources_in(comparison.this, block)
        members, names = _members(comparison.this), names_of(relation)
        if len(members) == len(names) and all(sources_in(m, block) for m in members):
            equalities = list(zip(members, map(subquery.column, names), strict=True))
            written = [exp.EQ(this=a.copy(), expression=b.copy()) for a, b in equalities]
            yield Join(block, outer[0], subquery, list(equalities), list(written))


def islands(block: Block) -> list[list[Source]]:
    """The block's sources, in sets that no condition ties to one another."""
    if len(block.joined) < 2:
        return []
    tied = Groups()
    for condition, _ in block.conditions:
        read = [s if s.owner is block else None for s in sources_in(condition, block)]
        if read:
            tied.link(*read)
    for source in block.joined:
        tied.link(source, *source.needs)
        if source.brings_one_row:
            tied.link(source, block.joined[0])
    found: dict[Hashable, list[Source]] = {}
    for source in block.joined:
        found.setdefault(tied.root(source), []).append(source)
    return list(found.values()) if len(found) > 1 else []


def is_scaffold(block: Block, statement: BoundQuery) -> bool:
    """Whether the block's rows are a grid that a later outer join or anti-join fills in."""
    pending, seen = [block], {block}
    while pending and not (current := pending.pop()).grouped:
        for use in statement.uses[current]:
            owner = use.owner
            if not isinstance(owner, Block):
                if isinstance(owner.query, exp.Except):
                    return True
            elif not use.optional and _looks_up(owner):
                return True
            elif owner not in seen:
                seen.add(owner)
                pending.append(owner)
    return False


def _looks_up(block: Block) -> bool:
    correlated = any(
        isinstance(s.relation, Block) and s.relation.outer_columns for s in block.subqueries
    )
    return correlated or any(s.optional or s.only_filters for s in block.sources.values())


def uses_of(island: list[Source], block: Block) -> list[exp.Column]:
    """Where the block reads the island's columns, apart from its own conditions."""
    in_conditions = {id(node) for condition, _ in block.conditions for node in condition.dfs()}
    columns = (c for c in block.query.find_all(exp.Column) if source_of(c) in island)
    return [column for column in columns if id(column) not in in_conditions]


def is_label(column: exp.Column) -> bool:
    """Whether the column is only shown, grouped or sorted by, and enters no calculation."""
    return isinstance(parent_of(column), exp.Alias | exp.Select | exp.Group | exp.Ordered)


def tables_of(source: Source) -> list[Table]:
    return [each for each in under(source.relation) if isinstance(each, Table)]


def column_for(source: Source, stored: Field) -> exp.Column | None:
    """The source's column that is the stored one, under whatever name, if it has one."""
    columns = map(source.column, names_of(source.relation))
    return next((c for c in columns if all(field_of(v) is stored for v in inline(c))), None)


@remembered  # asked for each arm of a UNION above the source
def equated(source: Source) -> list[tuple[Field, Field | None]]:
    """The stored columns that the source is joined on, each with the one it is joined to."""
    found = []
    for join in joins_in(source.owner) if isinstance(source.owner, Block) else ():
        for ends in join.equalities if source in (join.left, join.right) else ():
            own, other = (
                field_of(first_variant(e)) for e in (ends if source is join.left else ends[::-1])
            )
            found += [(own, other)] if own else []
    return found


def join_of(test: exp.Expr, block: Block) -> Join | None:
    """The join between two of the block's own sources that the condition is part of."""
    if len(block.joined) < 2 or len(sources_in(test, block)) != 2:
        return None
    own = (join for join in joins_in(block) if any(each is test for each in join.conditions))
    return next((join for join in own if not join.only_filters), None)
