"""How parts are numbered and names are compared."""

from functools import lru_cache

from pytest_ledger.ledger import Part


class Numbering:
    """Hands out unique ids: a repeat takes `#2`, `#3`, in order."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def unique(self, name: str) -> str:
        numbered = name
        while numbered in self._uses:
            self._uses[name] += 1
            numbered = f"{name}#{self._uses[name]}"
        self._uses[numbered] = 1
        return numbered


def number_repeats(parts: list[Part]) -> None:
    if len({part.id for part in parts}) < len(parts):
        ids = Numbering()
        for part in parts:
            part.id = ids.unique(part.id)


def fold(text: str) -> str:
    """Trim, collapse whitespace and lower-case."""
    return " ".join(text.split()).lower()


@lru_cache(maxsize=4096)
def bare(table: str) -> str:
    """A table's name in lower case, without its schema."""
    return table.rpartition(".")[2].lower()


@lru_cache(maxsize=4096)
def about(column: str) -> tuple[str, ...]:
    """Where the model's prose on `table.column` is filed."""
    table, _, name = column.rpartition(".")
    return (bare(table), f"{bare(table)}.{name}") if table else ()
