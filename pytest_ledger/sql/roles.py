"""What the model says about the columns that a join equates, before any data is looked at."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from sqlglot import exp

from pytest_ledger.sql import naming
from pytest_ledger.sql.joins import Groups, Join
from pytest_ledger.sql.lineage import (
    field_of,
    fields_tested,
    inline,
    origins_in,
    row_of,
    through_recursion,
)
from pytest_ledger.sql.relations import Block, BoundQuery, SetOperation
from pytest_ledger.sql.syntax import picked, undress, unwrap
from pytest_ledger.sql.tables import Catalog, ColumnType, Field, Key, Relationship, Table

_KEEPS_ROLE = (exp.Lower, exp.Upper, exp.Trim, exp.Collate, exp.Date, exp.TsOrDsToDate)
_TRUNCATES = (exp.DateTrunc, exp.TimestampTrunc)


class JoinBasis(Enum):
    DECLARED = auto()
    FOLLOWS = auto()  # from declared relationships, or the column meets itself
    COMPUTED = auto()  # a range, a spine or a calculated value, which no model could declare
    COMPARES = auto()  # the sources are joined anyway, so this only filters
    HALF_KEY = auto()
    CONFLICT = auto()  # the two columns identify different things
    UNDECLARED = auto()


@dataclass
class JoinSide:
    """One side of an equality."""

    written: exp.Expr
    inlined: exp.Expr

    @cached_property
    def over_table(self) -> exp.Expr | None:
        """The side as an expression over one stored table, if it can be."""
        value = self.inlined.transform(picked)
        return value if row_of(value) else None

    @cached_property
    def field(self) -> Field | None:
        """The stored column whose values the side carries."""
        node = self.over_table
        while node and isinstance(node := undress(node), (*_KEEPS_ROLE, *_TRUNCATES)):
            node = node.this
        return field_of(node) if node else None

    @property
    def plain(self) -> bool:
        return field_of(self.inlined) is not None

    @property
    def summarised(self) -> bool:
        """Whether a GROUP BY or DISTINCT lies between the join and the stored rows."""
        paths = (origin.path for origin in origins_in(self.inlined) if origin)
        relations = (source.relation for path in paths for source in path)
        return any(isinstance(r, Block | SetOperation) and r.collapses for r in relations)


@dataclass
class ColumnPair:
    """Two stored columns that a join equates."""

    left: JoinSide
    right: JoinSide
    fields: tuple[Field, Field]

    @property
    def temporal(self) -> bool:
        return any(field.temporal for field in self.fields)

    def __str__(self) -> str:
        return "{} = {}".format(*self.fields)


@dataclass
class TablePair:
    """What a join equates between two stored tables, and how that stands with the model."""

    basis: JoinBasis
    pairs: list[ColumnPair] = field(default_factory=list)
    extras: list[ColumnPair] = field(default_factory=list)  # further equalities that only filter
    relationship: Relationship | None = None
    number: Key = ()  # the half of a key that is written, if it is a table's own number
    suspect: ColumnPair | None = None  # the pair that the model does not account for
    computed: list[tuple[JoinSide, JoinSide]] = field(default_factory=list)

    @property
    def tables(self) -> tuple[Table, Table]:
        left, right = self.pairs[0].fields
        return left.table, right.table


class Roles:
    """Judges joins by a model's declarations and names."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._keys_by_entity: dict[str, list[Field]] = defaultdict(list)
        self._keys_by_name: dict[str, list[Field]] = defaultdict(list)
        for table in catalog.tables.values():
            for key in (key[0] for key in table.keys[:1] if len(key) == 1):
                self._keys_by_entity[naming.entity(table)].append(key)
                if naming.is_specific(key):
                    self._keys_by_name[key.name].append(key)

    def table_pairs(self, joins: list[Join], statement: BoundQuery) -> list[list[TablePair]]:
        """For each of one block's joins, a table_pair for each pair of tables behind it."""
        found = [self._table_pairs(join, statement) for join in joins]
        sound = Groups()
        for join, table_pairs in zip(joins, found, strict=True):
            if any(m.basis in (JoinBasis.DECLARED, JoinBasis.FOLLOWS) for m in table_pairs):
                sound.link(join.left, join.right)
        for join, table_pairs in zip(joins, found, strict=True):
            for table_pair in table_pairs if sound.linked(join.left, join.right) else ():
                if table_pair.suspect and not any(map(self._identifies, table_pair.suspect.fields)):
                    table_pair.basis, table_pair.extras = JoinBasis.COMPARES, table_pair.pairs
        return found

    def named_keys(self, column: Field) -> list[Field]:
        """The keys that the column's name points to: `customers.id` for `billing_customer_id`."""
        before = naming.stem(column) or ()
        by_entity = (self._keys_by_entity.get("_".join(before[n:])) for n in range(len(before)))
        named = [*self._keys_by_name.get(column.name, []), *next(filter(None, by_entity), [])]
        return [key for key in named if key is not column]

    def identifies(self, column: Field) -> Field | None:
        """The key that the column stands for by declaration: what it refers to, or itself."""
        targets = self.catalog.targets(column)
        return targets[-1] if targets else column if self._identifies(column) else None

    def kinds(self, column: Field) -> set[str]:
        """What the column identifies, by declaration or else by name."""
        key = self.identifies(column)
        named = self.named_keys(column) if key in (None, column) else []
        return {naming.entity(each.table) for each in ([key] if key else []) + named}

    def _identifies(self, column: Field) -> bool:
        catalog = self.catalog
        return column.is_key or catalog.is_target(column) or bool(catalog.targets(column))

    def _table_pairs(self, join: Join, statement: BoundQuery) -> list[TablePair]:
        if not join.equalities:
            return [TablePair(JoinBasis.COMPUTED)]
        table_pairs: list[TablePair] = []
        lefts, rights = (_ends(list(side)) for side in zip(*join.equalities, strict=True))
        for left_ends, right_ends in ((left, right) for left in lefts for right in rights):
            by_tables: dict[tuple[Table, Table], list[ColumnPair]] = defaultdict(list)
            computed = []
            for left, right in zip(left_ends, right_ends, strict=True):
                if left.field and right.field:
                    pair = ColumnPair(left, right, (left.field, right.field))
                    by_tables[left.field.table, right.field.table].append(pair)
                else:
                    computed.append((left, right))
            table_pairs += (self._table_pair(pairs, statement) for pairs in by_tables.values())
            if computed:
                table_pairs.append(TablePair(JoinBasis.COMPUTED, computed=computed))
        return table_pairs

    def _table_pair(self, pairs: list[ColumnPair], statement: BoundQuery) -> TablePair:
        written = {frozenset(pair.fields): pair for pair in pairs}
        kin = [pair for pair in written.values() if self._share_a_key(*pair.fields)]
        others = [pair for pair in written.values() if not self._share_a_key(*pair.fields)]
        relationships = self.catalog.between(*(field.table for field in pairs[0].fields))
        for relationship in sorted(relationships, key=lambda each: -len(each.pairs)):
            if all(frozenset(ends) in written for ends in relationship.pairs):
                matched = [written[frozenset(ends)] for ends in relationship.pairs]
                return TablePair(JoinBasis.DECLARED, matched, others, relationship)
        if not others:
            return self._of_kin(kin, relationships)
        if _holds_a_key(kin):
            return TablePair(JoinBasis.FOLLOWS, kin, others)
        suspects = [pair for pair in others if not pair.temporal]
        if not suspects and any(end.summarised for p in others for end in (p.left, p.right)):
            computed = [(pair.left, pair.right) for pair in others]
            return TablePair(
                JoinBasis.FOLLOWS if kin else JoinBasis.COMPUTED, kin, computed=computed
            )
        conflict = next((pair for pair in suspects if self._conflict(pair, statement)), None)
        basis = JoinBasis.CONFLICT if conflict else JoinBasis.UNDECLARED
        return TablePair(basis, [*kin, *others], suspect=conflict or (suspects or others)[0])

    def _of_kin(self, pairs: list[ColumnPair], relationships: list[Relationship]) -> TablePair:
        """Columns that hold the same keys, which may still be only part of a composite one."""
        halved = next((each for each in relationships if _is_half_of(each, pairs)), None)
        shared = {key for pair in pairs for column in pair.fields for key in self._reach(column)}
        keys = dict.fromkeys(key for each in sorted(shared, key=str) for key in each.table.keys)
        if sum(len(key) for key in keys if shared.issuperset(key)) >= len(pairs):
            return TablePair(
                JoinBasis.FOLLOWS, pairs, relationship=halved
            )  # whole keys of their own
        left, right = (column.table for column in pairs[0].fields)
        for key in keys:
            number = tuple(column for column in key if column in shared)
            ends = [(self._holder(left, column), self._holder(right, column)) for column in key]
            whole = tuple((one, other) for one, other in ends if one and other)
            numbered = key[-1] in shared and naming.numbers_rows(key[-1])  # as by a branch
            if numbered and len(number) < len(whole) == len(key):
                implied = halved or Relationship(whole, "many_to_one")
                return TablePair(JoinBasis.HALF_KEY, pairs, relationship=implied, number=number)
        basis = JoinBasis.HALF_KEY if halved else JoinBasis.FOLLOWS
        return TablePair(basis, pairs, relationship=halved)

    def _reach(self, column: Field) -> set[Field]:
        return {column, *self.catalog.targets(column)}

    def _holder(self, table: Table, key: Field) -> Field | None:
        """The table's column that is `key`, or refers to it."""
        return next((each for each in table.fields.values() if key in self._reach(each)), None)

    def _share_a_key(self, left: Field, right: Field) -> bool:
        return not self._reach(left).isdisjoint(self._reach(right))

    def _conflict(self, pair: ColumnPair, statement: BoundQuery) -> bool:
        """Whether both columns are declared to identify something, and not the same thing."""
        left, right = pair.fields
        if not (self._identifies(left) and self._identifies(right)) or share_a_name(pair):
            return False
        homes = [{key.table for key in self._reach(end)} for end in pair.fields]
        if homes[0] & homes[1]:
            return True  # two keys of one table, such as its surrogate and its natural key
        if not self._entities(left).isdisjoint(self._entities(right)):
            return False
        if any(_is_told_apart(column, statement) for column in pair.fields):
            return False
        # Text does not overlap by accident, so the data can speak for a key the model leaves alone.
        loose = (
            f for f in pair.fields if not (self.catalog.targets(f) or self.catalog.is_target(f))
        )
        return not any(column.kind is ColumnType.TEXT for column in loose)

    def _entities(self, column: Field) -> set[str]:
        keys = self.catalog.targets(column) or [column, *self.named_keys(column)]
        own = [column] if column.is_key else []
        return {naming.entity(key.table) for key in (*keys, *own)}


