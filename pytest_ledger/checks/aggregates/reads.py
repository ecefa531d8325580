"""Probes of how often an aggregate reads each row."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from pytest_ledger.checks.aggregates import meant_repeats as repeats
from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.lineage import Path, inline
from pytest_ledger.sql.relations import (
    BoundQuery,
    sources_in,
)
from pytest_ledger.sql.syntax import number, operands


class RowReads:
    """For one aggregate. `probes` collects the stems of those that were sent."""

    def __init__(self, context: Context, aggregate: Aggregate, stem: str, signed: bool) -> None:
        self.context, self.aggregate, self.stem, self.signed = context, aggregate, stem, signed
        self.block = aggregate.block
        self.probes: list[str] = []

    def groups_of(self, path: Path) -> list[exp.Expr]:
        context = self.context
        if context.expectations.counted_once(self.block, (), path):
            return []  # each row is meant to count once, so no grouping excuses a repeat
        groups = repeats.groups_to_measure(context, self.aggregate, path)
        if self.aggregate.value and self.signed:
            negative = trees.compare(exp.LT, self.aggregate.value.copy(), 0)
            return [*groups, trees.when(negative, trees.integer(1))]
        return groups

    def times_read(self, path: Path, *, filtered: bool = True) -> Answer:
        rows, each, keys, identity = self._each_row(path, filtered=filtered)
        once, times = trees.count(), trees.total(trees.name("n"))
        if keys:  # a row may fall in several groups
            each = trees.select({"places": once, "n": times.copy()}, each, group=identity)
            once = trees.total(trees.name("places"))
        counts = {
            "distinct_rows": trees.count(),
            "once_in_each_group": once,
            "times_counted": times,
        }
        probe = rows.finish(trees.select(counts, each))
        if not filtered:
            _lift_filters(probe, self.context.statement)
        return self.context.ask(self.stem, probe, self.probes)

    def times_joined(self, path: Path) -> Answer:
        """As `times_read`, whatever the groups and values, so that aggregates share it."""
        rows = Rows.joined(self.context, self.block)
        identity = trees.numbered("id", rows.identity(path)) | group_columns(rows, ())
        read = rows.selecting(identity, [trees.not_null(identity["id1"].copy())])
        each = trees.select({"n": trees.count()}, read, group=identity)
        counts = {"distinct_rows": trees.count(), "times_counted": trees.total(trees.name("n"))}
        return self.context.scheduler.ask(rows.finish(trees.select(counts, each)))

    def shares_add_up(self, path: Path, weight: repeats.Weight) -> bool:
        """Whether no row is given away more than once over, and the shares are real ones."""
        counts = self._shares(path, weight, filtered=True)
        if counts is None or counts[0]:
            return False
        if weight.whole or counts[1]:
            return True
        # Any small rate adds up to less than one, so a bare factor must come to one somewhere.
        counts = self._shares(path, weight, filtered=False)
        return counts is not None and not counts[0] and counts[1] > 0

    def _shares(
        self, path: Path, weight: repeats.Weight, *, filtered: bool
    ) -> tuple[int, ...] | None:
        """How many rows have shares that come to more than the whole, and how many to the whole."""
        rows, each, _, identity = self._each_row(path, weight, filtered=filtered)
        constants = map(number, self.aggregate.values[0].find_all(exp.Literal))
        whole = 100 if not weight.whole and {100, 0.01} & set(constants) else 1
        if not filtered:  # across all of a row's groups
            each = trees.select({"n": trees.total(trees.name("n"))}, each, group=identity)
        low, high = (exp.Literal.number(whole * factor) for factor in (0.989, 1.001))
        counts = {
            "overshared_rows": trees.count_if(trees.sql("_1 > _2", trees.name("n"), high)),
            "whole_rows": trees.count_if(
                trees.sql("_1 BETWEEN _2 AND _3", trees.name("n"), low, high)
            ),
        }
        probe = rows.finish(trees.select(counts, each))
        if not filtered:
            _lift_filters(probe, self.context.statement)
        return self.context.ask(f"{self.stem}.shares", probe, self.probes).counts

    def repeats_evenly(self, path: Path) -> bool:
        rows, each, keys, _ = self._each_row(path)
        spread = trees.select({"ways": trees.count_distinct(trees.name("n"))}, each, group=keys)
        uneven = trees.count_if(trees.compare(exp.GT, trees.name("ways"), 1))
        probe = rows.finish(trees.select({"uneven_groups": uneven}, spread))
        return self.context.ask(f"{self.stem}.evenness", probe, self.probes).counts == (0,)

    def grows(self, path: Path) -> bool:
        """Whether a row that is read more often has a larger value, as a total for its days has."""
        rows = Rows.joined(self.context, self.block)
        identity = trees.numbered("id", rows.identity(path))
        value = trees.sql("CAST(_1 AS DOUBLE)", self.aggregate.value or exp.Null())
        read = rows.selecting(identity | {"v": value}, contributes(self.aggregate))
        pair = {
            "n": trees.sql("CAST(COUNT(*) AS DOUBLE)"),
            "v": trees.sql("AVG(_1)", trees.name("v")),
        }
        each = trees.select(pair, read, group=identity)
        spreads = {
            a + b: trees.sql("AVG(_1 * _2) - AVG(_1) * AVG(_2)", trees.name(a), trees.name(b))
            for a, b in ("nv", "nn", "vv")
        }
        follows = trees.sql(  # a correlation above a half
            "_2 > 0.000001 AND _1 > 0 AND 4 * _1 * _1 > _2 * _3", *map(trees.name, spreads)
        )
        probe = trees.select({"grows": trees.count_if(follows)}, trees.select(spreads, each))
        answer = self.context.ask(f"{self.stem}.growth", rows.finish(probe), self.probes)
        return answer.counts != (0,)

    def _each_row(
        self, path: Path, weight: repeats.Weight | None = None, *, filtered: bool = True
    ) -> tuple[Rows, exp.Select, list[str], list[str]]:
        """One line for each row of each group, with the times `n` it is read, or their weight."""
        rows = Rows.joined(self.context, self.block)
        keys = group_columns(rows, self.groups_of(path))
        identity = trees.numbered("id", rows.identity(path))
        wanted = [trees.not_null(identity["id1"].copy())]
        wanted += contributes(self.aggregate) if filtered else []
        columns, times = keys | identity, trees.count()
        if weight:
            columns["w"] = trees.ratio(
                *(
                    rows.carry(o.path, o.path[-1].column(o.name)) if o else trees.integer(1)
                    for o in weight
                )
            )
            times = trees.total(trees.name("w"))
        read = rows.selecting(columns, wanted)
        each = trees.select(trees.same(keys | identity) | {"n": times}, read, group=keys | identity)
        return rows, each, list(keys), list(identity)


def _lift_filters(probe: exp.Select, statement: BoundQuery) -> None:
    """Leave only the conditions that join, and those that pick one row by its rank."""
    filters = {
        condition
        for block in statement.all_blocks
        for condition in block.where
        if len(sources_in(condition, block)) < 2
        and not any(variant.find(exp.Window) for variant in inline(condition))
    }
    for clause in list(probe.find_all(exp.Where)):
        for term in operands(clause.this, exp.And):
            if term in filters:
                term.replace(trees.sql("1 = 1"))


def group_columns(rows: Rows, groups: Sequence[exp.Expr]) -> dict[str, exp.Expr]:
    return trees.numbered("g", (key.copy() for key in (*groups, *rows.per_outer_row)))


def contributes(aggregate: Aggregate) -> list[exp.Expr]:
    """Conditions that hold of the rows that can change the aggregate."""
    conditions = [aggregate.filter.copy()] if aggregate.filter else []
    if aggregate.value is None or isinstance(aggregate.call, exp.CountIf):
        return conditions
    if isinstance(aggregate.call, exp.Sum) and any(map(_may_be_zero, aggregate.values)):
        return [*conditions, trees.compare(exp.NEQ, aggregate.value.copy(), 0)]
    return [*conditions, trees.not_null(aggregate.value.copy())]


def _may_be_zero(value: exp.Expr) -> bool:
    """Whether the value is written to be 0 for the rows it does not want."""
    zeros = (node for node in value.find_all(exp.Literal) if node.is_number and not node.to_py())
    return any(zeros) or bool(value.find(exp.Predicate) and not value.find(exp.Case))
