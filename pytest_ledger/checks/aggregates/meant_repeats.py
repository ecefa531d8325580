"""Telling the repeats that a statement means from those it does not."""

from __future__ import annotations

from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.probes.context import Context, is_unique
from pytest_ledger.probes.periods import history
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.grain import value_origins
from pytest_ledger.sql.joins import equated
from pytest_ledger.sql.keys import Prover
from pytest_ledger.sql.lineage import (
    Origin,
    Path,
    fields_in,
    fields_read,
    fields_tested,
    inline,
    leaves,
    origin_of,
)
from pytest_ledger.sql.relations import (
    Block,
    Opaque,
    Relation,
    Source,
    UnreadableError,
    sources_in,
    under,
)
from pytest_ledger.sql.syntax import undress
from pytest_ledger.sql.tables import ColumnType, Key, Table


def groups_to_measure(context: Context, aggregate: Aggregate, path: Path) -> list[exp.Expr]:
    """The aggregate's groups, less those that only tell apart partners of which one was meant.

    A sale counted under each tier its customer ever held is in no group twice, yet the groups
    add up to more than was sold. So it is with the `halved` tables, joined on part of a key.
    """
    measured = path[-1].relation

    def splits_partners(origins: list[Origin]) -> bool:
        return any(
            isinstance(table := origin.relation, Table)
            and table is not measured
            and ((measured, table) in context.halved or _gives_versions(context, origin, measured))
            for origin in origins
        )

    keys = zip(aggregate.groups, aggregate.group_origins, strict=True)
    return [key for key, origins in keys if not splits_partners(origins)]


def _gives_versions(context: Context, origin: Origin, measured: object) -> bool:
    """Whether the statement lets several versions through, and measures other than their owner."""
    joined = (ends for source in origin.path for ends in equated(source))
    ties = {own: other for own, other in joined if own.table is origin.relation}
    key = tuple(ties)
    if not key or any(set(each).issubset(key) for each in key[0].table.keys):
        return False
    period = history(context, key)
    if period is None:
        return False
    declared = context.catalog.targets(key[0])
    owner = tuple(each for each in ties.values() if each and each.table is measured)
    if any(each.table is measured for each in declared) or (owner and _is_unique(context, owner)):
        return False
    statement = context.statement
    written = (node for node in statement.nodes if isinstance(node, exp.Predicate | exp.Window))
    tests = [*written, *statement.conditions]
    on_start, on_end = ([t for t in tests if end in fields_read(t)] for end in period[:2])
    if any(isinstance(test, exp.EQ | exp.In | exp.Window) for test in on_start):
        return False
    return not on_end or any(isinstance(t, exp.Between) and t in on_start for t in on_end)


def _is_unique(context: Context, columns: Key) -> bool:
    answer = context.cardinality(columns)[1]
    if answer.counts is None:
        raise UnreadableError(answer.why_not)
    return is_unique(answer.counts)


def counts_pairs(block: Block) -> bool:
    """Whether the block joins a table to itself to list each pair of its rows: `a.id < b.id`."""
    for condition, _ in block.conditions:
        if isinstance(condition, exp.LT | exp.GT | exp.NEQ):
            ends = [origin_of(inline(end)[0]) for end in (condition.left, condition.right)]
            left, right = (end.field if end else None for end in ends)
            if left and left is right and not left.temporal:
                return True
    return False


def takes_sides(aggregate: Aggregate) -> bool:
    """Whether the statement gives a row a sign, to post it once as a debit and once as a credit."""
    if not isinstance(aggregate.call, exp.Sum):
        return False
    for value in aggregate.values:
        given = (origin.relation for origin in value_origins(value))
        signs = [value, *(relation.query for relation in given if isinstance(relation, Opaque))]
        if any(sign.find(exp.Neg) for sign in signs):
            return True
    return False


class Weight(NamedTuple):
    """The share of a row that one joined row takes: `part / whole`, either being 1 if absent."""

    part: Origin | None
    whole: Origin | None


