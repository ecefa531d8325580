"""Whether rows repeat on one side of a join, on both, and whether that reaches the result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import starmap

from sqlglot import exp

from pytest_ledger.checks.aggregates.meant_repeats import counts_pairs
from pytest_ledger.checks.aggregates.stored_keys import lookups
from pytest_ledger.probes import in_play, trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context, is_unique
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.joins import Join, tables_of
from pytest_ledger.sql.lineage import Path, field_of, inline, routes
from pytest_ledger.sql.relations import (
    Block,
    BoundQuery,
    SetOperation,
    Source,
    source_of,
    told_apart,
)
from pytest_ledger.sql.roles import TablePair
from pytest_ledger.sql.tables import Table

_CUT_DOWN = "The joined rows are grouped or cut down before the result."
_ONE_SIDE = "In today's data, {} has at most one row for each value."


@dataclass
class Cardinality:
    status: str  # proved, one_side, harmless, multiplies or unknown
    note: str
    sides: list[str | None]  # "one" or "many", left then right; None if not established
    probes: list[str] = field(default_factory=list)

    @property
    def both_repeat(self) -> bool:
        return self.sides == ["many", "many"]


def measure_cardinality(
    context: Context, join: Join, table_pairs: Sequence[TablePair], stem: str
) -> Cardinality | None:
    if join.only_filters or not join.equalities or join.left.needs or join.right.needs:
        return None
    block, prover, ends = join.block, context.prover, (join.left, join.right)
    ones = [
        end in prover.fix(block, other).rows for end, other in zip(ends, ends[::-1], strict=True)
    ]
    if any(ones):
        note = f"A key allows at most one {_names(join)[ones.index(True)]} row for each value."
        return Cardinality("proved", note, ["one" if one else "many" for one in ones])
    for source in block.joined:
        if prover.fix(block, source).rows.issuperset(ends):
            return Cardinality(
                "proved", f"Each {source.label} row has one of each side.", [None, None]
            )

    found = Cardinality("unknown", "", [None, None])
    if measuring := lookups(context):
        for side in (1, 0):
            if ends[side] in measuring.fix(block, ends[1 - side]).rows:
                found.status, found.sides[side] = "one_side", "one"
                found.note = _ONE_SIDE.format(_names(join)[side])
                return found
    sparing = any(map(context.is_dear, context.statement.tables))
    for side in sorted((1, 0), key=lambda n: sparing and not in_play.has_filter(ends[n])):
        if (sparing or measuring) and "one" in found.sides:
            break
        answer = _keys_of(context, join, side, found.probes, filtered=True)
        if answer.counts and not answer.counts[0]:
            answer = _keys_of(context, join, side, found.probes, filtered=False)
        if answer.counts is None:
            found.note = f"A side of the join was not measured: {answer.why_not}."
        elif answer.counts[1]:
            found.sides[side] = "one" if is_unique(answer.counts) else "many"
        else:
            return None  # a side with no keys repeats nothing today, and proves nothing
    if "one" in found.sides:
        found.status = "one_side"
        one = _names(join)[found.sides.index("one")]
        found.note = _ONE_SIDE.format(one)
        found.note += " Only the rows that the statement reads were counted." * sparing
    elif found.both_repeat:
        found.status, found.note = _both_repeat(context, join, table_pairs, stem, found.probes)
    return found


def _names(join: Join) -> list[str]:
    return told_apart({source: source.label for source in (join.left, join.right)})


def _compares_ranges(join: Join) -> bool:
    """Whether two columns of each side are in its inequalities, where a point would have one."""
    bounds = [each for each in join.conditions if not isinstance(each, exp.EQ)]
    columns = {column for bound in bounds for column in bound.find_all(exp.Column)}
    return all(sum(source_of(c) is end for c in columns) > 1 for end in (join.left, join.right))


def _keys_of(
    context: Context, join: Join, side: int, probes: list[str], *, filtered: bool
) -> Answer:
    source, other = (join.left, join.right)[:: 1 - 2 * side]
    rows = Rows.alone(context, join.block, [source])
    is_dear = any(map(context.is_dear, tables_of(source)))
    if is_dear and in_play.has_filter(other) and not in_play.has_filter(source):
        own, theirs = join.equalities[0][:: 1 - 2 * side]
        sought = Rows.alone(context, join.block, [other]).selecting({"k": theirs.copy()})
        rows.selecting(
            {}, [exp.In(this=trees.operand(own.copy()), query=exp.Subquery(this=sought))]
        )
    if not filtered:
        rows.select.set("where", None)
    columns = [pair[side] for pair in join.equalities]
    if isinstance(source.relation, Table) and not rows.select.args.get("where"):
        fields = (field_of(inline(each)[0]) for each in columns)
        stored = tuple(dict.fromkeys(filter(None, fields)))
        if len(stored) == len(columns):  # which other statements and checks ask too
            stem, answer = context.cardinality(stored)
            probes.append(stem)
            return answer
    keys = trees.numbered("k", (each.copy() for each in columns))
    probe = rows.finish(trees.cardinality(rows.selecting(keys), list(keys)))
    return context.ask(f"cardinality.{_columns(context, join, side)}", probe, probes)


def _columns(context: Context, join: Join, side: int) -> str:
    columns = (
        column.name for pair in join.equalities for column in pair[side].find_all(exp.Column)
    )
    return f"{(join.left, join.right)[side].label}.{','.join(columns)}"


def _both_repeat(
    context: Context, join: Join, table_pairs: Sequence[TablePair], stem: str, probes: list[str]
) -> tuple[str, str]:
    repeat = "Keys repeat in both {} and {}".format(*_names(join))
    if any(m.relationship and m.relationship.cardinality == "many_to_many" for m in table_pairs):
        return "harmless", f"{repeat}, as the model declares."
    is_self_join = all(m.pairs and m.tables[0] is m.tables[1] for m in table_pairs)
    are_peers = join.left.relation is join.right.relation and len(join.equalities) == 1
    lists_pairs = join.left.relation is join.right.relation and counts_pairs(join.block)
    if lists_pairs or (is_self_join and (join.has_inequality or are_peers)):
        return "harmless", f"{repeat}: the statement pairs a table's rows with one another."
    if _compares_ranges(join):
        return "harmless", f"{repeat}: the statement pairs the ranges that overlap."
    statement = context.statement
    found = routes(join.left, statement)
    route = next((each for each in found if _is_returned(each[0].owner, statement)), found[0])
    returned = _is_returned(route[0].owner, statement)
    subqueries = (each.relation for block in statement.all_blocks for each in block.subqueries)
    is_aside = is_self_join or any(each is route[0].owner for each in subqueries)
    if is_aside and not returned and lookups(context):  # too many pairs to count for a note
        return "harmless", f"{repeat}. {_CUT_DOWN}"

    def count(*sources: Source) -> Answer:
        paths = [(*route[:-1], source) for source in sources]
        return context.ask(f"{stem}.repeats", _repeats(context, paths, returned), probes)

    # A later filter may leave one partner for each row, or a third source may finish the key.
    ends = (join.left, join.right)
    thirds = ((s,) for s in join.block.joined if returned and s not in ends and not s.needs)
    sizes = []
    for answer in starmap(count, (ends, *thirds)):
        if answer.counts is None:
            return "unknown", f"{repeat}, and {answer.why_not}."
        if answer.counts[0] in answer.counts[1:]:
            return "one_side", f"{repeat}, but the statement's other conditions leave one partner."
        sizes.append(answer.counts)
    if not returned:
        return "harmless", f"{repeat}. {_CUT_DOWN}"
    size = "{1:,} and {2:,} rows become {0:,}".format(*sizes[0])
    return "multiplies", f"{repeat}, so the join multiplies rows: {size}."


def _is_returned(top: Block | SetOperation, statement: BoundQuery) -> bool:
    """Whether the block's joined rows are the statement's result."""
    if isinstance(statement.root, SetOperation) and statement.root.collapses:
        return False
    own = isinstance(top, Block) and top in statement.result_blocks and top.limit != 1
    return own and not top.collapses


def _repeats(context: Context, paths: list[Path], returned: bool) -> exp.Select:
    """The joined rows (for two sources, their distinct pairs), then each source's distinct rows."""
    top = paths[0][0].owner
    assert isinstance(top, Block)
    rows = Rows.returned(context, top, limited=False) if returned else Rows.joined(context, top)
    identities = [trees.numbered(f"_side{n}_", rows.identity(p)) for n, p in enumerate(paths)]
    columns = {name: column for identity in identities for name, column in identity.items()}
    paired = len(paths) > 1
    present = [trees.not_null(trees.name(next(iter(each)))) for each in identities if paired]
    met = trees.select(trees.same(columns), rows.selecting(columns), where=present, distinct=paired)
    rows.define("_met", met)
    counts = {"joined_rows": trees.rows_in(trees.table("_met"))}
    for place, identity in enumerate(identities, start=1):
        own = trees.select(trees.same(identity), trees.table("_met"), distinct=True)
        counts[f"side_{place}_rows"] = trees.rows_in(own)
    return rows.finish(trees.select(counts))
