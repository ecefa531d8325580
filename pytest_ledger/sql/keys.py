"""Proofs, from keys and equalities alone, that a join repeats no row.

A proof that fails says nothing: the caller measures instead. So every rule here may give up, and
none may guess.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from pytest_ledger.sql.lineage import Path
from pytest_ledger.sql.relations import Block, Relation, SetOperation, Source, source_of
from pytest_ledger.sql.syntax import conjuncts, makes_rows, number, unwrap
from pytest_ledger.sql.tables import Key, Table

_Column = tuple[Source, str]


@dataclass(frozen=True)
class _Dependency:
    """`target` has one value once `needs` have theirs."""

    target: _Column
    needs: tuple[_Column, ...]
    guard: Source | None  # an outer join's condition holds only where this source matched


@dataclass
class Fixed:
    """What has a single value among the joined rows under consideration."""

    block: Block
    rows: set[Source] = field(default_factory=set)
    columns: dict[Source, set[str]] = field(default_factory=lambda: defaultdict(set))
    expressions: list[exp.Expr] = field(default_factory=list)

    def has(self, column: _Column) -> bool:
        source, name = column
        return source in self.rows or name in self.columns[source]

    def covers(self, expression: exp.Expr) -> bool:
        if expression in self.expressions:
            return True
        needs = _needs(expression, self.block)
        return needs is not None and all(map(self.has, needs))

    @property
    def whole_row(self) -> bool:
        return all(source in self.rows for source in self.block.joined)


class Prover:
    """Proves uniqueness for one statement. `holds` says whether a declared key is true."""

    def __init__(self, holds: Callable[[Key], bool]) -> None:
        self.holds = holds
        self._numberings: tuple[type[exp.Expr], ...] = (exp.RowNumber,)
        self._dependencies: dict[Block, dict[Source | None, list[_Dependency]]] = {}
        self._fixed: dict[tuple[Block, Source | None], Fixed] = {}
        self._unique: dict[tuple[Relation, frozenset[str]], bool] = {}

    @classmethod
    def trusting(cls) -> Prover:
        """Proves what the author expects: that every key holds, and that no rank has ties."""
        prover = cls(lambda key: True)
        prover._numberings += (exp.Rank, exp.DenseRank)
        return prover

    def counted_once(self, block: Block, groups: Sequence[exp.Expr], path: Path) -> bool:
        """Whether a row at the end of `path` is in at most one joined row of each group."""
        if not (self.fix(block, path[0]).whole_row or self.fix(block, path[0], groups).whole_row):
            return False
        for source in path[1:]:
            inner = source.owner
            if isinstance(inner, Block) and not self._one_output(self.fix(inner, source)):
                return False
        return True

    def unique(self, relation: Relation, names: Iterable[str]) -> bool:
        """Whether no two rows of the relation agree on these columns."""
        question = (relation, frozenset(names))
        if question not in self._unique:
            self._unique[question] = self._prove_unique(*question)
        return self._unique[question]

    def unique_by(self, block: Block, keys: Sequence[exp.Expr]) -> bool:
        """Whether no two rows of the block's result agree on these expressions."""
        return self._one_output(self.fix(block, values=keys))

    def fix(
        self, block: Block, row: Source | None = None, values: Sequence[exp.Expr] = ()
    ) -> Fixed:
        """All that follows from knowing one row of a source, and the values of some expressions."""
        if values:
            return self._fix(block, row, values)
        if (block, row) not in self._fixed:
            self._fixed[block, row] = self._fix(block, row, ())
        return self._fixed[block, row]

    def _fix(self, block: Block, row: Source | None, values: Sequence[exp.Expr]) -> Fixed:
        fixed = Fixed(block, {row, *row.needs} if row else set(), expressions=list(values))
        for value in values:
            if column := _as_column(value, block):
                fixed.columns[column[0]].add(column[1])
        dependencies = self._dependencies_of(block)
        matched = {row}
        pending: list[Source | None] = [*block.joined, None]
        while pending:
            changed = pending.pop()
            if changed and changed not in fixed.rows and self._is_one_row(changed, fixed):
                fixed.rows.add(changed)
            for dependency in dependencies.get(changed, ()):
                if (dependency.guard and dependency.guard not in matched) or not all(
                    map(fixed.has, dependency.needs)
                ):
                    continue
                source, name = dependency.target
                if dependency.guard and source not in matched:
                    matched.add(source)
                    pending.append(source)
                if not fixed.has(dependency.target):
                    fixed.columns[source].add(name)
                    pending.append(source)
            if not pending:  # these wait on other sources rather than on a column
                waiting = (s for s in block.joined if s not in fixed.rows)
                pending += (
                    s
                    for s in waiting
                    if (s.needs or s.brings_one_row) and self._is_one_row(s, fixed)
                )
        return fixed

    def _is_one_row(self, source: Source, fixed: Fixed) -> bool:
        if source.brings_one_row:
            earlier = fixed.block.joined[: fixed.block.joined.index(source)]
            if fixed.rows.issuperset(earlier):
                return True
        names = map(source.inner_name, fixed.columns[source])
        return source.needs <= fixed.rows and self.unique(source.relation, names)

    def _prove_unique(self, relation: Relation, names: frozenset[str]) -> bool:
        if isinstance(relation, Table):
            covered = (key for key in relation.keys if all(f.name in names for f in key))
            return any(map(self.holds, covered))
        if isinstance(relation, SetOperation):
            return bool(relation.query.args.get("distinct")) and names.issuperset(relation.names)
        if not isinstance(relation, Block):
            return False
        if relation.limit in (0, 1):
            return True
        values = [relation.outputs[name] for name in sorted(names) if name in relation.outputs]
        return self.unique_by(relation, values)

    def _one_output(self, fixed: Fixed) -> bool:
        """Whether what is fixed leaves room for one row of the block's result at most."""
        block = fixed.block
        if block.distinct and all(map(fixed.covers, block.outputs.values())):
            return True
        if block.explodes or len(block.group_keys) != len(block.coarsest_keys):
            return False
        if all(map(fixed.covers, block.group_keys)) if block.grouped else fixed.whole_row:
            return True
        partitions = _one_row_per(block, fixed.expressions, self._numberings)
        return any(all(map(fixed.covers, keys)) for keys in partitions)

    def _dependencies_of(self, block: Block) -> dict[Source | None, list[_Dependency]]:
        """The block's dependencies, under each source that they wait on."""
        if block not in self._dependencies:
            waiting: dict[Source | None, list[_Dependency]] = defaultdict(list)
            for dependency in _dependencies(block):
                for source in dict.fromkeys([*(s for s, _ in dependency.needs), dependency.guard]):
                    waiting[source].append(dependency)
            self._dependencies[block] = waiting
        return self._dependencies[block]


