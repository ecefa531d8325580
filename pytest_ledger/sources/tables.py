"""Finding the labelled numbers in a grid, for the draft of a spec."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pytest_ledger.sources.grid import Cell, Grid
from pytest_ledger.sources.spec import PERIODS

_PERIOD_HEADER = re.compile(r"(.*[ _])?(year|period|fy)|", re.IGNORECASE)


class Figure(NamedTuple):
    """A number, with the cells that say what it is."""

    cell: Cell
    labels: tuple[Cell, ...]  # at the start of its row
    header: Cell | None
    period: Cell | None  # the header or label that is a year, a quarter or a month


def period_type(cell: Cell) -> str | None:
    text = str(cell.value).strip()
    kinds = ("calendar_year", "quarter", "month") if text.startswith(("19", "20")) else ()
    return next((kind for kind in kinds if re.fullmatch(PERIODS[kind], text)), None)


def figures(grid: Grid) -> Iterator[Figure]:
    """Each number that follows a label in its row, under the nearest header above it."""
    headers: dict[int, Cell] = {}
    above = "nothing"
    for row in range(1, grid.height + 1):
        cells = [cell for cell in grid.row_cells(row) if str(cell.value).strip()]
        if not cells:
            above = "nothing"
        elif _is_header(cells, above):
            headers = (headers if above == "header" else {}) | {cell.column: cell for cell in cells}
            above = "header"
        elif found := list(_row_figures(cells, headers)):
            yield from found
            above = "figures"


def numbers_in_prose(grid: Grid) -> Iterator[Figure]:
    """The rows of `document_numbers`, each labelled by its number as written and its text."""
    for row in range(2, grid.height + 1):
        yield Figure(grid.cell(row, 5), (grid.cell(row, 4), grid.cell(row, 3)), None, None)


def _is_header(cells: list[Cell], above: str) -> bool:
    """A row of words, or of years where no figures are due: sales can be 2025 too."""
    numbers = [cell for cell in cells if cell.type == "number"]
    if above == "figures" or len(cells) < 2:
        return False
    if not all(map(period_type, numbers)):
        return False
    years = [int(str(cell.value)) for cell in numbers]
    return not years or above != "header" or {abs(a - b) for a, b in pairwise(years)} == {1}


def _row_figures(cells: list[Cell], headers: dict[int, Cell]) -> Iterator[Figure]:
    def is_period(cell: Cell) -> bool:
        header = str(headers[cell.column].value).strip() if cell.column in headers else ""
        may_be_one = cell.type != "number" or _PERIOD_HEADER.fullmatch(header)
        return bool(may_be_one and period_type(cell))

    labels = cells[:1]
    if cells[0].type == "number" and cells[0].column > min(headers, default=cells[0].column):
        return  # a row with no label, such as one that numbers the columns
    for cell in cells[1:]:
        if cell.type == "number" and not (cell.column in headers and is_period(cell)):
            break
        labels.append(cell)
    row_period = next(filter(is_period, labels), None)
    for cell in cells[len(labels) :]:
        if cell.type == "number":
            header = headers.get(cell.column)
            period = header if header and period_type(header) else row_period
            yield Figure(cell, tuple(labels), header, period)
