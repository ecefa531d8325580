"""Whether a join makes an aggregate read a row twice: proved from keys, or else measured."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.checks.aggregates import meant_repeats as repeats
from pytest_ledger.checks.aggregates.stored_keys import MeasuringProver
from pytest_ledger.evidence.aggregates import Repeats
from pytest_ledger.evidence.proof import Size
from pytest_ledger.plural import how_many
from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context, why_unread
from pytest_ledger.probes.periods import is_spine
from pytest_ledger.probes.rows import Rows
from pytest_ledger.probes.variety import varying
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.grain import Repeated, measured_rows
from pytest_ledger.sql.joins import islands, joins_in
from pytest_ledger.sql.lineage import Path, inline, leaves
from pytest_ledger.sql.relations import (
    Block,
    BoundQuery,
    Source,
    source_of,
    sources_in,
    told_apart,
    under,
)
from pytest_ledger.sql.syntax import number, operands
from pytest_ledger.sql.tables import Table

_NO_KEY = "In today's data no join repeats a row that {} reads, though no key prevents it."
_NO_ROWS = "no row reaches it today, and without the filter {}"
_BY_CHANCE = "it counts a many-to-many join, and only chance keeps {} rows apart in each group"
_SEVERITY = ("not_multiplied", "noted", "no_rows", "undetermined", "multiplied")


@dataclass
class FanOut:
    status: str
    note: str
    probes: list[str] = field(default_factory=list)
    repeats: Repeats | None = None
    repeated: Repeated | None = None
    size: Size | None = None
    fix: str | None = None


class _Reads(NamedTuple):
    rows: int
    once: int  # the reads that it takes to have each row once in each of its groups
    times: int

    @property
    def repeat(self) -> bool:
        return self.once < self.times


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
    worst = max(outcomes, key=lambda each: (_SEVERITY.index(each.status), bool(each.probes)))
    if worst.repeated:
        worst.repeated.arms = [arm for o in outcomes if o.repeated for arm in o.repeated.arms]
    return worst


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
            reads = _Reads(*answer.counts)
            if reads.repeat:
                sizes.append((reads, path))
            elif reads.rows:
                if not measured and self._spans_a_chasm(path):
                    return self._outcome("undetermined", _BY_CHANCE.format(_name(path[-1])))
                return self._outcome("not_multiplied", _NO_KEY.format(label))
            elif measured or not any(source.optional for source in path):
                return self._without_rows(paths)
        if failure := self.context.unanswered(self.probes):
            return self._outcome("undetermined", failure)
        if not sizes:
            return self._without_rows(paths)
        sizes.sort(key=lambda size: -size[0].once)
        kept = (
            size for size in sizes if len(sizes) == 1 or not is_spine(self.context, size[1][-1])
        )
        nearest_grain = next(kept, sizes[0])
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
        groups = repeats.groups_to_measure(context, self.aggregate, path)
        if self.aggregate.value and self.signed:
            negative = trees.compare(exp.LT, self.aggregate.value.copy(), 0)
            return [*groups, trees.when(negative, trees.integer(1))]
        return groups

    def _without_rows(self, paths: list[Path]) -> FanOut:
        """A measurement over no rows confirms nothing, so look at what the joins give."""
        why = "there is none either"
        for path in paths:
            answer = self._times_read(path, filtered=False)
            if answer.counts is None:
                return self._outcome("undetermined", answer.why_not)
            reads = _Reads(*answer.counts)
            if reads.repeat:
                why = "a join repeats rows"
            elif reads.rows:
                return self._outcome("not_multiplied", _NO_KEY.format(self.aggregate.label))
        prover = MeasuringProver(self.context)
        if any(prover.counted_once(self.block, (), path) for path in paths):
            return self._outcome("not_multiplied", _NO_KEY.format(self.aggregate.label))
        return self._outcome("no_rows", _NO_ROWS.format(why))

    def _repeated(self, measured: list[Path], reads: _Reads, path: Path) -> FanOut:
        aggregate, label = self.aggregate, self.aggregate.label
        if aggregate.is_typical_value and self._repeats_evenly(path):
            note = f"A join repeats every row that {label} reads equally often, so it is unmoved."
            return self._outcome("not_multiplied", note)
        for weight in repeats.weights(aggregate):
            shared = (each for each in measured if not weight.part or each != weight.part.path)
            if any(self._shares_add_up(each, weight) for each in shared):
                note = f"A join repeats the rows that {label} reads, and it shares each one out."
                return self._outcome("not_multiplied", note)
        culprits = self._culprits(path)
        meant = self._why_meant(measured, path, culprits)
        if failure := self.context.unanswered(self.probes):
            return self._outcome("undetermined", failure)
        table, *others = told_apart({each: _name(each) for each in (path[-1], *culprits)})
        explodes = any(isinstance(each.owner, Block) and each.owner.explodes for each in path)
        names = list(dict.fromkeys(others)) or ["UNNEST" if explodes else "a join"]
        through, via = " and ".join(names), _views_to(path, culprits)
        made = f" in {via[-1]}" if via and via[-1] != self.block.view else ""
        note = f"{label} counts {how_many(reads.rows, f'{table} row')} {reads.times:,} times"
        cause = f"the join to {through}" if others else through
        note += f", because {cause}{made} repeats them."
        if reads.once > reads.rows:
            note += f" Once in each of their groups would be {reads.once:,} times."
        found = self._outcome(*(("noted", f"{note} {meant}") if meant else ("multiplied", note)))
        found.repeats = Repeats(
            table=table,
            rows=reads.rows,
            counted=reads.times,
            once=reads.once,
            through=names,
            via=via,
        )
        found.repeats.repeated_at = self.context.proof(self._joins_to(culprits, path)).spans
        groups = aggregate.groups if aggregate.windowed else self.block.group_keys
        across = not all(key in self._groups(path) for key in groups)
        exact, spread = len(measured) < 2 and not across, across or reads.once > reads.rows
        found.repeated = Repeated(aggregate, [measured or [path]], exact, not measured, spread)
        found.fix = (
            f"Reduce {through} to one row for each {table} row before joining: aggregate it, "
            "complete the join's condition, or use EXISTS if it only filters."
        )
        return found

    def _why_meant(self, measured: list[Path], path: Path, culprits: list[Source]) -> str | None:
        """Why reading a row once for each partner is as likely meant as not, if it is."""
        aggregate = self.aggregate
        if culprits and all(is_spine(self.context, each) for each in culprits):
            is_capacity = repeats.is_capacity(path, culprits, Editor(self.context.statement))
            by_design = not measured or is_capacity or repeats.divides_by_days(aggregate)
            is_rate = repeats.may_be_a_rate(aggregate, path, culprits)
            if by_design or (is_rate and not self._grows(path)):
                return "That is right if each is meant to count once for every step of the series."
        first = next(leaves(self.block))
        if not measured or first in measured:
            return None
        if aggregate.is_typical_value:
            why = f"That is right for an average over {_name(first[-1])} rows."
        elif repeats.may_be_a_price(aggregate, first, path, self.context):
            why = f"That is right if it is due once for each {_name(first[-1])} row."
        else:
            return None
        counts = self._times_read(first).counts  # the table after FROM says what a row is
        return why if counts and 0 < counts[0] == counts[-1] else None

    def _grows(self, path: Path) -> bool:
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
        return self.context.ask(f"{self.stem}.growth", rows.finish(probe), self.probes).counts != (
            0,
        )

    def _each_row(
        self, path: Path, weight: repeats.Weight | None = None, *, filtered: bool = True
    ) -> tuple[Rows, exp.Select, list[str], list[str]]:
        """One line for each row of each group, with the times `n` it is read, or their weight."""
        rows = Rows.joined(self.context, self.block)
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
        each = trees.select(trees.same(keys | identity) | {"n": times}, read, group=keys | identity)
        return rows, each, list(keys), list(identity)

    def _times_read(self, path: Path, *, filtered: bool = True) -> Answer:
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

    def _shares_add_up(self, path: Path, weight: repeats.Weight) -> bool:
        """Whether no row is given away more than once over, and the shares are real ones."""
        rows, each, *_ = self._each_row(path, weight)
        constants = map(number, self.aggregate.values[0].find_all(exp.Literal))
        whole = 100 if not weight.whole and {100, 0.01} & set(constants) else 1
        over, full = (
            trees.count_if(
                trees.compare(exp.GT, trees.name("n"), exp.Literal.number(whole * factor))
            )
            for factor in (1.001, 0.989)
        )
        probe = rows.finish(trees.select({"overshared_rows": over, "whole_rows": full}, each))
        counts = self.context.ask(f"{self.stem}.shares", probe, self.probes).counts
        # Any small rate adds up to less than one, so a bare factor must come to one somewhere.
        return counts is not None and not counts[0] and bool(weight.whole or counts[1])

    def _repeats_evenly(self, path: Path) -> bool:
        rows, each, keys, _ = self._each_row(path)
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
        return self._measured_culprits(path, found)

    def _measured_culprits(self, path: Path, suspects: list[Source]) -> list[Source]:
        """Behind a view lie many joins that no key vouches for, and most of them repeat nothing."""
        owners = [source.owner for source in path]
        is_plain = not any(owner.collapses for owner in owners[1:])  # carrying would regroup it
        if len(suspects) < 2 or not is_plain or any(each.needs for each in suspects):
            return suspects
        if not any(isinstance(owner, Block) and owner.view for owner in owners):
            return suspects
        rows, probes = Rows.joined(self.context, self.block), list[str]()
        found = varying(
            rows,
            rows.identity(path),
            [(*path[: owners.index(each.owner)], each) for each in suspects],
            lambda probe: self.context.ask(f"{self.stem}.joins", probe, probes).counts or (),
            within=[*self._groups(path), *rows.per_outer_row],
        )
        self.probes += probes if found else []
        return [each[-1] for each in found] or suspects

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
