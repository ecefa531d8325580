"""A sheet of cells, addressed as a spreadsheet is. Every parser produces these."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

Value = str | int | float | bool | None

_NUMBER = re.compile(
    r"[-+]?(?:(?:[0-9]{1,30}|[0-9]{1,3}(?:,[0-9]{2,3}){0,9},[0-9]{3})(\.[0-9]*)?|(\.[0-9]+))"
    r"([eE][-+]?[0-9]{1,2})?"
)


class DateText(str):
    """A date or a time, in ISO form."""


class ErrorText(str):
    """A spreadsheet's error, such as #DIV/0!."""


class Cell(NamedTuple):
    row: int
    column: int
    value: Value

    @property
    def address(self) -> str:
        return f"{column_name(self.column)}{self.row}"

    @property
    def type(self) -> str:
        return _TYPES[type(self.value)]


_TYPES = {
    type(None): "empty",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "text",
    DateText: "date",
    ErrorText: "error",
}


@dataclass
class Grid:
    name: str
    rows: list[list[Value]]
    # The library, where its versions lay the same file out differently.
    reader: str | None = field(default=None, kw_only=True)

    @property
    def height(self) -> int:
        return len(self.rows)

    def cell(self, row: int, column: int) -> Cell:
        """The cell at a position counted from 1. Past the edge, cells are empty."""
        values = self.values(row)
        return Cell(row, column, values[column - 1] if column <= len(values) else None)

    def values(self, row: int) -> list[Value]:
        return self.rows[row - 1] if row <= len(self.rows) else []

    def file_row(self, row: int) -> int:
        """Where a row of the grid is in the publisher's file."""
        return row

    def row_cells(self, row: int) -> list[Cell]:
        """The filled cells of one row."""
        values = enumerate(self.values(row), 1)
        return [Cell(row, column, value) for column, value in values if value is not None]

    def filled_cells(self) -> Iterator[Cell]:
        for row in range(1, len(self.rows) + 1):
            yield from self.row_cells(row)


def number_or_text(text: str, digits: str | None = None) -> Value:
    """Read `digits` (by default `text`) as a number, or else keep `text`.

    Commas are dropped only where they group thousands, so the decimal comma of 12,5 is never 125.
    """
    match = _NUMBER.fullmatch((text if digits is None else digits).replace("\N{MINUS SIGN}", "-"))
    if not match:
        return text or None
    number = match[0].replace(",", "")
    return float(number) if match.lastindex else int(number)


@cache
def column_name(number: int) -> str:
    above, letter = divmod(number - 1, 26)
    return (column_name(above) if above else "") + chr(ord("A") + letter)


@cache
def column_number(name: str) -> int:
    return (column_number(name[:-1]) * 26 if name[1:] else 0) + ord(name[-1]) - ord("A") + 1
