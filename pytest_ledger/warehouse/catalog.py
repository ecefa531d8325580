"""What a warehouse says about its own tables."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True, slots=True)
class ForeignKey:
    columns: tuple[str, ...]
    schema: str | None
    table: str
    references: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class TableInfo:
    """A table or view, with names as the warehouse spells them."""

    schema: str | None
    name: str
    columns: dict[str, str]  # name to the engine's type name, in the table's order
    on_search_path: bool = True  # whether the bare name reaches it
    key: tuple[str, ...] = ()
    unique: tuple[tuple[str, ...], ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    is_view: bool = False  # not a materialized one, whose rows may differ from its query's
    definition: str | None = None  # a view's query, or its whole CREATE VIEW statement
    rows: int | None = field(default=None, compare=False)  # the catalog's estimate; may be stale
    row_id: tuple[str, ...] = ()  # hidden columns that tell its rows apart within one query
    key_is_enforced: bool = False


def with_constraints(
    tables: Iterable[TableInfo], constraints: Iterable[tuple[Any, ...]]
) -> list[TableInfo]:
    """Attaches rows of (schema, table, kind, columns, parent schema, parent, parent columns).

    The kind is `p` for a primary key, `u` for a unique constraint and `f` for a foreign key.
    """
    keys = {}
    unique = defaultdict(list)
    foreign = defaultdict(list)
    for schema, name, kind, columns, parent_schema, parent, references in constraints:
        if kind == "p":
            keys[schema, name] = tuple(columns)
        elif kind == "u":
            unique[schema, name].append(tuple(columns))
        else:
            link = ForeignKey(tuple(columns), parent_schema, parent, tuple(references))
            foreign[schema, name].append(link)

    def constrained(table: TableInfo) -> TableInfo:
        place = table.schema, table.name
        return replace(
            table,
            key=keys.get(place, ()),
            unique=tuple(sorted(set(unique[place]))),
            foreign_keys=tuple(sorted(set(foreign[place]), key=repr)),
        )

    return [constrained(table) for table in tables]
