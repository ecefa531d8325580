"""Whether an aggregate is the wrong one for its column or its rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec import structs
from sqlglot import exp

from pytest_ledger.checks.aggregates.counted_once import counted_once
from pytest_ledger.checks.aggregates.reads import contributes, group_columns
from pytest_ledger.checks.aggregates.suitability import (
    Balance,
    balances,
    counts_zeros,
    may_merge_rows,
    misused_column,
)
from pytest_ledger.checks.what_if import what_if
from pytest_ledger.evidence.proof import Size
from pytest_ledger.probes import trees
from pytest_ledger.probes.context import Context, or_unresolved
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.grain import Repeated, measured_rows
from pytest_ledger.sql.lineage import Path, leaves, name_above, seen_from
from pytest_ledger.sql.relations import Block, UnreadableError, source_of
from pytest_ledger.sql.syntax import branches, conjuncts, is_constant, number, undress
from pytest_ledger.sql.tables import Table
from pytest_ledger.sql.views import rewritten
from pytest_ledger.text import Edit


@dataclass
class Misuse:
    """A `risk` that the data or the model proves, or why that could not be checked."""

    risk: str | None = None
    reason: str | None = None
    fix: str | None = None
    unchecked: str | None = None
    declared: str | None = None
    mends: list[list[Edit]] = field(default_factory=list)
    mended: str | None = None
    size: Size | None = None
    probes: list[str] = field(default_factory=list)


def find_misuse(context: Context, aggregate: Aggregate, stem: str) -> Misuse:
    check = _Check(context, aggregate, stem)
    found = or_unresolved(
        lambda: next(check.findings(), Misuse()), lambda why: Misuse(unchecked=why)
    )
    found.probes = check.probes
    return found


class _Check:
    def __init__(self, context: Context, aggregate: Aggregate, stem: str) -> None:
        self.context, self.aggregate, self.stem = context, aggregate, stem
        self.block = aggregate.block
        self.edit = Editor(context.statement)
        self.probes: list[str] = []

    def findings(self) -> Iterator[Misuse]:
        context, aggregate = self.context, self.aggregate
        if column := misused_column(aggregate, context.metrics, context.statement):
            what = (
                "an identifier or a label"
                if column.aggregation == "dimension"
                else "a rate or a price"
            )
            reason = (
                f"the model declares {column} {column.aggregation}: it is {what}, not an amount"
            )
            fix = (
                "Count it instead."
                if column.aggregation == "dimension"
                else "Average it, or weight it by a quantity."
            )
            entry = f"{column.spelling}: {{aggregation: {column.aggregation}}}"
            declared = f"{column.table.name}:\n  columns:\n    {entry}"
            size = None
            if column.aggregation == "averageable":  # one of two readings, so it is no mend
                size = self._size(self._averaged, "as an average")
            yield Misuse("bad_aggregation", reason, fix, declared=declared, size=size)
        for balance in balances(aggregate, context.metrics, context.statement):
            yield from self._across_snapshots(balance)
        if may_merge_rows(aggregate) and not aggregate.over_groups:
            for paths in filter(None, measured_rows(aggregate, context.prover)):
                yield from self._merges(paths)
        if counts_zeros(aggregate):
            yield from self._counted_zeros()
        if self._counts_rows_by_group():
            for kept, optional in self._outer_joins():
                yield from self._counts_unmatched(kept, optional)

    def _counts(self, suffix: str, probe: exp.Select) -> tuple[int, ...]:
        answer = self.context.ask(f"{self.stem}.{suffix}", probe, self.probes)
        if answer.counts is None:
            raise UnreadableError(answer.why_not)
        return answer.counts

    def _across_snapshots(self, balance: Balance) -> Iterator[Misuse]:
        rows, source = Rows.joined(self.context, self.block), balance.path[-1]
        if isinstance(source.relation, Block):
            snapshot = rows.carry(
                (*balance.path, source.relation.joined[0]), balance.snapshot.copy()
            )
        else:
            snapshot = rows.carry(balance.path, seen_from(source, balance.snapshot))
        keys = group_columns(rows, self.aggregate.groups)
        if balance.chosen:  # each holder's latest balance may be of a different day
            holder = (rows.carry(balance.path, source.column(f.name)) for f in balance.holder)
            keys |= trees.numbered("holder", holder)
        read = rows.selecting({**keys, "snapshot": snapshot}, contributes(self.aggregate))
        each = trees.select({"n": trees.count_distinct(trees.name("snapshot"))}, read, group=keys)
        most = trees.select({"most_snapshots": exp.Max(this=trees.name("n"))}, each)
        (snapshots,) = self._counts("snapshots", rows.finish(most))
        if snapshots > 1:
            reason = (
                f"it adds {balance.measure} across {snapshots:,} values of {balance.over}, "
                "and the model says that it does not add up over them"
            )
            fix = f"Keep one {balance.over.spelling} in each group, such as the latest."
            yield Misuse("semi_additive", reason, fix)

    def _merges(self, paths: list[Path]) -> Iterator[Misuse]:
        aggregate = self.aggregate
        assert aggregate.value is not None
        rows = Rows.joined(self.context, self.block)
        keys = group_columns(rows, aggregate.groups) | {"amount": aggregate.value.copy()}
        identity = trees.numbered(
            "id", (column for path in paths for column in rows.identity(path))
        )
        wanted = contributes(aggregate)
        if isinstance(aggregate.call, exp.Sum):
            wanted.append(trees.compare(exp.NEQ, aggregate.value.copy(), 0))
        read = rows.selecting(keys | identity, wanted)
        read.set("distinct", exp.Distinct())
        each = trees.select({"n": trees.count()}, read, group=keys)
        counts = {"distinct_rows": trees.total(trees.name("n")), "distinct_values": trees.count()}
        measured, values = self._counts("distinct", rows.finish(trees.select(counts, each)))
        if values < measured:
            reason = (
                f"DISTINCT takes different rows with the same amount for one, so {measured:,} "
                f"rows count as {values:,}"
            )
            fix = "Drop DISTINCT. If a join repeats rows, aggregate before it or use EXISTS."
            mends = self._mends(self._without_distinct)
            # Dropping DISTINCT alone would show the repeats that it was hiding.
            repeated = [Repeated(aggregate, [paths], exact=True, counts_joined_rows=False)]
            size = self._size(lambda: counted_once(self.context, repeated), "with each row once")
            yield Misuse("distinct_measure", reason, fix, mends=mends, size=size)

    def _without_distinct(self, each: Aggregate) -> Edit:
        assert each.value is not None
        argument = each.value.find_ancestor(exp.Distinct) or each.value
        return self.edit.rewrite(each.call, f"{each.call.key}(_1)", argument.expressions[0])

    def _averaged(self) -> str:
        calls = (each.call for each in self.aggregate.occurrences)
        edits = {self.edit.rewrite(call, "AVG(_1)", call.this) for call in calls}
        return rewritten(self.context.statement, edits)

    def _size(self, other: Callable[[], str], mended: str) -> Size | None:
        size = or_unresolved(lambda: what_if(self.context, other()), lambda why: None)
        return size and structs.replace(size, mended=mended)

    def _mends(self, mend: Callable[[Aggregate], Edit]) -> list[list[Edit]]:
        """One edit wherever the aggregate is written."""
        edits = or_unresolved(lambda: set(map(mend, self.aggregate.occurrences)), lambda why: set())
        return [sorted(edits)] if edits else []

    def _counted_zeros(self) -> Iterator[Misuse]:
        assert self.aggregate.value is not None
        rows = Rows.joined(self.context, self.block)
        zero = [trees.compare(exp.EQ, self.aggregate.value.copy(), 0), *contributes(self.aggregate)]
        (zeros,) = self._counts(
            "zeros", rows.finish(rows.selecting({"zeros": trees.count()}, zero))
        )
        if zeros:
            reason = f"COUNT counts a 0 too, so it includes the {zeros:,} rows that fail the test"
            fix, mends = "Use SUM, or drop the ELSE 0.", self._mends(self._without_zeros)
            yield Misuse("counts_zeros", reason, fix, mends=mends, mended="without the zeros")

    def _without_zeros(self, each: Aggregate) -> Edit:
        value = each.value
        assert value is not None
        default = value.args.get("default") if isinstance(value, exp.Case) else None
        if (
            default
            and [number(choice) for choice in branches(value)].count(0) == 1
            and number(default) == 0
        ):
            start = self.edit.span(value.args["ifs"][-1].args["true"])[1]
            return Edit(start, self.edit.span(default)[1], "")
        return self.edit.rewrite(each.call, "COUNT(NULLIF(_1, 0))", value)

    def _counts_rows_by_group(self) -> bool:
        """Whether it is an output column that gives each group's number of joined rows."""
        aggregate, value = self.aggregate, self.aggregate.value
        if aggregate.windowed or aggregate.distinct or aggregate.filter or not aggregate.groups:
            return False
        if isinstance(aggregate.call, exp.Count):
            plain = value is None or is_constant(value) or value in aggregate.groups
        else:
            plain = isinstance(aggregate.call, exp.Sum) and value is not None and value.is_number
        return plain and any(undress(o) == aggregate.node for o in self.block.outputs.values())

    def _outer_joins(self) -> Iterator[tuple[list[Path], Path]]:
        """The rows that outer joins keep, with each source that may have many or none for one."""
        paths = list(leaves(self.block))
        kept = [path for path in paths if not any(source.optional for source in path)]
        optional = (p[: n + 1] for p in paths for n, source in enumerate(p) if source.optional)
        for path in dict.fromkeys(optional) if kept else ():
            block = path[-1].owner
            assert isinstance(block, Block)
            others = (source for source in block.joined if not source.optional)
            looked_up = (path[-1] in self.context.prover.fix(block, s).rows for s in others)
            if not path[-1].needs and not any(looked_up):
                yield kept, path

    def _counts_unmatched(self, kept: list[Path], optional: Path) -> Iterator[Misuse]:
        rows = Rows.returned(self.context, self.block, limited=True)
        kept_rows = [column for path in kept for column in rows.identity(path)]
        partner = rows.identity(optional)[0]
        one_row = [trees.compare(exp.EQ, trees.count_distinct(column), 1) for column in kept_rows]
        groups = rows.selecting(
            {
                "_partners": trees.count(partner),
                "_joined": trees.count(),
                "_one_row": trees.when(trees.all_of(one_row), trees.integer(1)),
            }
        )
        unmatched = trees.compare(exp.EQ, trees.name("_partners"), 0)
        counts = {
            "all_groups": trees.count(),
            "groups_of_one_row": trees.count(trees.name("_one_row")),
            "unmatched_groups": trees.count_if(unmatched),
            "counted_as_one": trees.count_if(
                unmatched.copy(), trees.compare(exp.EQ, trees.name("_joined"), 1)
            ),
        }
        total, single, empty, as_one = self._counts(
            "unmatched", rows.finish(trees.select(counts, groups))
        )
        if single == total and 0 < empty == as_one and empty < total:
            table = optional[-1].label
            reason = f"it gives 1, not 0, for the {empty:,} of {total:,} groups with no {table} row"
            fix = f"Count a column of {table}, which is NULL where the outer join found nothing."
            mends = self._mends(lambda each: self._counting_partners(each, optional))
            mended = f"when only {table} rows are counted"
            yield Misuse("outer_count", reason, fix, mends=mends, mended=mended)

    def _counting_partners(self, each: Aggregate, optional: Path) -> Edit:
        """Count a column that no partner lacks: its key, or one that it is joined on."""
        partner, source = optional[-1], optional[0]
        equal = (
            c
            for c in conjuncts(partner.join and partner.join.args.get("on"))
            if isinstance(c, exp.EQ)
        )
        joined_on = [end for c in equal for end in (c.left, c.right) if source_of(end) is partner]
        keys = partner.relation.keys if isinstance(partner.relation, Table) else []
        wanted = [
            partner.column(key[0].name) for key in keys if self.context.holds(key)
        ] + joined_on
        for column in wanted:
            if name := name_above(optional, partner.inner_name(column.name)):
                return self.edit.rewrite(each.call, "COUNT(_1)", self.edit.column(source, name))
        raise UnreadableError("no column tells a partner from none")
