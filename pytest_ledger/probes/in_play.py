"""The rows of a large table that a statement reads, for probes that cannot afford all of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.joins import joins_in
from pytest_ledger.sql.lineage import Path, routes
from pytest_ledger.sql.relations import Block, Source, UnreadableError, sources_in
from pytest_ledger.sql.tables import Key

if TYPE_CHECKING:
    from pytest_ledger.probes.context import Context

MAX_USES = 4  # of one table; beyond that, one scan of it is likely to cost less


def key_probe(context: Context, key: Key) -> exp.Select | None:
    """As `trees.cardinality`, summed over each use of the table. None if one has no filter."""
    statement = context.statement
    sources = [s for b in statement.all_blocks for s in b.joined if s.relation is key[0].table]
    try:
        paths = [_unfolded(route) for source in sources for route in routes(source, statement)]
        if not 0 < len(paths) <= MAX_USES or not all(map(_is_filtered, paths)):
            return None
        first, *others = (_key_counts(context, key, path) for path in paths)
    except UnreadableError:
        return None
    every: exp.Query = first
    for other in others:
        arm = trees.select(trees.same(first.named_selects), other)
        own = trees.select(trees.same(first.named_selects), every) if every is first else every
        every = exp.Union(this=own, expression=arm, distinct=False)
    sums = {name: trees.total(trees.name(name)) for name in first.named_selects}
    return trees.select(sums, trees.derived(every)) if others else first


def with_neighbours(block: Block, source: Source, apart_from: Source) -> list[Source]:
    """The source, and those whose filters narrow it through an inner join."""
    joins = (j for j in joins_in(block) if j.inner and j.equalities and source in (j.left, j.right))
    near = (join.right if join.left is source else join.left for join in joins)
    return [source, *(s for s in near if s is not apart_from and not s.needs and has_filter(s))]


def has_filter(source: Source) -> bool:
    """Whether its own SELECT has a condition on this source alone."""
    block = source.owner
    return isinstance(block, Block) and any(
        set(sources_in(condition, block)) == {source} for condition, _ in block.conditions
    )


def _key_counts(context: Context, key: Key, path: Path) -> exp.Select:
    top, source = path[0].owner, path[-1]
    assert isinstance(top, Block)
    rows = Rows.joined(context, top)
    place = trees.numbered("_place", rows.place(path))
    keys = trees.numbered("k", (rows.carry(path, source.column(each.name)) for each in key))
    present = [trees.not_null(place["_place1"].copy())]
    once = rows.selecting(place | keys, present).distinct(copy=False)
    return rows.finish(trees.cardinality(once, list(keys)))


def _unfolded(route: Path) -> Path:
    """As far out as a filter can go without changing what is made of the rows that it keeps."""
    for depth in range(len(route) - 1, 0, -1):
        owner = route[depth].owner
        if isinstance(owner, Block) and (
            owner.limit is not None or any(isinstance(node, exp.Window) for node in owner.nodes)
        ):
            return route[depth:]
    return route


def _is_filtered(path: Path) -> bool:
    blocks = [source.owner for source in path if isinstance(source.owner, Block)]
    is_correlated = any(block.outer_columns for block in blocks)
    return not is_correlated and any(has_filter(s) for block in blocks for s in block.joined)
