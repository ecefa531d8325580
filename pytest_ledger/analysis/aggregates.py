"""A block's aggregates, and the rows that each one measures."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.analysis import naming
from pytest_ledger.analysis.keys import Prover
from pytest_ledger.analysis.lineage import (
    Origin,
    Path,
    fields_read,
    inline,
    leaves,
    origin_of,
    origins_in,
)
from pytest_ledger.analysis.relations import Block, Reading, SetOperation, UnreadableError
from pytest_ledger.analysis.syntax import (
    decorated,
    is_aggregate,
    picked,
    undress,
    unwrap,
)
from pytest_ledger.analysis.tables import Field, Table

_UNMOVED_BY_REPEATS = (
    exp.Min,
    exp.Max,
    exp.AnyValue,
    exp.First,
    exp.Last,
    exp.ArgMin,
    exp.ArgMax,
    exp.LogicalAnd,
    exp.LogicalOr,
    exp.BitwiseAndAgg,
    exp.BitwiseOrAgg,
    exp.ApproxDistinct,
    exp.ArrayUniqueAgg,
)
_COLLECTS = (exp.GroupConcat, exp.ArrayAgg)  # one item for each joined row, as a count has
_TYPICAL_VALUE = (exp.Avg, exp.Median, exp.Mode)


@dataclass(eq=False)
class Aggregate:
    block: Block
    call: exp.Expr

    @cached_property
    def node(self) -> exp.Expr:
        return decorated(self.call)

    @property
    def label(self) -> str:
        """The aggregate as its author wrote it."""
        label: str = self.call.meta_get("written") or self.node.sql()
        return label

    @property
    def windowed(self) -> bool:
        return isinstance(self.node, exp.Window)

    @property
    def over_groups(self) -> bool:
        """Whether it is a window over rows that GROUP BY has already folded."""
        return self.windowed and self.block.grouped

    @property
    def groups(self) -> list[exp.Expr]:
        if isinstance(self.node, exp.Window):
            return self.block.partition(self.node)
        return self.block.coarsest_keys

    @cached_property
    def _argument(self) -> exp.Expr | None:
        parent = self.call.parent
        if isinstance(parent, exp.WithinGroup) and not isinstance(self.call, _COLLECTS):
            ordered: exp.Expr = parent.expression.expressions[0].this
            return ordered
        anonymous = isinstance(self.call, exp.Anonymous)
        argument = next(iter(self.call.expressions), None) if anonymous else self.call.this
        while isinstance(argument, exp.Order | exp.Limit | exp.IgnoreNulls):
            argument = argument.this
        return argument

    @property
    def distinct(self) -> bool:
        return isinstance(self._argument, exp.Distinct)

    @cached_property
    def value(self) -> exp.Expr | None:
        """What it aggregates; None for `COUNT(*)`."""
        value = self._argument
        if isinstance(value, exp.Distinct):
            value = value.expressions[0]
        return None if value is None or value.is_star else unwrap(value)

    @property
    def filter(self) -> exp.Expr | None:
        """The condition of its FILTER clause, or of COUNT_IF."""
        node = self.call
        while node is not self.node and node.parent:
            node = node.parent
            if isinstance(node, exp.Filter):
                condition: exp.Expr = node.expression.this
                return condition
        return self.value if isinstance(self.call, exp.CountIf) else None

    @property
    def invariant(self) -> bool:
        return self.distinct or isinstance(self.call, _UNMOVED_BY_REPEATS)

    @property
    def is_typical_value(self) -> bool:
        """Whether repeating every row equally often leaves it as it is."""
        return isinstance(self.call, _TYPICAL_VALUE)

    @cached_property
    def values(self) -> list[exp.Expr]:
        """Its value, written out as far as rows keep their identity."""
        return inline(self.value, _makes_new_rows) if self.value else []

    @cached_property
    def resolved(self) -> list[exp.Expr]:
        """Its value, written out down to stored columns."""
        return inline(self.value) if self.value else []


def aggregates_in(block: Block) -> list[Aggregate]:
    """Each aggregate once, wherever in the block it stands."""
    found: dict[str, Aggregate] = {}
    for node in filter(is_aggregate, block.nodes):
        aggregate = Aggregate(block, node)
        found.setdefault(aggregate.label, aggregate)
    return list(found.values())


def _makes_new_rows(relation: Block | SetOperation, name: str) -> bool:
    if relation.collapses:
        return True
    output = relation.outputs.get(name) if isinstance(relation, Block) else None
    return bool(output and output.find(exp.Window, exp.Query, exp.Explode))


def measured_rows(aggregate: Aggregate, prover: Prover) -> list[list[Path]]:
    """For each UNION arm, the relations that must all repeat for the aggregate to be multiplied.

    An empty list stands for a count of joined rows.
    """
    if isinstance(aggregate.call, (exp.CountIf, *_COLLECTS)):
        return [[]]
    counts = isinstance(aggregate.call, exp.Count)
    arms = []
    for value in aggregate.values:
        origins = list(_value_origins(value))
        paths = [origin.path if counts else _through_grouping(origin, prover) for origin in origins]
        own = [path for path in dict.fromkeys(paths) if path[0].owner is aggregate.block]
        if counts and own and _is_fixed_by_groups(aggregate, origins, prover):
            own = []  # it would always be 1, so it can only be meant to count joined rows
        if len(own) > 1:
            own = [] if _is_shared_out(value) else own + _row_that_relates(own, origins, prover)
        arms.append(list(dict.fromkeys(own)))
    return [list(paths) for paths in dict.fromkeys(map(tuple, arms))] or [[]]


def _is_shared_out(value: exp.Expr) -> bool:
    """Whether the value is divided by a count, as a charge is spread over an order's lines."""
    return any(
        isinstance(undress(origin.relation.outputs.get(origin.name, exp.Null())), exp.Count)
        for origin in _divisors(value)
        if isinstance(origin.relation, Block)
    )


