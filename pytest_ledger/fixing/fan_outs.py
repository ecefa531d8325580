"""Mending a fan-out. The ways are tried from the smallest, until one gives the true answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from pytest_ledger.checks.aggregates.counted_once import counted_once
from pytest_ledger.checks.aggregates.stored_keys import MeasuringProver
from pytest_ledger.checks.what_if import same_answer
from pytest_ledger.fixing.branches import Branch, branches_from, columns_in, terms_of
from pytest_ledger.fixing.summaries import Summary
from pytest_ledger.memo import remembered
from pytest_ledger.probes.context import Context, or_unresolved
from pytest_ledger.sql import naming
from pytest_ledger.sql.aggregates import aggregates_in
from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.grain import Repeated, measured_rows
from pytest_ledger.sql.lineage import Path, inline, name_above, origin_of, origins_in
from pytest_ledger.sql.positions import STRIDE
from pytest_ledger.sql.relations import Block, Source, UnreadableError, names_of
from pytest_ledger.sql.syntax import is_typed
from pytest_ledger.sql.tables import Table
from pytest_ledger.text import Edit, edited

Mends = list[list[Edit]]


def fan_out_mends(context: Context) -> dict[tuple[int, ...], Mends]:
    """By the span of each aggregate. Those of one SELECT are mended by the same edits."""
    found: dict[tuple[int, ...], Mends] = {}
    for own, repeated in context.fan_outs:
        for block in dict.fromkeys(each.aggregate.block for each in repeated):
            group = [each for each in repeated if each.aggregate.block is block]
            mends = [] if block.view else or_unresolved(partial(_mends, own, group), lambda why: [])
            for each in group if mends else ():
                found |= dict.fromkeys(own.proof([each.aggregate.node]).spans, mends)
    return found


def _mends(context: Context, repeated: Sequence[Repeated]) -> Mends:
    """With repeats at several levels, the finest goes first and the others wait a round."""
    mender = _Mender(context, repeated)
    if (found := mender.mends()) or any(len(each.arms) > 1 for each in repeated):
        return found
    sources = {path[0] for each in repeated for path in each.arms[0]}
    for finest in repeated if len(sources) > 1 else ():
        if mender.prover.fix(mender.block, finest.arms[0][0][0]).rows >= sources:
            return _Mender(context, [replace(each, arms=finest.arms) for each in repeated]).mends()
    return []


class _Mender:
    def __init__(self, context: Context, repeated: Sequence[Repeated]) -> None:
        self.context, self.repeated = context, repeated
        self.block, self.edit = repeated[0].aggregate.block, Editor(context.statement)
        self._is_spread = any(each.in_several_groups for each in repeated)
        self.prover = MeasuringProver(context)
        labels = [each.aggregate.label for each in repeated]
        others = (each for each in aggregates_in(self.block) if each.label not in labels)
        self.others = [each for each in others if not each.invariant and not each.over_groups]

    def mends(self) -> Mends:
        """Two, if it is open whether a `COUNT(*)` beside them is inflated as well."""
        if any(len(each.arms) > 1 or not self._is_evident(each) for each in self.repeated):
            return []
        ways = [self._removed, self._count_distinct]
        if not self._is_spread:  # else a missing condition is as likely, which these would hide
            ways += (self._summarised, self._distinct, self._numbered)
        as_measured = self._first(ways, self.repeated)
        with_counts = {r.aggregate.label: r for r in self.repeated[0].with_counts}
        with_counts |= {each.aggregate.label: each for each in self.repeated}
        removed = None
        if len(with_counts) > len(self.repeated):
            removed = self._first([self._removed], list(with_counts.values()))
        return list({tuple(each): each for each in (as_measured, removed) if each}.values())

    def _first(
        self, ways: Sequence[Callable[[], list[Edit]]], repeated: Sequence[Repeated]
    ) -> list[Edit] | None:
        context, truth = self.context, counted_once(self.context, repeated)

        def verified(way: Callable[[], list[Edit]]) -> list[Edit] | None:
            edits = self.edit.with_order_by(list(dict.fromkeys(way())))
            if not edits or any(edit.start >= STRIDE for edit in edits):  # a view is not ours
                return None
            return (
                edits
                if same_answer(context, truth, edited(context.statement.text, edits))
                else None
            )

        tried = (or_unresolved(partial(verified, way), lambda why: None) for way in ways)
        return next(filter(None, tried), None)

    def _is_evident(self, repeated: Repeated) -> bool:
        """A count of joined rows is of the table that the rest of the SELECT is about."""
        if not repeated.counts_joined_rows:
            return True
        (path,) = repeated.arms[0]
        return any(not r.counts_joined_rows and path in r.arms[0] for r in self.repeated)

    def _branches(
        self, paths: Sequence[Path], depth: int = 0, grouped: bool = False
    ) -> list[Branch]:
        """What repeats all of these rows, among the sources at one depth of their paths."""
        groups = self.block.group_keys if grouped and not depth else []
        first, *others = (branches_from(p[depth], groups, self.prover, self.edit) for p in paths)
        return [b for b in first if all(any(b.sources == o.sources for o in own) for own in others)]

    @property
    @remembered
    def _many_sides(self) -> list[Branch]:
        found = (branch for each in self.repeated for branch in self._branches(each.arms[0]))
        return list({tuple(branch.sources): branch for branch in found}.values())

    def _removed(self) -> list[Edit]:
        """EXISTS for a join that only filters, and nothing for one that does nothing."""
        paths = [path for each in self.repeated for path in each.arms[0]]
        edits: list[Edit] = []
        for depth in range(min(map(len, paths))):
            idle = [
                b
                for b in self._branches(paths, depth, self._is_spread)
                if not self._is_read(b, paths[0][:depth])
            ]
            if not idle:
                continue
            sources = [s for s in idle[0].block.joined if any(s in b.sources for b in idle)]
            tests = [self._exists(branch) for branch in idle]
            condition = self.edit.keywords(" AND ").join(filter(None, tests))
            edits += Branch(idle[0].block, sources, idle[0].terms, self.edit).removed(
                condition or None
            )
        return edits

    def _exists(self, branch: Branch) -> str | None:
        if not branch.optional:
            return branch.exists()
        if any(term.join is None for term in branch.touching):
            raise UnreadableError("WHERE tests an outer join's partner")
        return None

    def _is_read(self, branch: Branch, above: Path) -> bool:
        """A `*` that hands its columns on does not read them, unless something above does."""
        if not above or any(map(is_typed, branch.uses)):
            return bool(branch.uses)
        blocks = (source.owner for source in above if isinstance(source.owner, Block))
        typed = (c for b in blocks for c, _ in columns_in(b.query, b) if is_typed(c) or b.collapses)
        origins = (origin for c in typed for v in inline(c) for origin in origins_in(v))
        return any(origin and set(origin.path) & set(branch.sources) for origin in origins)

    def _count_distinct(self) -> list[Edit]:
        edits: list[Edit] = []
        for each in self.repeated:
            value, (path,) = each.aggregate.value, each.arms[0]
            origin = origin_of(inline(value)[0]) if value else None
            if not isinstance(each.aggregate.call, exp.Count) or not origin:
                return []
            if self._key(path) != [origin.name]:
                return []
            values = (use.value for use in each.aggregate.occurrences if use.value)
            edits += (self.edit.before(value, self.edit.keywords("DISTINCT ")) for value in values)
        return edits

    def _summarised(self) -> list[Edit]:
        branches = list(self._many_sides)
        for aggregate in self.others:  # once one side is summarised, the other would repeat it
            for paths in filter(None, measured_rows(aggregate, self.context.prover)):
                if any(paths[0][0] in branch.sources for branch in self._many_sides):
                    new = self._branches(paths)
                    branches += (b for b in new if self._is_sibling(b, branches))
        counts = [use for each in self.others if each.counts_rows for use in each.occurrences]
        counts = [use for use in counts if not any(b.columns([use.node]) for b in branches)]
        if counts and len(branches) > 1:
            return []
        return [edit for branch in branches for edit in Summary(branch).edits(counts)]

    def _is_sibling(self, branch: Branch, known: Sequence[Branch]) -> bool:
        return not any(set(branch.sources) & set(other.sources) for other in known)

    def _distinct(self) -> list[Edit]:
        """Read the distinct rows of a CTE, a subquery or a view that repeats them."""
        (path,) = {path for each in self.repeated for path in each.arms[0]}
        if self.others or len(path) == 1:
            return []
        branch = self._alone(path[0])
        keys, edits = self._key_above(path)
        used = branch.columns([*branch.uses, *(term.node for term in branch.ties)])
        outputs = dict.fromkeys([*keys, *(self.edit.name(column.name) for column in used)])
        return edits + branch.wrapped(self.edit.keywords("DISTINCT ") + ", ".join(outputs), path[0])

    def _numbered(self) -> list[Edit]:
        """Number the times that a row is read, and let its aggregates take only the first."""
        edit, edits = self.edit, []
        numbers: dict[Source, dict[tuple[str, ...], str]] = {}
        for each in self.repeated:
            tests = []
            for source, keys, needed in self._to_number(each):
                own = numbers.setdefault(source, {})
                name = own.setdefault(
                    keys, f"nth{sum(map(len, numbers.values())) + 1}".replace("nth1", "nth")
                )
                first = "COALESCE(_1, 1) = 1" if source.optional else "_1 = 1"
                tests.append(edit.write(first, edit.column(source, name)))
                edits += needed
            for use in each.aggregate.occurrences:
                test = edit.keywords(" AND ").join(tests)
                if use.value is None:
                    edits.append(edit.rewrite(use.call, "COUNT(CASE WHEN _1 THEN 1 END)", test))
                else:
                    edits.append(
                        edit.rewrite(use.value, "CASE WHEN _1 THEN _2 END", test, use.value)
                    )
        for source, own in numbers.items():
            window = edit.keywords("ROW_NUMBER() OVER (PARTITION BY {0} ORDER BY {1}) AS {2}")
            windows = (window.format(", ".join(keys), keys[0], name) for keys, name in own.items())
            edits += self._alone(source).wrapped(", ".join(["*", *windows]), source)
        return edits

    def _to_number(
        self, repeated: Repeated
    ) -> Iterator[tuple[Source, tuple[str, ...], list[Edit]]]:
        """Each source that repeats the aggregate's rows, with the columns that repeats share."""
        aggregate, paths = repeated.aggregate, repeated.arms[0]
        groups = aggregate.groups if aggregate.windowed else self.block.group_keys
        sources: list[tuple[Source, list[str], list[Edit]]]
        if not (sources := [(s, [], []) for b in self._branches(paths) for s in b.sources]):
            (path,) = paths
            sources = [(path[0], *self._key_above(path))]
        for source, keys, edits in sources:
            branch = self._alone(source)
            if not all(isinstance(term.node, exp.EQ) for term in branch.ties):
                raise UnreadableError("the first of its rows may be no row's partner")
            shared = [*groups, *filter(None, [aggregate.filter, aggregate.value])]
            for key in [*(c for c in branch.columns([t.node for t in branch.ties])), *shared]:
                keys = [*keys, *self._inside(key, branch, paths)]
            yield source, tuple(dict.fromkeys(keys)), edits

    def _inside(self, node: exp.Expr, branch: Branch, paths: Sequence[Path]) -> list[str]:
        """The node's columns in the branch that vary among one row's repeats."""

        def varies(column: exp.Column) -> bool:
            origins = [origin for variant in inline(column) for origin in origins_in(variant)]
            return not all(origin and origin.path in paths for origin in origins)

        return [self.edit.name(column.name) for column in branch.columns([node]) if varies(column)]

    def _alone(self, source: Source) -> Branch:
        return Branch(self.block, [source], terms_of(self.block), self.edit)

    def _key(self, path: Path) -> list[str]:
        """Columns that tell a table's rows apart: a key, or else its own number if that does."""
        table = path[-1].relation
        if not isinstance(table, Table):
            raise UnreadableError("its rows have no key")
        numbers = [(field,) for field in table.fields.values() if naming.numbers_rows(field)]
        key = next(filter(self.context.holds, table.keys), None)
        key = key or next((k for k in numbers if self.prover.unique(table, [k[0].name])), None)
        if key is None:
            raise UnreadableError("its rows have no key")
        return [field.name for field in key]

    def _key_above(self, path: Path) -> tuple[list[str], list[Edit]]:
        """The key as `path[0]` gives it, and the edits that hand it up to there."""
        names, edits = [], []
        for column in self._key(path):
            name = column
            for source in reversed(path[1:]):
                block = source.owner
                if not isinstance(block, Block) or block.collapses:
                    raise UnreadableError("its key cannot be handed on")
                outputs = self.edit.written(block.query).expressions
                if above := name_above((source, source), name):
                    name = above
                elif name in names_of(source.relation) or not any(o.is_star for o in outputs):
                    sql, taken = self.edit.column(source, name), name in block.outputs
                    name = f"{path[-1].label}_{name}".lower() if taken else name
                    sql += f" {self.edit.keywords('AS')} {self.edit.name(name)}" * taken
                    edits.append(self.edit.after(outputs[-1], f", {sql}"))
            names.append(self.edit.name(name))
        return names, edits
