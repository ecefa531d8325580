"""What a user can say to settle an ambiguous file."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from pytest_ledger.errors import LedgerError

_CHOICES = {"decimal": ("point", "comma"), "percent": ("fraction", "points")}


@dataclass(frozen=True, slots=True)
class SheetOptions:
    """Each is `--NAME` to `ledger check` and `--ledger-NAME` to pytest, and takes one string."""

    sheet: str | None = None
    columns: str | None = None
    decimal: str | None = None
    percent: str | None = None

    HELP: ClassVar[dict[str, str]] = {
        "sheet": "the sheet to read, when several in a workbook hold statements",
        "columns": "which header holds what, as in 'statement=New SQL,expected=Finance total'",
        "decimal": "point or comma: the decimal mark of expected values such as 1.200",
        "percent": "fraction or points: whether an expected 12 percent is 0.12 or 12",
    }

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (given := getattr(self, name)) not in (None, *choices):
                raise LedgerError(f"{option(name)} takes {' or '.join(choices)}, not {given!r}")

    @classmethod
    def from_arguments(cls, arguments: Any, prefix: str = "") -> Self:
        """From an argparse namespace. The prefix of pytest's `config.option` is `ledger_`."""
        return cls(**{field.name: getattr(arguments, prefix + field.name) for field in fields(cls)})


def option(name: str, value: str = "") -> str:
    """How a message names an option."""
    return f"{f'--{name} {value}'.strip()} (in pytest, --ledger-{name})"
