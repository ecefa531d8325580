"""Whether a join makes an aggregate read a row twice: proved from keys, or else measured."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from pytest_ledger.analysis.aggregates import (
    Aggregate,
    Weight,
    counts_pairs,
    groups_to_measure,
    measured_rows,
    weights,
)
from pytest_ledger.analysis.lineage import Path, leaves
from pytest_ledger.analysis.relations import Block, Source, UnreadableError, source_of, under
from pytest_ledger.analysis.syntax import number
from pytest_ledger.gathering.probes import trees
from pytest_ledger.gathering.probes.inquiry import Inquiry, Json
from pytest_ledger.gathering.probes.rows import Rows

_NO_KEY = "In today's data no join repeats a row that {} reads, though no key prevents it."
_SEVERITY = ("not_multiplied", "undetermined", "multiplied")


@dataclass
class FanOut:
    status: str
    note: str
    probes: list[str] = field(default_factory=list)
    size: Json | None = None
    fix: str | None = None


def measure_fan_out(inquiry: Inquiry, aggregate: Aggregate, stem: str) -> FanOut:
    if aggregate.invariant:
        return FanOut("not_multiplied", f"Repeated rows cannot move {aggregate.label}.")
    if aggregate.over_groups:
        return FanOut("not_multiplied", f"{aggregate.label} reads each group once.")
    if pivot := aggregate.call.find_ancestor(exp.Pivot):
        return _of_pivot(aggregate, pivot)
    try:
        arms = measured_rows(aggregate, inquiry.prover)
        outcomes = [_Measure(inquiry, aggregate, stem).arm(paths) for paths in arms]
    except UnreadableError as error:
        return FanOut("undetermined", str(error))
    return max(outcomes, key=lambda each: (_SEVERITY.index(each.status), bool(each.probes)))


def _of_pivot(aggregate: Aggregate, pivot: exp.Pivot) -> FanOut:
    source = source_of(pivot.parent) if pivot.parent else None
    blocks = [each for each in under(source.relation) if isinstance(each, Block)] if source else []
    if source and not any(len(block.joined) > 1 or block.explodes for block in blocks):
        return FanOut("not_multiplied", f"{aggregate.label} pivots rows that no join has touched.")
    return FanOut("undetermined", "the joined rows under a pivot are not followed")


class _Measure:
    def __init__(self, inquiry: Inquiry, aggregate: Aggregate, stem: str) -> None:
        self.inquiry, self.aggregate, self.stem = inquiry, aggregate, stem
        self.block = aggregate.block
        self.probes: list[str] = []

    def arm(self, measured: list[Path]) -> FanOut:
        """The aggregate is multiplied only if every one of the relations it measures repeats."""
        label = self.aggregate.label
        paths = measured or list(leaves(self.block))
        grouping: dict[Path, list[exp.Expr]] = {}
        for path in paths:
            grouping[path] = self._groups(path)
            if self.inquiry.prover.counted_once(self.block, grouping[path], path):
                return FanOut("not_multiplied", f"No join can repeat a row that {label} reads.")
        if not paths:
            return FanOut("not_multiplied", f"{label} reads no table.")
        if not measured and any(counts_pairs(block) for block in self._blocks(paths)):
            return FanOut("not_multiplied", f"{label} counts pairs of rows.")
        sizes, failure = [], None
        for path in paths:
            answer = self.inquiry.ask(self.stem, self._repeats(path, grouping[path]), self.probes)
            if answer.counts is None:
                failure = answer.why_not
            elif answer.counts[0] < answer.counts[1]:
                sizes.append((answer.counts[0], answer.counts[1], path))
            elif answer.counts[0] or measured or not any(source.optional for source in path):
                return FanOut("not_multiplied", _NO_KEY.format(label), self.probes)
        if failure:
            return FanOut("undetermined", failure, self.probes)
        if not sizes:
            return FanOut("not_multiplied", _NO_KEY.format(label), self.probes)
        rows, counted, path = max(sizes, key=lambda size: size[0])
        if self.aggregate.is_typical_value and self._repeats_evenly(path, grouping[path]):
            note = f"A join repeats every row that {label} reads equally often, so it is unmoved."
            return FanOut("not_multiplied", note, self.probes)
        for weight in weights(self.aggregate):
            shared = (each for each in measured if each != weight.part.path)
            if any(self._shares_add_up(each, grouping[each], weight) for each in shared):
                note = (
                    f"A join repeats the rows of {label}, and {weight.part.name} shares each out."
                )
                return FanOut("not_multiplied", note, self.probes)
        return self._multiplied(path, rows, counted)

    def _groups(self, path: Path) -> list[exp.Expr]:
        if self.inquiry.expectations.counted_once(self.block, (), path):
            return []  # each row is meant to count once, so no grouping excuses a repeat
        return groups_to_measure(self.aggregate, path, self.inquiry.reading)

    def _blocks(self, paths: Sequence[Path]) -> list[Block]:
        owners = dict.fromkeys(source.owner for path in paths for source in path)
        return [owner for owner in owners if isinstance(owner, Block)]

    def _times_counted(
        self, path: Path, groups: list[exp.Expr], weight: Weight | None = None
    ) -> tuple[Rows, exp.Select, list[str]]:
        """One line for each row of each group, with the times `n` it is read, or their weight."""
        rows = Rows.joined(self.inquiry, self.block)
        keys = group_columns(rows, groups)
        identity = trees.numbered("id", rows.identity(path))
        present = trees.not_null(identity["id1"].copy())
        columns, times = keys | identity, trees.count()
        if weight:
            part, *whole = (rows.carry(o.path, o.path[-1].column(o.name)) for o in weight if o)
            columns["w"] = trees.ratio(part, *whole) if whole else part
            times = trees.total(trees.name("w"))
        read = rows.selecting(columns, [present, *contributes(self.aggregate)])
        each = trees.same(keys) | {"n": times}
        return rows, trees.select(each, read, group=[*keys, *identity]), list(keys)

    def _shares_add_up(self, path: Path, groups: list[exp.Expr], weight: Weight) -> bool:
        """Whether no row is given away more than once over."""
        rows, times, _ = self._times_counted(path, groups, weight)
        constants = map(number, self.aggregate.values[0].find_all(exp.Literal))
        whole = exp.Literal.number(100.1 if {100, 0.01} & set(constants) else 1.001)
        over = trees.count_if(trees.compare(exp.GT, trees.name("n"), whole))
        probe = rows.finish(trees.select({"overshared_rows": over}, times))
        return self.inquiry.ask(f"{self.stem}.shares", probe, self.probes).counts == (0,)

    def _repeats(self, path: Path, groups: list[exp.Expr]) -> exp.Select:
        rows, times, _ = self._times_counted(path, groups)
        counts = {"distinct_rows": trees.count(), "times_counted": trees.total(trees.name("n"))}
        return rows.finish(trees.select(counts, times))

    def _repeats_evenly(self, path: Path, groups: list[exp.Expr]) -> bool:
        rows, times, keys = self._times_counted(path, groups)
        spread = trees.select({"ways": trees.count_distinct(trees.name("n"))}, times, group=keys)
        uneven = trees.count_if(trees.compare(exp.GT, trees.name("ways"), 1))
        probe = rows.finish(trees.select({"uneven_groups": uneven}, spread))
        return self.inquiry.ask(f"{self.stem}.evenness", probe, self.probes).counts == (0,)

    def _multiplied(self, path: Path, rows: int, counted: int) -> FanOut:
        table = _name(path[-1])
        culprits = list(dict.fromkeys(map(_name, self._culprits(path)))) or ["a join"]
        through = " and ".join(culprits)
        note = (
            f"{self.aggregate.label} counts {rows:,} {table} {'row' if rows == 1 else 'rows'} "
            f"{counted:,} times, through {through}."
        )
        fix = (
            f"Reduce {through} to one row for each {table} row before joining: aggregate it, "
            "complete the join's condition, or use EXISTS if it only filters."
        )
        size = {"table": table, "rows": rows, "counted": counted, "through": culprits}
        return FanOut("multiplied", note, self.probes, size, fix)

    def _culprits(self, path: Path) -> list[Source]:
        """The first sources, going out from the measured row, that it does not pin down."""
        found = []
        for depth, source in enumerate(path):
            if isinstance(source.owner, Block):
                groups = () if depth else self.aggregate.groups
                fixed = self.inquiry.prover.fix(source.owner, source, groups)
                loose = [other for other in source.owner.joined if other not in fixed.rows]
                near = self.inquiry.prover.fix(source.owner, source).columns
                found += [other for other in loose if near[other]] or loose
        return found


def _name(source: Source) -> str:
    """What to call a source: its table, if it is no more than a view of one."""
    while (
        isinstance(inner := source.relation, Block)
        and not inner.collapses
        and len(inner.joined) == 1
    ):
        source = inner.joined[0]
    return source.label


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