def stored_sides(pairs: list[ColumnPair]) -> list[list[exp.Expr]]:
    """The left ends, then the right ones, each as an expression over its stored table."""
    ends = ([pair.left for pair in pairs], [pair.right for pair in pairs])
    return [[end.over_table for end in side if end.over_table] for side in ends]


def share_a_name(pair: ColumnPair) -> bool:
    left, right = pair.fields
    return left.name.lower() == right.name.lower() and naming.is_specific(left)


def _is_told_apart(column: Field, statement: BoundQuery) -> bool:
    """Whether the statement picks one of the tables that a polymorphic column refers to."""
    sibling = naming.discriminator(column)
    return sibling is not None and sibling in fields_tested(statement.conditions)


def _is_half_of(relationship: Relationship, pairs: list[ColumnPair]) -> bool:
    declared = {frozenset(ends) for ends in relationship.pairs}
    return all(frozenset(pair.fields) in declared for pair in pairs)


def _holds_a_key(pairs: list[ColumnPair]) -> bool:
    columns = {column for pair in pairs for column in pair.fields}
    return any(columns.issuperset(key) for column in columns for key in column.table.keys)


def _ends(side: list[exp.Expr]) -> list[list[JoinSide]]:
    """The side's expressions inlined together, so that each variant keeps to one UNION arm."""
    together = exp.Tuple(expressions=[expression.copy() for expression in side])
    return [
        [
            JoinSide(written, through_recursion(unwrap(inlined)))
            for written, inlined in zip(side, variant.expressions, strict=True)
        ]
        for variant in inline(together)
    ]
