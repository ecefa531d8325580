"""Telling the repeats that a statement means from those it does not."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.sql import naming
from pytest_ledger.sql.aggregates import Aggregate, makes_new_rows
from pytest_ledger.sql.grain import value_origins
from pytest_ledger.sql.lineage import (
    Origin,
    Path,
    fields_in,
    fields_read,
    fields_tested,
    inline,
    leaves,
    origin_of,
    origins_in,
)
from pytest_ledger.sql.relations import Block, BoundQuery, Opaque, Source, sources_in
from pytest_ledger.sql.syntax import undress
from pytest_ledger.sql.tables import Catalog, ColumnType, Field, Table


def groups_to_measure(
    aggregate: Aggregate, path: Path, statement: BoundQuery, halved: Collection[tuple[Table, Table]]
) -> list[exp.Expr]:
    """The aggregate's groups, less those that only tell apart partners of which one was meant.

    A sale counted under each tier its customer ever held is in no group twice, yet the groups
    add up to more than was sold. So it is with the `halved` tables, joined on part of a key.
    """
    measured = path[-1].relation
    extra = [
        other
        for other in leaves(aggregate.block)
        if isinstance(table := other[-1].relation, Table)
        and table is not measured
        and ((measured, table) in halved or _gives_versions(table, measured, statement))
    ]

    def splits_partners(key: exp.Expr) -> bool:
        origins = (o for variant in inline(key, makes_new_rows) for o in origins_in(variant))
        return any(origin and origin.path in extra for origin in origins)

    return [key for key in aggregate.groups if not (extra and splits_partners(key))]


def _gives_versions(table: Table, measured: object, statement: BoundQuery) -> bool:
    """Whether the statement lets several versions through, and measures other than their owner."""
    owners = statement.catalog.between(table, measured) if isinstance(measured, Table) else []
    if any(each.pairs[0][1].table is measured for each in owners):
        return False
    period = naming.validity(table)
    if period is None:
        return False
    start, end, flags = period
    written = (node for node in statement.nodes if isinstance(node, exp.Predicate | exp.Window))
    tests = [*written, *statement.conditions]

    def tests_of(*fields: Field) -> list[exp.Expr]:
        return [test for test in tests if not fields_read(test).isdisjoint(fields)]

    if tests_of(*flags) or any(
        isinstance(t, exp.EQ | exp.In | exp.Window) for t in tests_of(start)
    ):
        return False
    on_end = tests_of(end)
    one_at_a_time = any(len(key) == 2 and start in key for key in table.keys)
    return not on_end or (one_at_a_time and any(isinstance(t, exp.Between) for t in on_end))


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


def may_be_a_price(aggregate: Aggregate, first: Path, catalog: Catalog) -> bool:
    """Whether it sums a property of things, which have no dates, over events or links."""
    fields = [field for value in aggregate.values for field in fields_in(value)]
    if not fields and aggregate.value:  # a summary for each thing, such as the cost of its parts
        fields = list(fields_read(aggregate.value))
    if not isinstance(aggregate.call, exp.Sum) or len(fields) != 1:
        return False
    if fields[0].aggregation or any(each.temporal for each in fields[0].table.fields.values()):
        return False
    uses = first[-1].relation
    columns = uses.fields.values() if isinstance(uses, Table) else ()
    links = max(
        len(list(leaves(aggregate.block))) - 1, sum(bool(catalog.targets(c)) for c in columns)
    )
    return links > 1 or any(each.temporal for each in columns)
