"""Cheaper ways to see whether an undeclared join's keys resolve, where a table is large."""

from __future__ import annotations

from pytest_ledger.checks.joins.judgement import Judgement, condition, expects_declarations
from pytest_ledger.probes import in_play
from pytest_ledger.probes.context import Context, is_unique
from pytest_ledger.probes.overlap import Overlap, found_in
from pytest_ledger.probes.references import NEARLY_ALL
from pytest_ledger.sql import naming
from pytest_ledger.sql.joins import Join
from pytest_ledger.sql.roles import JoinBasis, TablePair, stored_sides


def on_rows_in_play(context: Context, join: Join, table_pair: TablePair) -> Judgement | None:
    """Spares large tables a scan where the names and the rows in play leave no doubt."""
    (pair, *others), roles = table_pair.pairs, context.roles
    left, right = pair.fields
    named = right in roles.named_keys(left) or left in roles.named_keys(right)
    named |= roles.named_alike(left, right) and not any(
        each is naming.likely_key(each.table) for each in pair.fields
    )
    is_plain = not others and table_pair.basis is JoinBasis.UNDECLARED
    if not (named and is_plain and any(map(context.is_dear, table_pair.tables))):
        return None
    ends = [(end.written, end.over_table) for end in (pair.left, pair.right)]
    found = in_play.resolving(context, join, ends)
    if found is None or found.share(0) < NEARLY_ALL:
        return None
    note = (
        f"The data bears out {condition([pair.fields], (join.left, join.right))}: "
        f"{found.share(0):.0%} of the {found.keys[0]:,} values that the statement reads find a "
        "partner. The tables are large, so their other rows were not read."
    )
    if expects_declarations(context):
        note = f"The model does not declare this join. {note}"
    return Judgement("undeclared", note, overlap=found)


def with_a_large_key(context: Context, table_pair: TablePair) -> Overlap | None:
    """A large table's key is counted once, and not again for each table that refers to it."""
    (pair, *others), sides = table_pair.pairs, stored_sides(table_pair.pairs)
    for side, (end, key) in enumerate(zip((pair.left, pair.right), pair.fields, strict=True)):
        if not others and end.plain and key.table.is_large and key is key.table.first:
            counts = context.cardinality((key,))[1].counts
            if counts and is_unique(counts):
                answer = found_in(context, sides[1 - side], sides[side])
                matched, held = answer.counts or (0, 0)
                return Overlap(answer, (held, counts[1]) if side else (counts[1], held), matched)
    return None


def of_the_smaller(context: Context, table_pair: TablePair) -> Overlap | None:
    """Counting a large table's composite keys is slow, and needless if it has the other's."""
    rows = [table.stored.rows or 0 for table in table_pair.tables]
    is_large = [table.is_large for table in table_pair.tables]
    if len(table_pair.pairs) < 2 or sum(is_large) != 1:
        return None
    if not (table_pair.suspect and context.roles.named_alike(*table_pair.suspect.fields)):
        return None
    small, sides = is_large.index(False), stored_sides(table_pair.pairs)
    answer = found_in(context, sides[small], sides[1 - small])
    matched, held = answer.counts or (0, 0)
    if not held or matched < NEARLY_ALL * held:
        return None
    return Overlap(answer, (rows[0], held) if small else (held, rows[1]), matched)
