"""`join-probes.json`: every join of every scope, judged and measured."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pytest_ledger.checks.joins.cardinality import Cardinality, measure_cardinality
from pytest_ledger.checks.joins.cross_joins import judge_cross_joins
from pytest_ledger.checks.joins.judgement import Judgement, expects_declarations
from pytest_ledger.checks.joins.keys import KeyJudge
from pytest_ledger.evidence import joins as saved
from pytest_ledger.probes import trees
from pytest_ledger.probes.context import Context, or_unresolved
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.joins import Join, islands, joins_in
from pytest_ledger.sql.relations import Block
from pytest_ledger.sql.roles import JoinBasis, TablePair
from pytest_ledger.sql.tables import Field
from pytest_ledger.text import edited


def measure_joins(context: Context) -> saved.JoinProbes:
    tasks: list[Callable[[], list[saved.Join]]] = []
    written = 0
    for block in context.statement.blocks:
        joins = joins_in(block)
        for join, pairs in zip(joins, context.roles.table_pairs(joins), strict=True):
            written += 1
            tasks.append(partial(_join, context, join, pairs, f"join-{written}"))
        if untied := islands(block):
            tasks.append(partial(_cross_joins, context, block, written + 1))
            written += len(untied) - 1
    entries = [entry for found in context.each(lambda task: task(), tasks) for entry in found]
    return saved.JoinProbes(joins=entries, joins_written=written, dialect=context.catalog.engine)


def _join(context: Context, join: Join, pairs: list[TablePair], stem: str) -> list[saved.Join]:
    def judge() -> tuple[Judgement, Cardinality | None]:
        cardinality = measure_cardinality(context, join, pairs, stem)
        return KeyJudge(context, join, stem, cardinality).judge(pairs), cardinality

    judgement, cardinality = or_unresolved(
        judge, lambda why: (Judgement("undetermined", why), None)
    )
    siblings = all(pair.basis is JoinBasis.FOLLOWS for pair in pairs)
    if cardinality and cardinality.status == "harmless" and siblings and not join.has_inequality:
        context.chasms |= {join.left, join.right}
    return [_entry(context, stem, join, judgement, cardinality)]


def _cross_joins(context: Context, block: Block, first: int) -> list[saved.Join]:
    judged = enumerate(judge_cross_joins(context, block), first)
    return [_entry(context, f"join-{n}", join, judgement, None) for n, (join, judgement) in judged]


def _entry(
    context: Context, stem: str, join: Join, judgement: Judgement, cardinality: Cardinality | None
) -> saved.Join:
    pair, show = judgement.table_pair, context.statement.show
    tables = pair.tables if pair and pair.pairs else None
    declared = context.catalog.between(*tables) if tables else []
    ends = (tables[0].name, tables[1].name) if tables else (join.left.label, join.right.label)
    entry = saved.Join(
        id=stem,
        status=judgement.status,
        endpoints=ends,
        aliases=(join.left.alias, join.right.alias),
        names=(join.left.label, join.right.label),
        scope=join.block.name,
        kind="semi" if join.only_filters else "inner" if join.inner else "outer",
        predicate=" AND ".join(dict.fromkeys(map(show, join.conditions))) or None,
        pairs=sorted(_pair(*each.fields) for each in pair.pairs) if pair else [],
        declared_pairs=sorted(_pair(*ends) for each in declared for ends in each.pairs),
        not_probed_because=judgement.note if judgement.status == "undetermined" else None,
        inferred=judgement.status == "undeclared" and not expects_declarations(context),
        noted=judgement.noted,
    )
    probes = list(judgement.probes)
    if judgement.overlap:
        answer = judgement.overlap.answer
        probes.append(context.keep(f"{stem}.overlap.0", answer))
        entry.probes.overlap = [saved.OverlapProbe(from_=ends[0], into=ends[1], sql=answer.sql)]
        entry.relationship = judgement.relationship
    if judgement.dropped:
        (left, right), answer = judgement.dropped
        probes.append(context.keep(f"{stem}.dropped_rows", answer))
        entry.never_meets = judgement.never_meets
        if join.inner:
            entry.dropped_rows_probe = saved.DroppedRowsProbe(
                sql=answer.sql, left=left.name, right=right.name, unexamined=right.name
            )
    if judgement.status == "wrong_key" and not probes:
        or_unresolved(lambda: _count_rows(context, join, stem, probes), lambda why: None)
    nodes = join.written_as(context.statement.text)
    entry.proof = context.proof(nodes, probes, judgement.note, judgement.fix)
    if not join.block.view:  # a view's text is not the statement's to edit
        entry.proof.mends = [list(mend) for mend in judgement.mends]
    if judgement.size:
        entry.proof.size = judgement.size
        entry.proof.alternatives = [edited(context.statement.text, m) for m in judgement.mends]
    if cardinality:
        entry.sides = cardinality.sides[0], cardinality.sides[1]
        if cardinality.status != "proved" or judgement.status == "undeclared":
            proof = context.proof(nodes, cardinality.probes, cardinality.note)
            entry.measured_cardinality = saved.MeasuredCardinality(
                status=cardinality.status, **proof.as_json()
            )
    return entry


def _count_rows(context: Context, join: Join, stem: str, probes: list[str]) -> None:
    """What a wrong join does to the rows, for a reader to run. No grade rests on it."""
    sides = {"left_rows": [join.left], "right_rows": [join.right]}
    if join.equalities:  # with none it is their product, which may be vast
        sides["joined_rows"] = [join.left, join.right]
    read = {title: Rows.alone(context, join.block, each) for title, each in sides.items()}
    counts = {
        title: trees.rows_in(rows.selecting({"found": trees.integer(1)}))
        for title, rows in read.items()
    }
    context.ask(f"{stem}.rows", read["left_rows"].finish(trees.select(counts)), probes)


def _pair(*fields: Field) -> saved.ColumnPair:
    one, other = sorted((field.table.name.lower(), field.spelling.lower()) for field in fields)
    return one, other
