"""What a warehouse says about its own tables."""

from dataclasses import dataclass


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
