"""Telling what separates the cells of a CSV that a person saved, and reading its rows."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

DELIMITERS = ",;\t|"
SEPARATOR_LINE = re.compile(r'\A"?sep=(.)"?[,;]*(?=[\r\n])')  # Excel's, above the header

NumberedRow = tuple[int, list[str]]  # with the line that it starts on


class BrokenRow(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def numbered_rows(
    lines: Iterable[str], delimiter: str, *, padded: bool = False
) -> Iterator[NumberedRow]:
    """Raises BrokenRow at a stray quote. With `padded`, spaces may follow a delimiter."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    line = 1
    with suppress(csv.Error):
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
        return
    raise BrokenRow(line)


def first_rows(lines: Iterable[str], delimiter: str, *, padded: bool = False) -> list[list[str]]:
    """Leniently, since the delimiter may be wrong and the lines may stop inside a cell."""
    rows = []
    with suppress(csv.Error):  # a cell that is too long for Python ends them
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=padded):
            rows.append(row)
    return rows


def find_delimiter(
    start: str, fit: Callable[[str], tuple[int, ...]], choices: str = DELIMITERS
) -> str:
    """The one that the `start` of the text states, or else the first of those that fit best."""
    stated = SEPARATOR_LINE.match(start)
    return stated[1] if stated else max(choices, key=fit)
