"""Following columns from one dbt model to the next. A model is bound only once it matters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

from sqlglot import exp, parse_one

from pytest_ledger.semantic.model import Value
from pytest_ledger.sql.aggregates import Aggregate, aggregates_in
from pytest_ledger.sql.binding import read
from pytest_ledger.sql.keys import Prover
from pytest_ledger.sql.lineage import fields_read
from pytest_ledger.sql.relations import (
    Block,
    BoundQuery,
    Relation,
    SetOperation,
    names_of,
    source_of,
)
from pytest_ledger.sql.syntax import PICK_A_ROW, is_aggregate, unwrap, walk_own
from pytest_ledger.sql.tables import Catalog, Field, Key, Table

T = TypeVar("T")
# What keeps some of a block's rows from its result.
_FILTERS = ("where", "having", "qualify", "limit", "offset", "sample", "distinct", "group")


@dataclass
class _Facts:
    keys: list[Key] = field(default_factory=list)
    values: dict[Field, list[Value]] = field(default_factory=dict)
    sensitive: set[Field] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.keys or self.values or self.sensitive)

    def take(self, other: _Facts, same: dict[Field, Field], keys: bool) -> None:
        """Add what is known of some other columns. `same` gives our column for each."""
        for key in other.keys if keys else ():
            own = tuple(same[each] for each in key if each in same)
            if len(own) == len(key) and set(own) not in map(set, self.keys):
                self.keys.append(own)
        self.values = {same[f]: v for f, v in other.values.items() if f in same} | self.values


@dataclass(frozen=True)
class _Way:
    tables: frozenset[int] = frozenset()  # the ids of the stored tables that a column comes through
    joins: bool = False  # whether a join on the way could repeat it


class Upstream:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._parents: dict[Table, list[Table]] = defaultdict(list)
        self._only_children: dict[Table, list[Table]] = defaultdict(list)  # read nothing else
        for built in catalog.model.built.values():
            parents = [catalog.tables[name] for name in built.parents if name in catalog.tables]
            if table := catalog.tables.get(built.table or ""):
                self._parents[table] = parents
                if len(parents) == 1:
                    self._only_children[parents[0]].append(table)
        self._root = cache(self._bind)
        self._own = _once(self._from_below, _Facts())
        self._facts = _once(self._from_above, _Facts())
        self._way = _once(self._find_way, None)

    def inherit(self, tables: Iterable[Table]) -> None:
        """Give each table the keys, value lists and sensitive columns that its rows bring along."""
        for table in tables if self._catalog.upstream else ():
            if not (facts := self._facts(table)):
                continue
            table.keys = list(facts.keys)
            for column in {*facts.values, *facts.sensitive}:
                if column.declared:
                    hidden = column in facts.sensitive and (
                        column.sensitive or "sensitive" not in column.declared.model_fields_set
                    )
                    told = {"sensitive": True} if hidden else {"values": facts.values.get(column)}
                    column.declared = column.declared.model_copy(update=told)

    def behind_sums(self, statement: BoundQuery) -> set[int]:
        """The ids of the stored tables to open, to see the joins that the summed values came by."""
        opened: set[int] = set()
        for block in statement.blocks:
            for aggregate in filter(is_followed, aggregates_in(block)):
                way = self._of_columns(aggregate.value or exp.Null())
                opened |= way.tables if way and way.joins else set()
        return opened

    def not_rebuilt(self, names: Iterable[str]) -> str | None:
        """One of these tables, or one upstream, that lacks a column which its SQL now gives."""
        tables = [self._catalog.tables[name] for name in names if name in self._catalog.tables]
        for table in tables:
            if (root := self._root(table)) and not all(map(table.field_named, names_of(root))):
                return table.name
            tables += (parent for parent in self._parents[table] if parent not in tables)
        return None

    def _find_way(self, relation: Relation, name: str) -> _Way | None:
        """Back to a column's last join, or to the GROUP BY that made it. None if it is stored."""
        if isinstance(relation, Table):
            own = frozenset([id(relation.stored)])
            if id(relation.stored) not in self._catalog.upstream:  # a source may be a view
                return _Way(own, joins=True) if relation.stored.definition else None
            root = self._root(relation)
            way = self._way(root, name) if root else None
            return way and _Way(way.tables | own, way.joins)
        if isinstance(relation, SetOperation):
            return self._of_columns(exp.Tuple(expressions=_outputs(relation, name)))
        if not isinstance(relation, Block) or name not in relation.outputs:
            return None
        output = relation.outputs[name]
        if any(is_aggregate(n) and not isinstance(n, PICK_A_ROW) for n in walk_own(output)):
            return _Way()  # a new number, whose own model answers for what lies behind it
        below = self._of_columns(output)
        if len(relation.joined) > 1 or relation.explodes:
            return _Way((below or _Way()).tables, joins=True)
        return below

    def _of_columns(self, expression: exp.Expr) -> _Way | None:
        ways = [
            way
            for node in walk_own(expression)
            if isinstance(node, exp.Column) and (source := source_of(node))
            if (way := self._way(source.relation, source.inner_name(node.name)))
        ]
        tables = frozenset[int]().union(*(way.tables for way in ways))
        return _Way(tables, any(way.joins for way in ways)) if ways else None

    def _bind(self, table: Table) -> Relation | None:
        if not (sql := self._catalog.upstream.get(id(table.stored))):
            return None
        try:
            query = parse_one(sql, dialect=self._catalog.engine)
            return read(query, sql, self._catalog).root if isinstance(query, exp.Query) else None
        except Exception:  # the model's own row says why
            return None

    def _from_below(self, table: Table) -> _Facts:
        """What is declared of the table, or of a model that copies every one of its rows."""
        fields = table.fields.values()
        facts = _Facts(
            list(table.keys),
            {f: f.declared.values for f in fields if f.declared and f.declared.values},
            {f for f in fields if f.sensitive},
        )
        for child in self._only_children[table]:
            if (theirs := self._own(child)) and (root := self._root(child)):
                same = {f: origin for f, origin in _copies(child, root) if origin.table is table}
                facts.sensitive.update(same[f] for f in theirs.sensitive if f in same)
                if _keeps_every_row(root):
                    facts.take(theirs, same, keys=True)
        return facts

    def _from_above(self, table: Table) -> _Facts:
        own = self._own(table)
        facts = _Facts(list(own.keys), dict(own.values), set(own.sensitive))
        parents = [theirs for parent in self._parents[table] if (theirs := self._facts(parent))]
        if not parents or not isinstance(root := self._root(table), Block | SetOperation):
            return facts
        same = {origin: f for f, origin in _copies(table, root)}
        inherited = _Facts()
        for theirs in parents:
            inherited.take(theirs, same, keys=True)
        self.inherit(self._parents[table])  # for the prover
        prover = Prover(lambda key: True)
        inherited.keys = [k for k in inherited.keys if prover.unique(root, (f.name for f in k))]
        facts.take(inherited, {f: f for f in table.fields.values()}, keys=True)
        if hidden := {f for theirs in parents for f in theirs.sensitive}:
            facts.sensitive.update(
                column
                for name, column in table.fields.items()
                if any(hidden & fields_read(e, counted=False) for e in _outputs(root, name))
            )
        return facts


