"""Whether a join makes an aggregate read a row twice: proved from keys, or else measured."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from pytest_ledger.checks.aggregates import meant_repeats as repeats
from pytest_ledger.evidence.aggregates import Repeats
from pytest_ledger.plural import how_many
from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context, why_unread
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.grain import measured_rows
from pytest_ledger.sql.joins import is_spine, islands, joins_in
from pytest_ledger.sql.lineage import Path, leaves
from pytest_ledger.sql.relations import (
    Block,
    Source,
    source_of,
    sources_in,
    told_apart,
    under,
)
from pytest_ledger.sql.syntax import number
from pytest_ledger.sql.tables import Table

_NO_KEY = "In today's data no join repeats a row that {} reads, though no key prevents it."
_BY_CHANCE = "it counts a many-to-many join, and only chance keeps {} rows apart in each group"
_SEVERITY = ("not_multiplied", "undetermined", "multiplied")


@dataclass
class FanOut:
    status: str
    note: str
    probes: list[str] = field(default_factory=list)
    size: Repeats | None = None
    fix: str | None = None


def measure_fan_out(context: Context, aggregate: Aggregate, stem: str) -> FanOut:
    if aggregate.invariant:
        return FanOut("not_multiplied", f"Repeated rows cannot move {aggregate.label}.")
    if aggregate.over_groups:
        return FanOut("not_multiplied", f"{aggregate.label} reads each group once.")
    if pivot := aggregate.call.find_ancestor(exp.Pivot):
        return _of_pivot(aggregate, pivot)
    try:
        arms = measured_rows(aggregate, context.prover)
        signed = repeats.takes_sides(aggregate)
        outcomes = [_Measure(context, aggregate, stem, signed).arm(paths) for paths in arms]
    except Exception as error:
        return FanOut("undetermined", why_unread(error))
    return max(outcomes, key=lambda each: (_SEVERITY.index(each.status), bool(each.probes)))


def _of_pivot(aggregate: Aggregate, pivot: exp.Pivot) -> FanOut:
    source = source_of(pivot.parent) if pivot.parent else None
    blocks = [each for each in under(source.relation) if isinstance(each, Block)] if source else []
    if source and not any(len(block.joined) > 1 or block.explodes for block in blocks):
        return FanOut("not_multiplied", f"{aggregate.label} pivots rows that no join has touched.")
    return FanOut("undetermined", "the joined rows under a pivot are not followed")


class _Measure:
    def __init__(self, context: Context, aggregate: Aggregate, stem: str, signed: bool) -> None:
        self.context, self.aggregate, self.stem, self.signed = context, aggregate, stem, signed
        self.block = aggregate.block
        self.probes: list[str] = []

    def arm(self, measured: list[Path]) -> FanOut:
        """The aggregate is multiplied only if every one of the relations it measures repeats."""
        label = self.aggregate.label
        paths = measured or list(leaves(self.block))
        if not paths or any(map(self._is_proved, paths)):
            return FanOut("not_multiplied", f"No join can repeat a row that {label} reads.")
        owners = dict.fromkeys(source.owner for path in paths for source in path)
        if not measured and any(isinstance(o, Block) and repeats.counts_pairs(o) for o in owners):
            return FanOut("not_multiplied", f"{label} counts pairs of rows.")
        sizes = []
        for path in paths:
            answer = self._times_read(path)
            if answer.counts is None:
                continue
            if answer.counts[0] < answer.counts[1]:
                sizes.append((answer.counts[0], answer.counts[1], path))
            elif answer.counts[0]:
                if not measured and self._spans_a_chasm(path):
                    return self._outcome("undetermined", _BY_CHANCE.format(_name(path[-1])))
                return self._outcome("not_multiplied", _NO_KEY.format(label))
            elif measured or not any(source.optional for source in path):
                return self._without_rows(paths)
        if failure := self.context.unanswered(self.probes):
            return self._outcome("undetermined", failure)
        if not sizes:
            return self._without_rows(paths)
        nearest_grain = max(sizes, key=lambda size: (not is_spine(size[2][-1]), size[0]))
        return self._repeated(measured, *nearest_grain)

    def _outcome(self, status: str, note: str) -> FanOut:
        return FanOut(status, note, self.probes)

    def _spans_a_chasm(self, path: Path) -> bool:
        return isinstance(path[-1].relation, Table) and not self.context.chasms.isdisjoint(path)

    def _is_proved(self, path: Path) -> bool:
        prover = self.context.prover
        once = prover.counted_once(self.block, (), path)
        return once or prover.counted_once(self.block, self._groups(path), path)

    def _groups(self, path: Path) -> list[exp.Expr]:
        context = self.context
        if context.expectations.counted_once(self.block, (), path):
            return []  # each row is meant to count once, so no grouping excuses a repeat
        groups = repeats.groups_to_measure(self.aggregate, path, context.statement, context.halved)
        if self.aggregate.value and self.signed:
            negative = trees.compare(exp.LT, self.aggregate.value.copy(), 0)
            return [*groups, trees.when(negative, trees.integer(1))]
        return groups

    def _without_rows(self, paths: list[Path]) -> FanOut:
        """Where it is only by today's date that no row arrives, look at what the joins give."""
        if not repeats.has_moving_filter(self.context.statement):
            note = f"No row reaches {self.aggregate.label} today, though no key prevents a repeat."
            return self._outcome("not_multiplied", note)
        for path in paths:
            counts = self._times_read(path, filtered=False).counts
            if counts and 0 < counts[0] == counts[1]:
                return self._outcome("not_multiplied", _NO_KEY.format(self.aggregate.label))
        return self._outcome(
            "undetermined", "no row reaches it today, and no key rules a repeat out"
        )

    def _repeated(self, measured: list[Path], rows: int, counted: int, path: Path) -> FanOut:
        aggregate, label = self.aggregate, self.aggregate.label
        if aggregate.is_typical_value and self._repeats_evenly(path):
            note = f"A join repeats every row that {label} reads equally often, so it is unmoved."
            return self._outcome("not_multiplied", note)
        for weight in repeats.weights(aggregate):
            shared = (each for each in measured if not weight.part or each != weight.part.path)
            if any(self._shares_add_up(each, weight) for each in shared):
                note = f"A join repeats the rows that {label} reads, and it shares each one out."
                return self._outcome("not_multiplied", note)
        if failure := self.context.unanswered(self.probes):
            return self._outcome("undetermined", failure)
        culprits = self._culprits(path)
        table, *others = told_apart({each: _name(each) for each in (path[-1], *culprits)})
        names = list(dict.fromkeys(others)) or ["a join"]
        through = " and ".join(names)
        size = f"counts {how_many(rows, f'{table} row')} {counted:,} times"
        if repeats.may_mean_each_use(aggregate, measured, culprits):
            return self._outcome(
                "undetermined", f"it {size}, through {through}, which may be meant"
            )
        via = _views_to(path, culprits)
        made = f" in {via[-1]}" if via and via[-1] != self.block.view else ""
        found = self._outcome("multiplied", f"{label} {size}, through {through}{made}.")
        found.size = Repeats(table=table, rows=rows, counted=counted, through=names, via=via)
        found.size.repeated_at = self.context.proof(self._joins_to(culprits, path)).spans
        found.fix = (
            f"Reduce {through} to one row for each {table} row before joining: aggregate it, "
            "complete the join's condition, or use EXISTS if it only filters."
        )
        return found

    def _each_row(
        self, path: Path, weight: repeats.Weight | None = None, *, filtered: bool = True
    ) -> tuple[Rows, exp.Select, list[str]]:
        """One line for each row of each group, with the times `n` it is read, or their weight."""
        rows = Rows.joined(self.context, self.block, None if filtered else _ties_only(self.block))
        keys = group_columns(rows, self._groups(path))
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
        each = trees.select(trees.same(keys) | {"n": times}, read, group=[*keys, *identity])
        return rows, each, list(keys)

    def _times_read(self, path: Path, *, filtered: bool = True) -> Answer:
        rows, each, _ = self._each_row(path, filtered=filtered)
        counts = {"distinct_rows": trees.count(), "times_counted": trees.total(trees.name("n"))}
        return self.context.ask(self.stem, rows.finish(trees.select(counts, each)), self.probes)

    def _shares_add_up(self, path: Path, weight: repeats.Weight) -> bool:
        """Whether no row is given away more than once over."""
        rows, each, _ = self._each_row(path, weight)
        constants = map(number, self.aggregate.values[0].find_all(exp.Literal))
        in_percent = not weight.whole and {100, 0.01} & set(constants)
        whole = exp.Literal.number(100.1 if in_percent else 1.001)
        over = trees.count_if(trees.compare(exp.GT, trees.name("n"), whole))
        probe = rows.finish(trees.select({"overshared_rows": over}, each))
        return self.context.ask(f"{self.stem}.shares", probe, self.probes).counts == (0,)

    def _repeats_evenly(self, path: Path) -> bool:
        rows, each, keys = self._each_row(path)
        spread = trees.select({"ways": trees.count_distinct(trees.name("n"))}, each, group=keys)
        uneven = trees.count_if(trees.compare(exp.GT, trees.name("ways"), 1))
        probe = rows.finish(trees.select({"uneven_groups": uneven}, spread))
        return self.context.ask(f"{self.stem}.evenness", probe, self.probes).counts == (0,)

    def _culprits(self, path: Path) -> list[Source]:
        """The first sources, going out from the measured row, that it does not pin down."""
        found, prover = [], self.context.prover
        for depth, source in enumerate(path):
            if isinstance(block := source.owner, Block):
                fixed = prover.fix(block, source, () if depth else self._groups(path))
                loose = [other for other in block.joined if other not in fixed.rows]
                near = prover.fix(block, source).columns
                untied = [island[0] for island in islands(block) if source not in island]
                found += [s for s in loose if s in untied] or [s for s in loose if near[s]] or loose
        return found

    def _joins_to(self, culprits: list[Source], path: Path) -> Iterator[exp.Expr]:
        """Where the joins that bring the culprits in are written."""
        for source in path:
            if isinstance(block := source.owner, Block):
                pinned = self.context.prover.fix(block, source).rows
                for culprit in (each for each in culprits if each.owner is block):
                    own = [j for j in joins_in(block) if culprit in (j.left, j.right)]
                    own = [join for join in own if not join.only_filters]
                    near = [join for join in own if join.left in pinned or join.right in pinned]
                    for join in near or own:
                        yield from join.written_as(self.context.statement.text)
                    if not own:
                        yield culprit.node


def _views_to(path: Path, culprits: list[Source]) -> list[str]:
    """The views that the rows come through, as far as the one whose join repeats them."""
    blocks = [source.owner for source in path if isinstance(source.owner, Block)]
    last = max((n for n, b in enumerate(blocks) if any(c.owner is b for c in culprits)), default=-1)
    return list(dict.fromkeys(block.view for block in blocks[: last + 1] if block.view))


def _ties_only(block: Block) -> list[exp.Expr]:
    """The conditions of WHERE that join, rather than filter."""
    return [condition for condition in block.where if len(sources_in(condition, block)) > 1]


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
