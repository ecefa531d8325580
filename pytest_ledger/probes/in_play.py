"""The rows of a large table that a statement reads, for probes that cannot afford all of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.overlap import Overlap
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.joins import Join, joins_in
from pytest_ledger.sql.lineage import Path, fields_in, routes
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
    if not others:
        return first
    names = first.named_selects
    arms = (trees.select(trees.same(names), each) for each in (first, *others))
    every = exp.union(*arms, distinct=False, copy=False)
    return trees.select({n: trees.total(trees.name(n)) for n in names}, trees.derived(every))


def resolving(
    context: Context, join: Join, ends: Sequence[tuple[exp.Expr, exp.Expr | None]]
) -> Overlap | None:
    """How many keys of a filtered side find a partner. Each end: as written, and over its table."""
    for side, (source, other) in enumerate(((join.left, join.right), (join.right, join.left))):
        key, partners = ends[side][0], ends[1 - side][1]
        block = source.owner
        if not isinstance(block, Block) or source not in block.joined or source.needs:
            continue
        sources = _with_neighbours(block, source, other)
        if partners and any(map(has_filter, sources)):
            rows = Rows.alone(context, block, sources)
            keys = rows.selecting({"_key": key.copy()}, [trees.not_null(key.copy())])
            rows.define("_left", keys.distinct(copy=False))
            answer = context.scheduler.ask(rows.finish(_looked_up(partners)))
            matched, held = answer.counts or (0, 0)
            return Overlap(answer, (held, matched), matched) if held else None
    return None


def _looked_up(column: exp.Expr) -> exp.Select:
    is_it = trees.compare(exp.EQ, trees.over_table(column), trees.name("_key", "_left"))
    table, left = fields_in(column)[0].table.node(), trees.table("_left")
    partner = trees.select({"found": trees.integer(1)}, table, where=[is_it])
    matched = trees.select({"n": trees.count()}, left.copy(), where=[exp.Exists(this=partner)])
    return trees.select({"matched": exp.Subquery(this=matched), "left_keys": trees.rows_in(left)})


def _with_neighbours(block: Block, source: Source, apart_from: Source) -> list[Source]:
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