def weights(aggregate: Aggregate) -> list[Weight]:
    """Factors that may share the value out: a bridge's weight, a count, or a line over a total."""
    if len(aggregate.values) != 1 or not aggregate.values[0].find(exp.Mul, exp.Div):
        return []
    (value,) = aggregate.values
    origins = list(dict.fromkeys(value_origins(value)))
    wholes = [each for div in value.find_all(exp.Div) if (each := origin_of(undress(div.right)))]
    parts = [origin for origin in origins if origin not in wholes]
    return [
        *(Weight(part, None) for part in parts if len(parts) > 1 and _may_be_a_number(part)),
        *(Weight(None, whole) for whole in wholes if _is_a_count(whole)),
        *(Weight(part, whole) for whole in wholes for part in parts if len(parts) > 1),
    ]


def _may_be_a_number(origin: Origin) -> bool:
    return origin.field is None or origin.field.kind in (ColumnType.INTEGER, ColumnType.NUMBER)


def _is_a_count(origin: Origin) -> bool:
    if isinstance(origin.relation, Block):
        output = origin.relation.outputs.get(origin.name, exp.Null())
        return output.find(exp.Count) is not None
    return origin.field is not None and origin.field.kind is ColumnType.INTEGER


def divides_by_days(aggregate: Aggregate) -> bool:
    divisors = (div.right for value in aggregate.values for div in value.find_all(exp.Div))
    return any(field.temporal for divisor in divisors for field in fields_in(divisor))


def may_be_a_rate(aggregate: Aggregate, path: Path, series: list[Source]) -> bool:
    """Whether a row's own dates spread it over a series, and the model calls it no total."""
    if any(f.aggregation == "additive" for value in aggregate.values for f in fields_in(value)):
        return False
    ties = [source.node for source in series if source.needs]
    for source in series:
        if isinstance(block := source.owner, Block):
            ties += (each for each, _ in block.conditions if source in sources_in(each, block))
    return any(f.temporal and f.table is path[-1].relation for f in fields_tested(ties))


def _totals_an_event(first: Path, summary: Path, prover: Prover) -> bool:
    """Whether the summary adds up the very rows that repeat it, or belongs to one dated row."""
    if first[-1].relation in under(summary[-1].relation):
        return True
    pinned = (prover.fix(s.owner, s).rows for s in summary if isinstance(s.owner, Block))
    others = (s.relation for rows in pinned for s in rows if s not in summary)
    tables = (table for other in others for table in under(other) if isinstance(table, Table))
    return any(field.temporal for table in tables for field in table.fields.values())


def may_be_a_price(aggregate: Aggregate, first: Path, measured: Path, context: Context) -> bool:
    """Whether it sums a property of things, which have no dates, over events or links."""
    fields = [field for value in aggregate.values for field in fields_in(value)]
    if not fields and aggregate.value:  # a summary for each thing, such as the cost of its parts
        fields = list(fields_read(aggregate.value))
        if _totals_an_event(first, measured, context.expectations):
            return False
    if not isinstance(aggregate.call, exp.Sum) or len(fields) != 1:
        return False
    if fields[0].aggregation or _is_dated(fields[0].table):
        return False
    uses = first[-1].relation
    columns = uses.fields.values() if isinstance(uses, Table) else ()
    joined = len(list(leaves(aggregate.block))) - 1
    is_link = max(joined, sum(bool(context.catalog.targets(column)) for column in columns)) > 1
    return is_link or _is_dated(uses)


def is_capacity(path: Path, series: list[Source], edit: Editor) -> bool:
    """Whether things with no dates are paired with every day, by a CROSS JOIN that says so."""
    by_day = all(any(map(_is_dated, under(source.relation))) for source in series)
    if not by_day or any(map(_is_dated, under(path[-1].relation))):
        return False
    return all(s.join and edit.text(s.join).lower().startswith("cross") for s in series)


def _is_dated(relation: Relation) -> bool:
    return isinstance(relation, Table) and any(each.temporal for each in relation.fields.values())