class Weight(NamedTuple):
    part: Origin
    whole: Origin | None


def weights(aggregate: Aggregate) -> list[Weight]:
    """Factors that may share the value out: a bridge's `weight`, or `line.amount / order.total`."""
    if len(aggregate.values) != 1 or not aggregate.values[0].find(exp.Mul):
        return []
    origins = list(dict.fromkeys(_value_origins(aggregate.values[0])))
    wholes = _divisors(aggregate.values[0]) if len(origins) > 2 else []
    ratios = [Weight(part, whole) for whole in wholes for part in origins if part not in wholes]
    return [Weight(each, None) for each in origins if naming.is_share(each.name)] + ratios


def _divisors(value: exp.Expr) -> list[Origin]:
    return list(filter(None, (origin_of(undress(each.right)) for each in value.find_all(exp.Div))))


def _row_that_relates(paths: list[Path], origins: list[Origin], prover: Prover) -> list[Path]:
    """The row whose property a value of several looked-up rows is, as `paid.day - sent.day`."""
    depth = next((n for n, level in enumerate(zip(*paths, strict=False)) if len(set(level)) > 1), 0)
    block, looked_up = paths[0][depth].owner, {path[depth] for path in paths}
    fields = [origin.field for origin in origins if origin.field]
    if not isinstance(block, Block) or any(field.aggregation == "additive" for field in fields):
        return []
    reaches = {source: prover.fix(block, source).rows for source in block.joined}
    holders = [source for source, rows in reaches.items() if rows >= looked_up]
    nearest = min(holders, key=lambda source: len(reaches[source]), default=None)
    if nearest is None and not (fields and all(field.temporal for field in fields)):
        return []
    chosen = (path for path in leaves(block) if nearest in (None, path[0]))
    return [] if nearest in looked_up else [(*paths[0][:depth], *path) for path in chosen]


def _value_origins(value: exp.Expr) -> Iterator[Origin]:
    """Where the value's columns come from, leaving out those that only choose or test."""

    def only_chooses(node: exp.Expr) -> bool:
        tested = node.arg_key == "this" and isinstance(node.parent, exp.If | exp.Case)
        return tested or isinstance(node, exp.Predicate | exp.Connector | exp.Not | exp.Query)

    for node in value.dfs(prune=only_chooses):
        if isinstance(node, exp.Column) and not (node is not value and only_chooses(node)):
            origin = origin_of(node)
            if origin is None:
                raise UnreadableError(f"the column {node.name} belongs to no single table")
            yield origin


def _through_grouping(origin: Origin, prover: Prover) -> Path:
    """The path on to the row whose value a GROUP BY or DISTINCT hands on unchanged."""
    inner = origin.relation
    if not isinstance(inner, Block) or not inner.collapses or origin.name not in inner.outputs:
        return origin.path
    carried = picked(undress(inner.outputs[origin.name]))
    if not isinstance(carried, exp.Column) or (inner.grouped and inner.distinct):
        return origin.path
    variants = inline(carried, _makes_new_rows)
    deeper = origin_of(variants[0]) if len(variants) == 1 else None
    keys = inner.coarsest_keys if inner.grouped else list(inner.outputs.values())
    if deeper is None or not _fixes(inner, keys, deeper, prover):
        return origin.path
    return (*origin.path, *_through_grouping(deeper, prover))


def _is_fixed_by_groups(aggregate: Aggregate, origins: list[Origin], prover: Prover) -> bool:
    groups = aggregate.groups
    if aggregate.value in groups:
        return True
    return bool(groups) and all(_fixes(aggregate.block, groups, o, prover) for o in origins)


def _fixes(block: Block, keys: list[exp.Expr], origin: Origin, prover: Prover) -> bool:
    """Whether the values of `keys` leave one row of the relation that `origin` lies in."""
    if origin.path[0] in prover.fix(block, values=keys).rows:
        return True
    ends = (origin_of(v) for key in keys for v in inline(key, _makes_new_rows))
    names = [end.name for end in ends if end and end.path == origin.path]
    return len(origin.path) > 1 and prover.unique(origin.relation, names)


def groups_to_measure(aggregate: Aggregate, path: Path, reading: Reading) -> list[exp.Expr]:
    """The aggregate's groups, less those that only tell one row's versions apart.

    A sale counted under each tier its customer ever held is in no group twice, yet the groups
    add up to more than was sold.
    """
    measured = path[-1].relation
    versions = [
        other
        for other in leaves(aggregate.block)
        if isinstance(table := other[-1].relation, Table)
        and table is not measured
        and _may_give_several_versions(table, reading)
        and not (isinstance(measured, Table) and _describes(table, measured, reading))
    ]

    def splits_versions(key: exp.Expr) -> bool:
        origins = (o for variant in inline(key, _makes_new_rows) for o in origins_in(variant))
        return any(origin and origin.path in versions for origin in origins)

    return [key for key in aggregate.groups if not (versions and splits_versions(key))]


def _describes(versions: Table, parent: Table, reading: Reading) -> bool:
    relationships = reading.catalog.between(versions, parent)
    return any(each.pairs[0][1].table is parent for each in relationships)


def _may_give_several_versions(table: Table, reading: Reading) -> bool:
    period = naming.validity(table)
    if period is None:
        return False
    start, end, flags = period
    tests: list[exp.Expr] = [
        n for b in reading.blocks for n in b.nodes if isinstance(n, exp.Predicate | exp.Window)
    ]
    tests += (condition for block in reading.blocks for condition, _ in block.conditions)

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
