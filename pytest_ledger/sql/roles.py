"""What the model says about the columns that a join equates, before any data is looked at."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import chain

from sqlglot import exp

from pytest_ledger.sql import naming
from pytest_ledger.sql.joins import Groups, Join
from pytest_ledger.sql.lineage import (
    field_of,
    inline,
    origins_in,
    row_of,
    through_recursion,
)
from pytest_ledger.sql.relations import Block, SetOperation
from pytest_ledger.sql.syntax import picked, undress, unwrap
from pytest_ledger.sql.tables import Catalog, ColumnType, Field, Key, Relationship, Table

SUGGESTED = "suggested"  # the cardinality of a link that no model declares
MAX_NAMESAKES = 4  # of the tables that one name may point to
_KEEPS_ROLE = (exp.Lower, exp.Upper, exp.Trim, exp.Collate, exp.Date, exp.TsOrDsToDate)
_STRINGS_TOGETHER = (exp.Concat, exp.DPipe)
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
        for key in filter(None, map(naming.likely_key, catalog.tables.values())):
            self._keys_by_entity[naming.entity(key.table)].append(key)
            for name in naming.called(key):
                self._keys_by_name[name].append(key)

    def table_pairs(self, joins: list[Join]) -> list[list[TablePair]]:
        """For each of one block's joins, a table_pair for each pair of tables behind it."""
        found = [self._table_pairs(join) for join in joins]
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
        by_entity = map(self._keys_by_entity.get, naming.subjects(column))
        by_name = (self._keys_by_name.get(name, []) for name in sorted(naming.called(column)))
        named = [*chain.from_iterable(by_name), *next(filter(None, by_entity), [])]
        keys = [key for key in dict.fromkeys(named) if key is not column]
        return [k for k in keys if k.table.stored.schema == column.table.stored.schema] or keys

    def abbreviated_keys(self, column: Field) -> list[Field]:
        """The one key that a short name may point to: `departments.id` for `dept_id`."""
        if len("".join(naming.stem(column) or ())) < 3:
            return []
        keys = chain.from_iterable(self._keys_by_entity.values())
        found = [key for key in keys if abbreviates(column, key)]
        return found if len(found) == 1 else []

    def identifies(self, column: Field) -> Field | None:
        """The key that the column stands for by declaration: what it refers to, or itself."""
        targets = self.catalog.targets(column)
        return targets[-1] if targets else column if self._identifies(column) else None

    def kinds(self, column: Field) -> set[str]:
        """What the column identifies, by declaration or else by name."""
        keys = self.catalog.targets(column) or self.named_keys(column)
        own = [column] if column.is_key or column is naming.likely_key(column.table) else []
        return {naming.entity(key.table) for key in (*keys, *own)}

    def named_alike(self, left: Field, right: Field) -> bool:
        """Whether the two names suggest one thing, as `customer_id` and `customers.id` do."""
        if naming.called(left) & naming.called(right) or self.kinds(left) & self.kinds(right):
            return True
        if left.name.lower() == right.name.lower() and not (self.kinds(left) or self.kinds(right)):
            return True
        return any(
            key is naming.likely_key(key.table)
            and not self.kinds(column)
            and abbreviates(column, key)
            for column, key in ((left, right), (right, left))
        )

    @cached_property
    def links(self) -> dict[Table, list[Relationship]]:
        """Each table's declared relationships, and those that names suggest, in both directions."""
        found: dict[Table, list[Relationship]] = defaultdict(list)
        columns = (f for table in self.catalog.tables.values() for f in table.fields.values())
        suggested = [
            Relationship(((column, key),), SUGGESTED)
            for column in columns
            if not self.catalog.targets(column) and not column.sensitive
            for key in self.named_keys(column)[:MAX_NAMESAKES]
        ]
        for link in (*self.catalog.relationships, *suggested):
            for table in {column.table for column in link.pairs[0]}:
                found[table].append(link)
        return found

    def _identifies(self, column: Field) -> bool:
        catalog = self.catalog
        return column.is_key or catalog.is_target(column) or bool(catalog.targets(column))

    def _table_pairs(self, join: Join) -> list[TablePair]:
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
                    for pair in _ingredients(left, right):
                        by_tables[pair.fields[0].table, pair.fields[1].table].append(pair)
            table_pairs += map(self._table_pair, by_tables.values())
            if computed:
                table_pairs.append(TablePair(JoinBasis.COMPUTED, computed=computed))
        return table_pairs

    def _table_pair(self, pairs: list[ColumnPair]) -> TablePair:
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
        lined_up = [p for p in others if p.temporal and (p.left.summarised or p.right.summarised)]
        computed = [(pair.left, pair.right) for pair in lined_up]
        if not suspects and lined_up:
            return TablePair(
                JoinBasis.FOLLOWS if kin else JoinBasis.COMPUTED, kin, computed=computed
            )
        conflict = next(filter(self._conflict, suspects), None)
        return TablePair(
            JoinBasis.CONFLICT if conflict else JoinBasis.UNDECLARED,
            [*kin, *(pair for pair in others if pair not in lined_up)],
            suspect=conflict or min(suspects or others, key=self._by_doubt),
            computed=computed,
        )

    def _by_doubt(self, pair: ColumnPair) -> int:
        """The pair to judge a join by: one that seems to be its key, or else the least likely."""
        if not self.named_alike(*pair.fields):
            return 1
        return 0 if any(end is naming.likely_key(end.table) for end in pair.fields) else 2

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
            numbered = key[-1] in shared and self._numbers_rows(key[-1])
            if numbered and len(number) < len(whole) == len(key):
                implied = halved or Relationship(whole, "many_to_one")
                return TablePair(JoinBasis.HALF_KEY, pairs, relationship=implied, number=number)
        basis = JoinBasis.HALF_KEY if halved else JoinBasis.FOLLOWS
        return TablePair(basis, pairs, relationship=halved)

    def _numbers_rows(self, column: Field) -> bool:
        """Whether other tables find a row by it, as by a bill's number within its branch."""
        own = not (column.temporal or self.catalog.targets(column))
        return own and self.catalog.is_target(column)

    def _reach(self, column: Field) -> set[Field]:
        return {column, *self.catalog.targets(column)}

    def _holder(self, table: Table, key: Field) -> Field | None:
        """The table's column that is `key`, or refers to it."""
        return next((each for each in table.fields.values() if key in self._reach(each)), None)

    def _share_a_key(self, left: Field, right: Field) -> bool:
        return not self._reach(left).isdisjoint(self._reach(right))

    def _conflict(self, pair: ColumnPair) -> bool:
        """Whether both columns are declared to identify something, and not the same thing."""
        if not all(map(self._identifies, pair.fields)):
            return False
        if self.in_one_table(pair):
            return True
        # Text does not overlap by accident, so the data can speak for a key the model leaves alone.
        loose = (
            f for f in pair.fields if not (self.catalog.targets(f) or self.catalog.is_target(f))
        )
        return not any(column.kind is ColumnType.TEXT for column in loose)

    def in_one_table(self, pair: ColumnPair) -> bool:
        """Whether the two stand for keys of one table, such as its surrogate and natural keys."""
        one, other = ({key.table for key in self._reach(end)} for end in pair.fields)
        return bool(one & other)


