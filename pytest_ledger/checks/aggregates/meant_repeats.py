"""Telling the repeats that a statement means from those it does not."""

from __future__ import annotations

from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.probes.context import Context, is_unique
from pytest_ledger.probes.periods import history
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.clause_edits import is_written_as_cross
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
from pytest_ledger.sql.naming import words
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
from pytest_ledger.sql.tables import ColumnType, Field, Key, Table

_NUMBERS = (ColumnType.INTEGER, ColumnType.NUMBER)
_PRICE = {"price", "cost", "fee", "fare", "point"}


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
    return origin.field is None or origin.field.kind in _NUMBERS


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


def may_be_a_price(aggregate: Aggregate, uses: Path, measured: Path, context: Context) -> bool:
    """Whether it totals a property of things, which have no dates, over events or links."""
    fields = _amounts(aggregate)
    if not fields and aggregate.value:  # a summary for each thing, such as the cost of its parts
        fields = list(fields_read(aggregate.value))
        if _totals_an_event(uses, measured, context.expectations):
            return False
    if len(fields) != 1 or _is_dated(fields[0].table):
        return False
    if not isinstance(aggregate.call, exp.Sum) or fields[0].aggregation:
        return False
    table = uses[-1].relation
    columns = table.fields.values() if isinstance(table, Table) else ()
    joined = len(list(leaves(aggregate.block))) - 1
    is_link = max(joined, sum(bool(context.catalog.targets(column)) for column in columns)) > 1
    return is_link or _is_dated(table)


def bare_events(aggregate: Aggregate, culprits: list[Source], context: Context) -> Path | None:
    """The events that repeat a row, if they have no amount and may be taking theirs from it."""
    events = [path for path in leaves(aggregate.block) if path[-1] in culprits]
    events = [path for path in events if _is_bare_event(path, context)]
    return events[0] if len(events) == 1 else None


def is_called_a_price(aggregate: Aggregate) -> bool:
    return any(_PRICE.intersection(words(each.spelling)) for each in _amounts(aggregate))


def counts_events(aggregate: Aggregate, measured: Path) -> bool:
    """Whether it counts a column of undated things, as people do to count their events."""
    table = measured[-1].relation
    is_thing = isinstance(table, Table) and not _is_dated(table)
    return is_thing and isinstance(aggregate.call, exp.Count)


def _amounts(aggregate: Aggregate) -> list[Field]:
    origins = (origin for value in aggregate.values for origin in value_origins(value))
    return list(dict.fromkeys(origin.field for origin in origins if origin.field))


def _is_bare_event(path: Path, context: Context) -> bool:
    """Whether the table has dates, and no numbers other than keys."""
    table = path[-1].relation
    if not isinstance(table, Table) or not _is_dated(table):
        return False
    joined_on = {own for source in path for own, _ in equated(source)}
    numbers = (f for f in table.fields.values() if f.kind in _NUMBERS and f not in joined_on)
    return all(context.references.is_identifier(field) for field in numbers if field.declared)


def is_capacity(path: Path, series: list[Source], edit: Editor) -> bool:
    """Whether things with no dates are paired with every day, by a CROSS JOIN that says so."""
    by_day = all(any(map(_is_dated, under(source.relation))) for source in series)
    if not by_day or any(map(_is_dated, under(path[-1].relation))):
        return False
    return all(is_written_as_cross(source, edit) for source in series)


def _is_dated(relation: Relation) -> bool:
    return isinstance(relation, Table) and any(each.temporal for each in relation.fields.values())
