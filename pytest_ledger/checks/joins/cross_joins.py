"""Sources that no condition ties to the rest of their block."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from pytest_ledger.checks.joins.judgement import Judgement, join_on, noted
from pytest_ledger.checks.joins.mends import Mender
from pytest_ledger.probes import trees
from pytest_ledger.probes.context import Context
from pytest_ledger.probes.periods import is_spine
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.clause_edits import is_written_as_cross
from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.joins import (
    Join,
    is_label,
    is_scaffold,
    islands,
    tables_of,
    uses_of,
)
from pytest_ledger.sql.relations import Block, Source, sources_in, told_apart, under
from pytest_ledger.sql.tables import Relationship


def judge_cross_joins(context: Context, block: Block) -> Iterator[tuple[Join, Judgement]]:
    """One join for each island after the one that the statement is about."""
    found = islands(block)
    if not found:
        return
    excuses = [_excuse(context, block, island, found) for island in found]
    main = next((n for n, excuse in enumerate(excuses) if excuse is None), 0)
    for place, (island, excuse) in enumerate(zip(found, excuses, strict=True)):
        if place == main:
            continue
        pairs = [(one, other) for one in found[main] for other in island]
        left, right = next((pair for pair in pairs if _ways(context, *pair)), pairs[0])
        if excuse is None and is_scaffold(block, context.statement):
            excuse = Judgement(
                "declared", "The cross join makes a grid that a later join fills in."
            )
        yield (Join(block, left, right), excuse) if excuse else _unjoined(context, block, pairs)


def _unjoined(
    context: Context, block: Block, pairs: list[tuple[Source, Source]]
) -> tuple[Join, Judgement]:
    between = context.references.between
    links = {
        (left, right): [k for a in tables_of(left) for b in tables_of(right) for k in between(a, b)]
        for left, right in pairs
    }
    related = [Join(block, *pair) for pair in pairs if links[pair]]
    join = related[0] if related else Join(block, *pairs[0])
    left, right = join.left, join.right
    names = " to ".join(told_apart({right: right.label, left: left.label}))
    note = f"No condition joins {names}, so every row of one meets every row of the other."
    # Against the author's own CROSS JOIN, a reference that a name suggested is too weak.
    declared = any(_ways(context, *pair) for pair in pairs)
    if meant := _why_meant(context, block, pairs, related=declared):
        return join, noted(f"{note} {meant}")
    fix = join_on(links[left, right], left, right) or "Add the condition that relates the two."
    mends = [mend for each in related for mend in Mender(context, each).missing_condition()]
    return join, Judgement("wrong_key", note, fix, mends=mends)


def _why_meant(
    context: Context, block: Block, pairs: list[tuple[Source, Source]], *, related: bool
) -> str | None:
    """What shows that the author wants every pair."""
    sides = [set(side) for side in zip(*pairs, strict=True)]
    tests = (sources_in(node, block) for node in block.nodes if isinstance(node, exp.Predicate))
    if any(not any(side.isdisjoint(read) for side in sides) for read in tests):
        return "The statement goes on to test each pair."
    edit, sources = Editor(context.statement), set.union(*sides)
    # A summary is crossed in the belief that it has one row.
    if related or any(
        isinstance(r, Block) and r.grouped for s in sources for r in under(s.relation)
    ):
        return None
    if any(is_written_as_cross(source, edit) for source in sources):
        return "CROSS JOIN asks for that, and no declared key relates the two."
    return None


def _excuse(
    context: Context, block: Block, island: list[Source], everything: list[list[Source]]
) -> Judgement | None:
    """Why the island needs no join condition, if it does not."""
    label = island[0].label
    required = [source for source in island if not source.optional] or island
    is_one_row = context.prover.fix(block).rows.issuperset(island)
    if not is_one_row and all(is_spine(context, source) for source in required):
        note = f"{label} is a series of dates or values, so it needs no join condition."
        return Judgement("declared", note)
    one_row = Judgement("declared", f"{label} has one row, so it needs no join condition.")
    if _is_filtered_in_vain(context, block, island, everything):
        return one_row if is_one_row and all(is_spine(context, s) for s in required) else None
    if is_one_row:
        return one_row
    rows = Rows.alone(context, block, island)
    first_two = rows.selecting({"found": trees.integer(1)}).limit(2, copy=False)
    probe = rows.finish(trees.select({"rows_up_to_two": trees.count()}, first_two))
    answer = context.ask(f"{label}.one_row", probe, one_row.probes)
    if answer.counts is None:
        return Judgement(
            "undetermined", f"{label} may have one row, but {answer.why_not}", probes=one_row.probes
        )
    if not answer.counts[0]:
        one_row.note = f"No condition joins {label}, and it has no rows to show what that does."
        one_row.noted = True
    return one_row if answer.counts[0] <= 1 else None


def _is_filtered_in_vain(
    context: Context, block: Block, island: list[Source], everything: list[list[Source]]
) -> bool:
    """`FROM supplier, nation WHERE n_name = 'PERU'` has one nation, and every supplier."""
    if not any(_is_filtered(source, block) for source in island):
        return False
    uses = uses_of(island, block)
    others = [source for other in everything if other is not island for source in other]
    related = any(_ways(context, one, other) for one in island for other in others)
    return not uses or (related and all(map(is_label, uses)))


def _is_filtered(source: Source, block: Block) -> bool:
    inner = [each for each in under(source.relation) if isinstance(each, Block)]
    if any(each.grouped or each.limit for each in inner):
        return False
    return any(each.where for each in inner) or any(
        source in sources_in(c, block) for c in block.where
    )


def _ways(context: Context, left: Source, right: Source) -> list[Relationship]:
    """The relationships that the model declares between the tables behind two sources."""
    between = context.catalog.between
    return [each for a in tables_of(left) for b in tables_of(right) for each in between(a, b)]
