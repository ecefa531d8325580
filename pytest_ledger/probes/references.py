"""Keys and references that nothing declares: suggested by a name, and then borne out by the data.

Every measurement is of whole tables, so all the statements of a run share it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from pytest_ledger.probes import trees
from pytest_ledger.probes.overlap import Overlap, overlap
from pytest_ledger.probes.scheduler import UNANSWERED, RowSet, Scheduler
from pytest_ledger.probes.tasks import current_job
from pytest_ledger.sql import naming
from pytest_ledger.sql.relations import UnreadableError
from pytest_ledger.sql.roles import MAX_NAMESAKES, SUGGESTED, Roles, abbreviates
from pytest_ledger.sql.tables import ColumnType, Field, Relationship, Table

NEARLY_ALL = 0.9  # of a reference's values are in its key; real tables have a few orphans
MAX_HOPS = 3
MAX_ROUTES = 6  # that are held against the data, for each number of hops
MAX_RIVAL_TABLES = 50

Route = tuple[Relationship, ...]


class Profile(NamedTuple):
    """One column. Its bounds are stored values, so they are compared and never written down."""

    rows: int
    filled: int
    distinct: int
    low: float = 0
    high: float = 0

    @property
    def unique(self) -> bool:
        return 0 < self.distinct == self.filled

    def lies_in(self, other: Profile) -> bool:
        return other.low <= self.low and self.high <= other.high


class References:
    def __init__(self, scheduler: Scheduler, roles: Roles) -> None:
        self.scheduler, self.roles, self.catalog = scheduler, roles, roles.catalog

    def profile(self, column: Field) -> Profile:
        table = column.table
        counts = ["COUNT(*)", "COUNT(_1)", "COUNT(DISTINCT _1)"]
        if column.kind is ColumnType.INTEGER:
            counts += ["CAST(MIN(_1) AS DOUBLE)", "CAST(MAX(_1) AS DOUBLE)"]
        rows = RowSet(lambda columns: trees.select(columns, table.node()))
        wanted = trees.numbered("m", (trees.sql(each, trees.name(column.name)) for each in counts))
        answer = self.scheduler.measure(self.scheduler.tables.setdefault(table, rows), wanted)
        if answer.result is None:
            raise UnreadableError(answer.why_not)
        return Profile(*(int(cell or 0) for cell in answer.result.rows[0]))

    def overlap(self, one: Field, other: Field) -> Overlap:
        return self.overlap_of([(one, other)])

    def overlap_of(self, pairs: Sequence[tuple[Field, Field]]) -> Overlap:
        """Columns that the engine will not compare share nothing; a lost answer is not that."""
        found = overlap(self, [a.node() for a, _ in pairs], [b.node() for _, b in pairs])
        if found.answer.failure in UNANSWERED:
            raise UnreadableError(found.answer.why_not)
        return found

    def is_counter(self, column: Field) -> bool:
        """Whether it runs 1, 2, 3 with few gaps, so that other numbers match it by accident."""
        if column.kind is not ColumnType.INTEGER:
            return False
        found = self.profile(column)
        return found.distinct * 5 > found.high - found.low

    def is_identifier(self, column: Field) -> bool:
        """Whatever its name: a declared key, a first column, or most of another table's first."""
        if self.roles.identifies(column):
            return True
        if column.kind is ColumnType.NUMBER:
            return False
        if column is column.table.first:
            return len(column.table.fields) > 1
        distinct = self.profile(column).distinct

        def holds(key: Field) -> bool:
            rows = key.table.stored.rows or distinct
            if not NEARLY_ALL * distinct <= rows <= 2 * distinct or not self.refers(column, key):
                return False
            return self.overlap(column, key).share(1) >= 0.5

        firsts = (table.first for table in self.catalog.tables.values())
        keys = (key for key in firsts if key and key.declared and key.kind is column.kind)
        return any(current_job().each(holds, islice(keys, MAX_RIVAL_TABLES)))

    def refers(self, column: Field, key: Field) -> bool:
        """Whether `key` is unique and holds nearly all of the column's values."""
        if not self.can_compare(column, key):
            return False
        resolves = self.overlap(column, key).share(0) >= NEARLY_ALL
        return resolves and (key.is_key or self.profile(key).unique)

    def can_compare(self, one: Field, other: Field) -> bool:
        """Other engines than SQLite refuse to compare text with numbers, or fail on the way."""
        kinds = {one.kind, other.kind}
        mixable = {ColumnType.INTEGER, ColumnType.NUMBER}
        mixable |= {ColumnType.TEXT} if self.catalog.engine == "sqlite" else set()
        return kinds <= mixable or kinds in ({ColumnType.TEXT}, {ColumnType.DATE})

    def meaning(self, column: Field) -> Field | None:
        """The key that the column stands for, which may be the column itself."""
        if targets := self.catalog.targets(column):
            return targets[-1]
        if self.roles.identifies(column):
            return column
        if column is naming.likely_key(column.table) and self.profile(column).unique:
            return column
        named = self.roles.named_keys(column) or self.roles.abbreviated_keys(column)
        return next((key for key in named[:MAX_NAMESAKES] if self.refers(column, key)), None)

    def holder(self, table: Table, key: Field) -> Field | None:
        """The table's column that refers to the key."""
        named = (f for f in table.fields.values() if key in self.roles.named_keys(f))
        return next((each for each in named if self.meaning(each) is key), None)

    def between(self, one: Table, other: Table) -> list[Relationship]:
        """The relationships that are declared between two tables, or else those inferred."""
        if declared := self.catalog.between(one, other):
            return declared
        suggested = [
            Relationship(((column, key),), SUGGESTED)
            for table, target in dict.fromkeys([(one, other), (other, one)])
            if (key := naming.likely_key(target))
            for column in table.fields.values()
            if self._suggests(column, key)
        ]
        return self._holding(suggested)

    def of(self, table: Table) -> list[Relationship]:
        """What the table's columns are found to refer to, where that is one key and no other."""
        own = [link for link in self.roles.links[table] if link.pairs[0][0].table is table]
        found = self._holding([link for link in own if link.cardinality == SUGGESTED])
        sources = [link.pairs[0][0] for link in found]
        lone = (link for link in found if sources.count(link.pairs[0][0]) == 1)
        copies = {k for k in found if naming.entity(k.pairs[0][1].table) == naming.entity(table)}
        return [k for k in lone if k not in copies or k.pairs[0][0] is not naming.likely_key(table)]

    def routes(self, start: Table, end: Table) -> list[Route]:
        """The shortest ways to join two tables, directly or through others."""
        if direct := self.between(start, end):
            return [(link,) for link in direct]
        for hops in range(2, MAX_HOPS + 1):
            ways = islice(self._walks(start, end, hops, [start]), MAX_ROUTES)
            if found := [way for way in ways if len(self._holding(list(way))) == hops]:
                return found
        return []

    def descends(self, table: Table, ancestor: Table) -> bool:
        """Whether declared references lead from one table to the other."""
        reached = [table]
        for each in reached:
            ends = (link.pairs[0] for link in self.catalog.relationships)
            reached += {b.table for a, b in ends if a.table is each}.difference(reached)
        return ancestor in reached[1:]

    def has_rival(self, column: Field, key: Field) -> bool:
        """Whether the numbers would do as well for another column, or for another table's key."""
        own, target = self.profile(column), self.profile(key)
        tables = [t for t in self.catalog.tables.values() if t not in (column.table, key.table)]
        if own.distinct < NEARLY_ALL * target.distinct or len(tables) > MAX_RIVAL_TABLES:
            return True
        keys = filter(None, (naming.likely_key(table) or table.first for table in tables))
        siblings = (each for each in column.table.fields.values() if each is not column)

        def fits(rival: Field) -> bool:
            found = self.profile(rival)
            inner, outer = (found, target) if rival.table is column.table else (own, found)
            return outer.unique and inner.lies_in(outer) and inner.distinct * 2 >= outer.distinct

        rivals = [f for f in (*siblings, *keys) if f.kind is ColumnType.INTEGER and f is not key]
        return any(current_job().each(fits, rivals))

    def _suggests(self, column: Field, key: Field) -> bool:
        if column is key or column.sensitive or self.catalog.targets(column):
            return False
        if named := self.roles.named_keys(column):
            return key in named
        is_reference = naming.stem(column) and column is not naming.likely_key(column.table)
        return bool(is_reference) and abbreviates(column, key)

    def _holding(self, links: list[Relationship]) -> list[Relationship]:
        def holds(link: Relationship) -> bool:
            return link.cardinality != SUGGESTED or self.refers(*link.pairs[0])

        held = current_job().each(holds, links)
        return [link for link, is_held in zip(links, held, strict=True) if is_held]

    def _walks(
        self, at: Table, end: Table, hops: int, seen: list[Table], *, rose: bool = False
    ) -> Iterator[Route]:
        """Two children of one parent are not related by it, so no walk goes up and then down."""
        for link in self.roles.links[at]:
            source, target = (column.table for column in link.pairs[0])
            up = source is at
            following = target if up else source
            if following in seen or (rose and not up) or (following is end) != (hops == 1):
                continue
            further = self._walks(following, end, hops - 1, [*seen, following], rose=up)
            yield from ((link, *rest) for rest in (further if hops > 1 else [()]))
