"""What a user can say to settle an ambiguous file, or to choose among a dbt project's models."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_ledger.errors import LedgerError
from pytest_ledger.options import option

_CHOICES = {"decimal": ("point", "comma"), "percent": ("fraction", "points")}


@dataclass(frozen=True, slots=True)
class SheetOptions:
    """Each is `--NAME` to `ledger check` and `--ledger-NAME` to pytest, and takes one string."""

    sheet: str | None = None
    columns: str | None = None
    decimal: str | None = None
    percent: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (given := getattr(self, name)) not in (None, *choices):
                raise LedgerError(f"{option(name)} takes {' or '.join(choices)}, not {given!r}")


@dataclass(frozen=True, slots=True)
class DbtOptions:
    """Each means what dbt's own option of that name does."""

    target: str | None = None
    profiles_dir: str | None = None
    select: Sequence[str] = ()
    exclude: Sequence[str] = ()
    state: str | None = None

    @property
    def selects(self) -> bool:
        return bool(self.select or self.exclude or self.state)


def param_in(text: str) -> tuple[str, str] | None:
    """The name and value of `id = 7`. The name may keep its mark, as in `:id` or `$1`."""
    found = re.fullmatch(r"(?s)\s*[:$@?]?([\w.:-]+)\s*=(.*)", text)
    return (found[1], found[2].strip()) if found else None