def stored_sides(pairs: list[ColumnPair]) -> list[list[exp.Expr]]:
    """The left ends, then the right ones, each as an expression over its stored table."""
    ends = ([pair.left for pair in pairs], [pair.right for pair in pairs])
    return [[end.over_table for end in side if end.over_table] for side in ends]


def abbreviates(column: Field, key: Field) -> bool:
    """Whether the column's name may be short for the key's table, as `cust_id` for `customers`."""
    subjects = naming.subjects(column) if column.table is not key.table else []
    return any(naming.shortens(subject, key.table) for subject in subjects)


def _ingredients(left: JoinSide, right: JoinSide) -> list[ColumnPair]:
    """The columns that two keys are made of, where both are hashed or strung together alike."""
    if not (left.over_table and right.over_table and left.over_table.find(*_STRINGS_TOGETHER)):
        return []
    lefts, rights = (list(side.dfs()) for side in (left.over_table, right.over_table))
    if list(map(type, lefts)) != list(map(type, rights)):
        return []
    found = [
        ColumnPair(JoinSide(left.written, one), JoinSide(right.written, other), (a, b))
        for one, other in zip(lefts, rights, strict=True)
        if (a := field_of(one)) and (b := field_of(other))
    ]
    return found if len(found) > 1 else []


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