def is_followed(aggregate: Aggregate) -> bool:
    """A count over a model counts that model's rows, whichever of its columns it names."""
    counts = isinstance(aggregate.call, exp.Count | exp.CountIf | exp.GroupConcat | exp.ArrayAgg)
    return not (counts or aggregate.invariant or aggregate.over_groups)


def _once(work: Callable[..., T], meanwhile: T) -> Callable[..., T]:
    """A cache that ends a loop, as when a source names a table that the project builds."""
    answers: dict[object, T] = {}

    def answer(*question: object) -> T:
        if question not in answers:
            answers[question] = meanwhile
            answers[question] = work(*question)
        return answers[question]

    return answer


def _outputs(relation: Relation, name: str) -> list[exp.Expr]:
    if isinstance(relation, SetOperation) and name in relation.names:
        return [relation.output(arm, name) for arm in relation.suppliers]
    return (
        [relation.outputs[name]] if isinstance(relation, Block) and name in relation.outputs else []
    )


def _copies(table: Table, root: Relation) -> Iterator[tuple[Field, Field]]:
    """Each column of a model that only hands on a stored column, with that column."""
    for name, column in table.fields.items():
        relation = root
        while len(outputs := _outputs(relation, name)) == 1:
            node = unwrap(outputs[0])
            if not isinstance(node, exp.Column) or not (source := source_of(node)):
                break
            relation, name = source.relation, source.inner_name(node.name)
        if isinstance(relation, Table) and name in relation.fields:
            yield column, relation.fields[name]


def _keeps_every_row(relation: Relation) -> bool:
    while isinstance(relation, Block) and len(relation.sources) == 1:
        if relation.grouped or any(map(relation.query.args.get, _FILTERS)):
            return False
        (source,) = relation.sources.values()
        relation = source.relation
    return isinstance(relation, Table)
