"""The rows that an aggregate measures: those it must read only once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from pytest_ledger.sql.aggregates import Aggregate, aggregates_in, makes_new_rows
from pytest_ledger.sql.keys import Prover
from pytest_ledger.sql.lineage import (
    Origin,
    Path,
    inline,
    leaves,
    origin_of,
    origins_in,
)
from pytest_ledger.sql.relations import Block, UnreadableError
from pytest_ledger.sql.syntax import picked, undress

# These have an item for each joined row, as a count has.
_COLLECTS = (exp.CountIf, exp.GroupConcat, exp.ArrayAgg)


@dataclass(eq=False)
class Repeated:
    """An aggregate that reads rows more than once."""

    aggregate: Aggregate
    arms: list[list[Path]]  # those rows, for each UNION arm in which they repeat
    exact: bool  # False if it is open which of a row's groups, or partners, is the right one
    counts_joined_rows: bool  # so that which rows it is meant to count is a guess
    in_several_groups: bool = False  # even when it is read once in each

    @property
    def with_counts(self) -> list[Repeated]:
        """Itself, and the counts of joined rows shown beside it, which the same repeats raise."""
        block = self.aggregate.block
        shown = {id(node) for output in block.outputs.values() for node in output.dfs()}
        counts = (
            each for each in aggregates_in(block) if each.counts_rows and id(each.call) in shown
        )
        own = self.aggregate.label
        return [self, *(replace(self, aggregate=c) for c in counts if c.label != own)]

    @property
    def may_be_divided_out(self) -> bool:
        """Whether it is divided by a list's length, or a count of other rows than its own."""
        division = self.aggregate.division_by_count
        if division is None or not division.right.find(exp.Count):
            return division is not None
        counted = (origin for each in inline(division.right) for origin in origins_in(each))
        return any(o and not any(o.path in paths for paths in self.arms) for o in counted)


def measured_rows(aggregate: Aggregate, prover: Prover) -> list[list[Path]]:
    """For each UNION arm, the relations that must all repeat for the aggregate to be multiplied.

    An empty list stands for a count of joined rows.
    """
    if isinstance(aggregate.call, _COLLECTS) and not aggregate.adds_up_a_list:
        return [[]]
    counts = isinstance(aggregate.call, exp.Count)
    weighted = weighted_sum(aggregate)
    arms = []
    for value in (weighted or aggregate).values:
        origins = list(value_origins(value))
        paths = [origin.path if counts else _through_grouping(origin, prover) for origin in origins]
        own = [path for path in dict.fromkeys(paths) if path[0].owner is aggregate.block]
        if counts and own and _is_fixed_by_groups(aggregate, origins, prover):
            own = []  # it would always be 1, so it can only be meant to count joined rows
        fields = [origin.field for origin in origins if origin.field]
        if len(own) > 1 and (weighted or all(each.aggregation != "additive" for each in fields)):
            surely = bool(weighted or (fields and all(each.temporal for each in fields)))
            own += _rows_that_relate(own, prover, surely)
        arms.append(list(dict.fromkeys(own)))
    return [list(paths) for paths in dict.fromkeys(map(tuple, arms))] or [[]]


def weighted_sum(aggregate: Aggregate) -> Aggregate | None:
    """The top of `SUM(x * w) / SUM(w)`, given either half: a weight repeats with its x."""
    division = aggregate.node.find_ancestor(exp.Div, exp.Select)
    if not isinstance(division, exp.Div):
        return None
    top, bottom = undress(division.left), undress(division.right)
    if not (isinstance(top, exp.Sum) and isinstance(bottom, exp.Sum)):
        return None
    product = undress(top.this)
    weighs = isinstance(product, exp.Mul) and undress(bottom.this) in product.flatten()
    return Aggregate(aggregate.block, top) if weighs else None


def _rows_that_relate(paths: list[Path], prover: Prover, surely: bool) -> list[Path]:
    """The row whose property a value of several looked-up rows is, as `paid.day - sent.day`.

    Where keys show no such row, any may be it, provided that there `surely` is one.
    """
    depth = next((n for n, level in enumerate(zip(*paths, strict=False)) if len(set(level)) > 1), 0)
    block, looked_up = paths[0][depth].owner, {path[depth] for path in paths}
    if not isinstance(block, Block):
        return []
    reaches = {source: prover.fix(block, source).rows for source in block.joined}
    holders = [source for source, rows in reaches.items() if rows >= looked_up]
    nearest = min(holders, key=lambda source: len(reaches[source]), default=None)
    if nearest in looked_up or not (nearest or surely):
        return []
    return [(*paths[0][:depth], *path) for path in leaves(block) if nearest in (None, path[0])]


def value_origins(value: exp.Expr) -> Iterator[Origin]:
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
    variants = inline(carried, makes_new_rows)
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
    ends = (origin_of(v) for key in keys for v in inline(key, makes_new_rows))
    names = [end.name for end in ends if end and end.path == origin.path]
    return len(origin.path) > 1 and prover.unique(origin.relation, names)
