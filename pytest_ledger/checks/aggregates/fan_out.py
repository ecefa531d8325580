"""Whether a join makes an aggregate read a row twice: proved from keys, or else measured."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.checks.aggregates import meant_repeats as repeats
from pytest_ledger.checks.aggregates.culprits import culprits_of, joins_to, name_of, views_to
from pytest_ledger.checks.aggregates.reads import RowReads
from pytest_ledger.checks.aggregates.stored_keys import MeasuringProver, lookups
from pytest_ledger.evidence.aggregates import Repeats
from pytest_ledger.evidence.proof import Size
from pytest_ledger.probes.context import Context, why_unread
from pytest_ledger.probes.periods import is_spine
from pytest_ledger.sql.aggregates import Aggregate, aggregates_in, makes_new_rows
from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.grain import Repeated, measured_rows
from pytest_ledger.sql.lineage import Path, inline, leaves, origin_of
from pytest_ledger.sql.relations import (
    Block,
    Source,
    source_of,
    told_apart,
    under,
)
from pytest_ledger.sql.tables import Table
from pytest_ledger.text import how_many

_NO_KEY = "In today's data no join repeats a row that {} reads, though no key prevents it."
_NO_ROWS = "no row reaches it today, and without the filter {}"
_BY_CHANCE = "it counts a many-to-many join, and only chance keeps {} rows apart in each group"
_PRICE_OR_BUDGET = "If so, put that table first. If not, declare the column `additive` in a model."
_LONG_LABEL = 70  # the report marks it in the statement anyway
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


class _Measure(RowReads):
    def arm(self, measured: list[Path]) -> FanOut:
        """The aggregate is multiplied only if every one of the relations it measures repeats."""
        label = self.aggregate.label
        paths = measured or list(leaves(self.block))
        if not paths or any(map(self._is_proved, paths)):
            return FanOut("not_multiplied", f"No join can repeat a row that {label} reads.")
        owners = dict.fromkeys(source.owner for path in paths for source in path)
        if not measured and any(isinstance(o, Block) and repeats.counts_pairs(o) for o in owners):
            return FanOut("not_multiplied", f"{label} counts pairs of rows.")
        if (prover := lookups(self.context)) and any(
            prover.counted_once(self.block, (), path) for path in paths
        ):
            return FanOut("not_multiplied", _NO_KEY.format(label))
        if prover and measured and len(list(aggregates_in(self.block))) > 1:
            answer = self.times_joined(paths[0])
            if answer.counts and 0 < answer.counts[0] == answer.counts[1]:
                self.probes.append(self.context.keep(self.stem, answer))
                return self._outcome("not_multiplied", _NO_KEY.format(label))
        sizes = []
        for path in paths:
            answer = self.times_read(path)
            if answer.counts is None:
                continue
            reads = _Reads(*answer.counts)
            if reads.repeat:
                sizes.append((reads, path))
            elif reads.rows:
                if not measured and self._spans_a_chasm(path):
                    return self._outcome("undetermined", _BY_CHANCE.format(name_of(path[-1])))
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
        return once or prover.counted_once(self.block, self.groups_of(path), path)

    def _without_rows(self, paths: list[Path]) -> FanOut:
        """A measurement over no rows confirms nothing, so look at what the joins give."""
        why = "there is none either"
        for path in paths:
            answer = self.times_read(path, filtered=False)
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
        if measured and isinstance(aggregate.call, exp.Count) and self._is_a_group_each(path):
            return self.arm([])  # counted once it would always be 1, so it counts joined rows
        if aggregate.is_typical_value and self.repeats_evenly(path):
            note = f"A join repeats every row that {label} reads equally often, so it is unmoved."
            return self._outcome("not_multiplied", note)
        for weight in repeats.weights(aggregate):
            shared = (each for each in measured if not weight.part or each != weight.part.path)
            if any(self.shares_add_up(each, weight) for each in shared):
                note = f"A join repeats the rows that {label} reads, and it shares each one out."
                return self._outcome("not_multiplied", note)
        culprits = culprits_of(self, path)
        meant = self._why_meant(measured, path, culprits, per_event=reads.once > reads.rows)
        status = "noted"
        if not meant and isinstance(aggregate.call, exp.Sum):
            # No measurement tells a price from a budget, so this is never accused.
            meant = self._why_meant(measured, path, culprits, per_event=True)
            if meant and not repeats.is_called_a_price(aggregate):
                status, meant = "undetermined", f"{meant} {_PRICE_OR_BUDGET}"
        if failure := self.context.unanswered(self.probes):
            return self._outcome("undetermined", failure)
        table, *others = told_apart({each: name_of(each) for each in (path[-1], *culprits)})
        explodes = any(isinstance(each.owner, Block) and each.owner.explodes for each in path)
        names = list(dict.fromkeys(others)) or ["UNNEST" if explodes else "a join"]
        through, via = " and ".join(names), views_to(path, culprits)
        made = f" in {via[-1]}" if via and via[-1] != self.block.view else ""
        brief = label if len(label) <= _LONG_LABEL else f"{label.partition('(')[0]}(...)"
        note = f"{brief} counts {how_many(reads.rows, f'{table} row')} {reads.times:,} times"
        cause = f"the join to {through}" if others else through
        note += f", because {cause}{made} repeats them."
        if reads.once > reads.rows:
            note += f" Counting each row once in each of its groups would make {reads.once:,}."
        found = self._outcome(*((status, f"{note} {meant}") if meant else ("multiplied", note)))
        found.repeats = Repeats(
            table=table,
            rows=reads.rows,
            counted=reads.times,
            once=reads.once,
            through=names,
            via=via,
        )
        found.repeats.repeated_at = self.context.proof(joins_to(self, culprits, path)).spans
        groups = aggregate.groups if aggregate.windowed else self.block.group_keys
        across = not all(key in self.groups_of(path) for key in groups)
        exact, spread = len(measured) < 2 and not across, across or reads.once > reads.rows
        found.repeated = Repeated(aggregate, [measured or [path]], exact, not measured, spread)
        found.fix = (
            f"Reduce {through} to one row for each {table} row before joining: aggregate it, "
            "complete the join's condition, or use EXISTS if it only filters."
        )
        return found

    def _is_a_group_each(self, path: Path) -> bool:
        """Whether the rows are grouped by columns of their own that are unique today."""
        keys = (inline(key, makes_new_rows)[0] for key in self.aggregate.groups)
        names = [end.name for end in map(origin_of, keys) if end and end.path == path]
        return bool(names) and MeasuringProver(self.context).unique(path[-1].relation, names)

    def _why_meant(
        self, measured: list[Path], path: Path, culprits: list[Source], *, per_event: bool
    ) -> str | None:
        """Why reading a row once for each partner is as likely meant as not, if it is."""
        aggregate = self.aggregate
        if culprits and all(is_spine(self.context, each) for each in culprits):
            is_capacity = repeats.is_capacity(path, culprits, Editor(self.context.statement))
            by_design = not measured or is_capacity or repeats.divides_by_days(aggregate)
            is_rate = repeats.may_be_a_rate(aggregate, path, culprits)
            if by_design or (is_rate and not self.grows(path)):
                return "That is right if each is meant to count once for every step of the series."
        if not measured:
            return None
        first = next(leaves(self.block))  # the table after FROM says what a row is
        events = repeats.bare_events(aggregate, culprits, self.context) if per_event else None
        uses = events or first
        if aggregate.is_typical_value and first not in measured:
            uses, why = first, f"That is right for an average over {name_of(first[-1])} rows."
        elif events and repeats.counts_events(aggregate, path):
            why = f"That is right if it is meant to count {name_of(events[-1])} rows."
        elif uses not in measured and repeats.may_be_a_price(aggregate, uses, path, self.context):
            why = f"That is right if it is due once for each {name_of(uses[-1])} row."
        else:
            return None
        counts = self.times_read(uses).counts
        return why if counts and 0 < counts[0] == counts[-1] else None
