"""Which joins repeat a row, and what to call them."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from pytest_ledger.checks.aggregates.reads import RowReads
from pytest_ledger.checks.aggregates.stored_keys import lookups
from pytest_ledger.probes.rows import Rows
from pytest_ledger.probes.variety import varying
from pytest_ledger.sql.joins import islands, joins_in
from pytest_ledger.sql.lineage import Path
from pytest_ledger.sql.relations import (
    Block,
    Source,
)


def culprits_of(reads: RowReads, path: Path) -> list[Source]:
    """The first sources, going out from the measured row, that it does not pin down."""
    found, prover = [], lookups(reads.context) or reads.context.prover
    for depth, source in enumerate(path):
        if isinstance(block := source.owner, Block):
            fixed = prover.fix(block, source, () if depth else reads.groups_of(path))
            loose = [other for other in block.joined if other not in fixed.rows]
            near = prover.fix(block, source).columns
            untied = [island[0] for island in islands(block) if source not in island]
            found += [s for s in loose if s in untied] or [s for s in loose if near[s]] or loose
    return _measured_culprits(reads, path, found)


def _measured_culprits(reads: RowReads, path: Path, suspects: list[Source]) -> list[Source]:
    """Of several joins that no key vouches for, most repeat nothing."""
    owners = [source.owner for source in path]
    is_plain = not any(owner.collapses for owner in owners[1:])  # carrying would regroup it
    if len(suspects) < 2 or not is_plain or any(each.needs for each in suspects):
        return suspects
    rows, probes = Rows.joined(reads.context, reads.block), list[str]()
    found = varying(
        rows,
        rows.identity(path),
        [(*path[: owners.index(each.owner)], each) for each in suspects],
        lambda probe: reads.context.ask(f"{reads.stem}.joins", probe, probes).counts or (),
        within=[*reads.groups_of(path), *rows.per_outer_row],
    )
    reads.probes += probes if found else []
    return [each[-1] for each in found] or suspects


def joins_to(reads: RowReads, culprits: list[Source], path: Path) -> Iterator[exp.Expr]:
    """Where the joins that bring the culprits in are written."""
    for source in path:
        if isinstance(block := source.owner, Block):
            pinned = reads.context.prover.fix(block, source).rows
            for culprit in (each for each in culprits if each.owner is block):
                own = [j for j in joins_in(block) if culprit in (j.left, j.right)]
                own = [join for join in own if not join.only_filters]
                near = [join for join in own if join.left in pinned or join.right in pinned]
                for join in near or own:
                    yield from join.written_as(reads.context.statement.text)
                if not own:
                    yield culprit.node


def views_to(path: Path, culprits: list[Source]) -> list[str]:
    """The views that the rows come through, as far as the one whose join repeats them."""
    blocks = [source.owner for source in path if isinstance(source.owner, Block)]
    last = max((n for n, b in enumerate(blocks) if any(c.owner is b for c in culprits)), default=-1)
    return list(dict.fromkeys(block.view for block in blocks[: last + 1] if block.view))


def name_of(source: Source) -> str:
    """What to call a source: its table, if it is no more than a view of one."""
    while (
        isinstance(inner := source.relation, Block)
        and not inner.collapses
        and len(inner.joined) == 1
    ):
        source = inner.joined[0]
    return source.label
