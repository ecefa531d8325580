"""A model put together from someone else's description, leaving out what does not fit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pytest_ledger.semantic.model import Cardinality, Model, Origin, Relationship, Table
from pytest_ledger.semantic.names import Misfit, NameIndex, table_keys


class Draft:
    def __init__(self, origin: Origin, dialect: str | None = None) -> None:
        self.dialect = dialect  # of the SQL in the description
        self.model = Model(tables={}, origin=origin, guess_sensitive=origin != "agami")
        self.names = NameIndex(self.model)
        self.notices: list[str] = []
        self._related: set[frozenset[frozenset[str]]] = set()

    def set_tables(self, tables: Sequence[tuple[str, Table]]) -> list[str]:
        """Take (name, table) pairs and return their keys."""
        keys = table_keys([(table.schema_name, name) for name, table in tables])
        self.model.tables = {key: table for key, (_, table) in zip(keys, tables, strict=True)}
        self.names = NameIndex(self.model)
        return keys

    def finished(self) -> tuple[Model, list[str]]:
        return self.model, list(dict.fromkeys(self.notices))

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Import one thing, or say why it was dropped."""
        try:
            yield
        except Misfit as misfit:
            self.notices.append(f"dropped {what}: {misfit}")
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            # Another tool's files change between versions, and one entry must not stop the rest.
            self.notices.append(f"dropped {what}: it has a form that cannot be read")

    def add_key(self, table: str, columns: Sequence[str], *, primary: bool) -> None:
        """The first primary key is the table's grain, and any other key is `unique`."""
        entry, key = self.model.tables[table], self.names.key(table, columns)
        if primary and not entry.key:
            entry.key = key
            entry.unique = [other for other in entry.unique if set(other) != set(key)]
        elif key and set(key) not in map(set, [entry.key, *entry.unique]):
            entry.unique.append(key)

    def is_unique(self, table: str, columns: Sequence[str]) -> bool:
        entry, given = self.model.tables[table], set(self.names.key(table, columns))
        return any(key and given.issuperset(key) for key in [entry.key, *entry.unique])

    def relate(
        self,
        source: tuple[str, Sequence[str]],
        target: tuple[str, Sequence[str]],
        cardinality: Cardinality = "many_to_one",
    ) -> None:
        """Add a relationship between two (table, columns), unless it is there either way round."""
        sources, targets = (
            [f"{table}.{c}" for c in columns] for table, columns in (source, target)
        )
        found = self.names.relationship(
            Relationship(source=sources, target=targets, cardinality=cardinality)
        )
        if found.pairs not in self._related:
            self._related.add(found.pairs)
            self.model.relationships.append(found)
