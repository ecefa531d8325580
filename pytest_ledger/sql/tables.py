"""The model's tables matched to the warehouse's, so that every name is resolved once."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from sqlglot import Dialect, exp
from sqlglot.dialects.dialect import NormalizationStrategy
from sqlglot.errors import SqlglotError

from pytest_ledger.semantic import model as semantic
from pytest_ledger.sql.syntax import unwrap, walk_own

# In rows, by the catalog's estimate.
SIZEABLE_TABLE = 100_000  # another pass over a join with it costs more than a round trip
LARGE_TABLE = 1_000_000


class StoredTable(Protocol):
    """A table as the warehouse's catalog describes it."""

    @property
    def schema(self) -> str | None: ...
    @property
    def name(self) -> str: ...
    @property
    def columns(self) -> Mapping[str, str]: ...
    @property
    def on_search_path(self) -> bool: ...
    @property
    def is_view(self) -> bool: ...
    @property
    def definition(self) -> str | None: ...
    @property
    def key(self) -> tuple[str, ...]: ...
    @property
    def rows(self) -> int | None: ...
    @property
    def row_id(self) -> tuple[str, ...]: ...
    @property
    def key_is_enforced(self) -> bool: ...


class ColumnType(Enum):
    TIMESTAMP = auto()
    DATE = auto()
    BOOLEAN = auto()
    INTEGER = auto()
    NUMBER = auto()
    TEXT = auto()
    OTHER = auto()


_TYPE_NAMES = {
    ColumnType.TIMESTAMP: r"(timestamp|(small)?datetime)",
    ColumnType.DATE: r"date\b",
    ColumnType.BOOLEAN: r"(bool|tinyint\(1\))",
    ColumnType.INTEGER: r"(u?(tiny|small|medium|big|huge)?int(eger|\d*)\b|long\b|number\(\d+, ?0"
    r"|decimal\(38, 0)",  # as Snowflake's driver spells every integer
    ColumnType.NUMBER: r"(dec|num|bignum|double|float|real|money)",
    ColumnType.TEXT: r"(n?(var)?char|(tiny|medium|long|ci)?text|string|enum|bpchar|uuid|$)",
}


def kind_of(type_name: str) -> ColumnType:
    """The family of an engine's type. A column with no type, as SQLite allows, is text."""
    name = type_name.lower()
    if not name.endswith("]"):
        for kind, pattern in _TYPE_NAMES.items():
            if re.match(pattern, name):
                return kind
    return ColumnType.OTHER


class Shared:
    """Hangs on syntax nodes, and stays the same object when they are copied."""

    def __deepcopy__(self, memo: object) -> Shared:
        return self


@dataclass(eq=False)
class Field(Shared):
    """A column of a stored table."""

    table: Table = field(repr=False)
    name: str  # as a statement names it once normalised
    spelling: str  # as the model spells it
    kind: ColumnType
    declared: semantic.Column | None  # None is out of scope
    shows: list[Field] = field(default_factory=list, repr=False)  # sensitive, behind its view

    def __str__(self) -> str:
        return f"{self.table.name}.{self.spelling}"

    def node(self) -> exp.Column:
        """The column as `table.column`, knowing which field it is."""
        column = exp.Column(this=identifier(self.name), table=identifier(self.table.stored.name))
        column.meta["field"] = self
        return column

    @property
    def sensitive(self) -> bool:
        return bool(self.shows) or (self.declared is not None and self.declared.sensitive)

    @property
    def guessed(self) -> bool:
        """Whether it is sensitive only because it, or what it shows, looks personal."""
        own = self.declared if self.declared and self.declared.sensitive else None
        guesses = [each.guessed for each in self.shows]
        return self.sensitive and all(guesses) and isinstance(own, semantic.GuessedColumn | None)

    @property
    def temporal(self) -> bool:
        return self.kind in (ColumnType.DATE, ColumnType.TIMESTAMP)

    @property
    def aggregation(self) -> str | None:
        return self.declared.aggregation if self.declared else None

    @property
    def is_key(self) -> bool:
        return (self,) in self.table.keys


Key = tuple[Field, ...]


@dataclass(eq=False)
class Table(Shared):
    """A stored table that the model lists."""

    name: str
    stored: StoredTable
    declared: semantic.Table
    fields: dict[str, Field] = field(default_factory=dict)
    keys: list[Key] = field(default_factory=list)
    made_from: dict[Field, list[exp.Expr]] | None = None  # by its view, once that has been read

    def node(self) -> exp.Table:
        schema = None if self.stored.on_search_path else self.stored.schema
        return exp.Table(this=identifier(self.stored.name), db=schema and identifier(schema))

    @property
    def is_large(self) -> bool:
        """Whether it has too many rows to scan for a note."""
        return (self.stored.rows or 0) > LARGE_TABLE

    @property
    def first(self) -> Field | None:
        """Its first column, which is where most tables keep their own number."""
        return next(iter(self.fields.values()), None)

    def field_named(self, name: str) -> Field | None:
        """The field the model means by `name`: an exact match, else one in another case."""
        if name in self.fields:
            return self.fields[name]
        return next((f for f in self.fields.values() if f.name.lower() == name.lower()), None)


@dataclass(frozen=True)
class Relationship:
    pairs: tuple[tuple[Field, Field], ...]  # each from the referring side to the referred
    cardinality: str


def identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