def _dependencies(block: Block) -> Iterable[_Dependency]:
    for condition, join in block.conditions:
        optional = None
        if join and join.is_semi_or_anti_join:
            continue
        if join and join.side:
            optional = source_of(join.this)
            if join.side != "LEFT" or optional is None or join.this.args.get("joins"):
                continue
        for side, other in _equations(condition):
            target, needs = _as_column(side, block), _needs(other, block)
            if target and needs is not None:
                yield _Dependency(target, needs, None if target[0] is optional else optional)


def _equations(condition: exp.Expr) -> list[tuple[exp.Expr, exp.Expr]]:
    """The ways to read a condition as "this side has the value of that one"."""
    if isinstance(condition, exp.EQ) and not isinstance(condition.right, exp.Any | exp.All):
        return [(condition.left, condition.right), (condition.right, condition.left)]
    if isinstance(condition, exp.In) and len(condition.expressions) == 1:
        return [(condition.this, condition.expressions[0])]
    return []


def _as_column(node: exp.Expr, block: Block) -> _Column | None:
    node = unwrap(node)
    if isinstance(node, exp.Coalesce):
        first = _as_column(node.this, block)
        return first if first and is_using_column(node) and not first[0].optional else None
    source = source_of(node) if isinstance(node, exp.Column) else None
    return (source, node.name) if source and source.owner is block else None


def is_using_column(node: exp.Expr) -> bool:
    """Whether the node is the merged column that USING or NATURAL makes of two."""
    return isinstance(node, exp.Coalesce) and all(
        isinstance(part, exp.Column) and part.name == node.this.name
        for part in (node.this, *node.expressions)
    )


def _needs(expression: exp.Expr, block: Block) -> tuple[_Column, ...] | None:
    """The block's columns that decide the expression's value; None if more than columns do."""
    needs = []
    for node in expression.dfs():
        if isinstance(node, exp.Column):
            source = source_of(node)
            if source is None:
                return None
            if source.owner is block:
                needs.append((source, node.name))
        elif isinstance(node, exp.Rand | exp.Uuid) or makes_rows(node):
            return None
        reads_other_rows = isinstance(node, exp.Window | exp.AggFunc)
        if reads_other_rows and node.parent_select is block.query:
            return None
    return tuple(needs)


def _one_row_per(
    block: Block, known: Sequence[exp.Expr], numberings: tuple[type[exp.Expr], ...]
) -> Iterable[list[exp.Expr]]:
    """Lists of expressions for which DISTINCT ON or a fixed row number leaves one row."""
    distinct = block.query.args.get("distinct")
    if distinct and distinct.args.get("on"):
        yield [block.sorted_by(key) for key in distinct.args["on"].expressions]
    qualify = block.query.args.get("qualify")
    pinned = [
        unwrap(term.left)
        for term in conjuncts(qualify and qualify.this)
        if isinstance(term, exp.EQ | exp.LTE) and number(term.right) == 1
    ]
    for window in (*known, *pinned):
        if isinstance(window, exp.Window) and isinstance(window.this, numberings):
            yield block.partition(window)