class Catalog:
    """What the model and the warehouse say about tables, columns and their references."""

    def __init__(self, model: semantic.Model, stored: Iterable[StoredTable], dialect: str) -> None:
        self.model, self.engine = model, dialect
        self.has_model = model.origin != "warehouse"  # with none, nothing can have a gap
        self.dialect = Dialect.get_or_raise(dialect)
        if self.dialect.normalization_strategy is NormalizationStrategy.CASE_SENSITIVE:
            # MySQL, for one, tells tables apart by case but not columns.
            self.dialect = type(self.dialect)(normalization_strategy="case_insensitive")
        self._stored: dict[str, list[StoredTable]] = defaultdict(list)
        for table in stored:
            self._stored[table.name.lower()].append(table)
        self.tables: dict[str, Table] = {}
        for name, declared in model.tables.items():
            self._add_table(name, declared)
        self._listed = {id(table.stored): table for table in self.tables.values()}
        self._unlisted: dict[int, Table] = {}
        # Queries that are checked as rows of their own, by the id of their stored table.
        self.upstream = {
            id(self.tables[built.table].stored): built.sql
            for built in model.built.values()
            if built.sql and built.table is not None and built.table in self.tables
        }
        self._by_folded_name = {name.lower(): table for name, table in self.tables.items()}
        self.relationships: list[Relationship] = []
        self._between: dict[frozenset[Table], list[Relationship]] = defaultdict(list)
        self._targets: dict[Field, list[Field]] = defaultdict(list)
        self._referred_to: set[Field] = set()
        for relationship in model.relationships:
            self._add_relationship(relationship)

    def stored(self, schema: str | None, name: str) -> StoredTable | None:
        """The warehouse's table of that name, preferring an exact match on the search path."""
        candidates = self._stored.get(name.lower(), [])
        if schema:
            candidates = [t for t in candidates if (t.schema or schema).lower() == schema.lower()]
        return min(candidates, key=lambda t: (not t.on_search_path, t.name != name), default=None)

    def listed(self, stored: StoredTable) -> Table | None:
        return self._listed.get(id(stored))

    def unlisted(self, stored: StoredTable) -> Table:
        """A table that only a view reads. The model has not spoken, so it shows no value."""
        if id(stored) not in self._unlisted:
            columns = {name: semantic.Column(sensitive=True) for name in stored.columns}
            declared = semantic.Table(columns=columns, key=list(stored.key))
            self._unlisted[id(stored)] = self._table(stored.name, stored, declared)
        return self._unlisted[id(stored)]

    def definition(self, stored: StoredTable) -> str | None:
        """The query that the table's rows come from, if it is known."""
        return self.upstream.get(id(stored)) or stored.definition

    def field_at(self, path: str) -> Field | None:
        """The field the model calls `table.column`, unless the warehouse lacks it."""
        table, _, column = path.rpartition(".")
        return self.tables[table].field_named(column) if table in self.tables else None

    def between(self, left: Table, right: Table) -> list[Relationship]:
        return self._between.get(frozenset((left, right)), [])

    def targets(self, source: Field) -> list[Field]:
        """The columns that `source` is declared to refer to, directly or not, nearest first."""
        found = list(self._targets.get(source, []))
        for target in found:
            found += (further for further in self._targets.get(target, []) if further not in found)
        return found

    def is_target(self, target: Field) -> bool:
        return target in self._referred_to

    def expression(self, sql: str, table: Table | None = None) -> exp.Expr | None:
        """A metric or a filter of the model with its columns bound, if the warehouse has them."""
        try:
            tree = exp.Paren(this=exp.maybe_parse(sql, dialect=self.dialect))
        except SqlglotError:
            return None
        for column in [node for node in walk_own(tree) if isinstance(node, exp.Column)]:
            qualifier = ".".join(part.name for part in column.parts[:-1]).lower()
            owner = table or self._by_folded_name.get(qualifier)
            found = owner.field_named(column.name) if owner else None
            if found is None:
                return None
            column.replace(found.node())
        return unwrap(tree)

    def _add_table(self, name: str, declared: semantic.Table) -> None:
        schema = declared.schema_name
        stored = self.stored(schema, name.removeprefix(f"{schema}."))
        if stored is not None:
            self.tables[name] = self._table(name, stored, declared)

    def _table(self, name: str, stored: StoredTable, declared: semantic.Table) -> Table:
        table = Table(name, stored, declared)
        spellings = {spelling.lower(): spelling for spelling in declared.columns}
        for column, type_name in stored.columns.items():
            exact = column in declared.columns
            spelling = column if exact else spellings.get(column.lower(), column)
            facts = declared.columns.get(spelling)
            kind = kind_of(type_name)
            if facts and facts.type and kind in (ColumnType.TEXT, ColumnType.OTHER):
                kind = kind_of(facts.type)  # some engines keep dates as text
            normal = self.dialect.normalize_identifier(identifier(column)).name
            table.fields[normal] = Field(table, normal, spelling, kind, facts)
        for names in filter(None, [declared.key, *declared.unique]):
            key = tuple(found for name in names if (found := table.field_named(name)))
            if len(key) == len(names):
                table.keys.append(key)
        return table

    def _add_relationship(self, declared: semantic.Relationship) -> None:
        pairs = []
        for from_path, to_path in zip(declared.source, declared.target, strict=True):
            source, target = self.field_at(from_path), self.field_at(to_path)
            if source is None or target is None:
                return
            pairs.append((source, target))
        tables = frozenset((pairs[0][0].table, pairs[0][1].table))
        self.relationships.append(Relationship(tuple(pairs), declared.cardinality))
        self._between[tables].append(self.relationships[-1])
        for source, target in pairs:
            self._targets[source].append(target)
            self._referred_to.add(target)
