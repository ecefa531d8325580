"""Finding each record's cells in a grid, checking its guards and working out its value."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from itertools import chain
from math import isfinite
from operator import attrgetter
from typing import NamedTuple
from unicodedata import normalize

from pytest_ledger.sources.grid import Cell, DateText, Grid, Value, column_number, number_or_text
from pytest_ledger.sources.parsers.delimited import DelimitedGrid
from pytest_ledger.sources.problems import Problem
from pytest_ledger.sources.spec import Measure, RecordSet, RowSpec
from pytest_ledger.sources.years import Year

_ARITHMETIC = Context(prec=60)  # whatever the caller's decimal context is


class Link(NamedTuple):
    """A cell that a record rests on, and why."""

    cell: Cell
    role: str


@dataclass(frozen=True)
class Record:
    """One row of a record set, read for one measure."""

    id: str
    record_set: RecordSet
    row: RowSpec
    measure: Measure
    grid: Grid
    value: int | float
    lineage: list[Link]

    @property
    def value_cells(self) -> list[Cell]:
        return [link.cell for link in self.lineage if link.role == "value"]


class RecordReader:
    """Reads one record set. What fails is added to `problems`, and reading goes on."""

    def __init__(self, record_set: RecordSet, grid: Grid, year: Year) -> None:
        self.record_set = record_set
        self.grid = grid
        self.year = year
        self.problems: list[Problem] = []

    def records(self) -> Iterator[Record]:
        prefix = self.year.text(self.record_set.source_record_id_prefix)
        measures = sorted(self.record_set.measures, key=attrgetter("ordinal"))
        for row in sorted(self.record_set.rows, key=attrgetter("ordinal")):
            guards = self._row_guards(row)
            for measure in measures:
                column = self.year.pick(row, "column") or self.year.pick(measure, "column")
                values = self._numbers(row, column, "value")
                divisors = self._numbers(row, measure.divisor_column, "divisor")
                links = [*values, *divisors, *self._column_header(row, measure, column), *guards]
                unique: dict[str, Link] = {}
                for link in links:
                    unique.setdefault(link.cell.address, link)
                yield Record(
                    id=f"{prefix}.{row.value_id}.{measure.measure_id}",
                    record_set=self.record_set,
                    row=row,
                    measure=measure,
                    grid=self.grid,
                    value=self._value(row, measure, values, divisors),
                    lineage=list(unique.values()),
                )

    def _row_guards(self, row: RowSpec) -> list[Link]:
        header = row.label if row.expected_row_header is None else row.expected_row_header
        self._guard(row.expected_row_header_column, row.row_number, header, "row header")
        self._check_width(row)
        links = []
        ends: dict[str | int, int] = {"start": row.numbers[0], "end": row.numbers[-1]}
        for guard in row.guard_cells:
            number = ends.get(guard.row) or int(guard.row)
            cell = self._guard(guard.column, number, guard.expected_value, guard.label)
            links.append(Link(cell, "guard"))
        for labels in row.range_label_guards:
            for number, expected in zip(row.numbers, chain(*labels.expected_values), strict=True):
                cell = self._guard(labels.column, number, expected, labels.label)
                links.append(Link(cell, "range_label"))
        return links

    def _column_header(self, row: RowSpec, measure: Measure, column: str | None) -> list[Link]:
        number = row.expected_column_header_row or measure.expected_column_header_row
        for axis in (row, measure):
            expected = self.year.pick(axis, "expected_column_header")
            if column and number and expected is not None:
                return [Link(self._guard(column, number, expected, "column header"), "header")]
        return []

    def _guard(self, column: str, row: int, template: Value, label: str) -> Cell:
        cell = self.grid.cell(row, column_number(column))
        expected = self.year.value(template)
        if not _agrees(cell.value, expected):
            message = f"{label} should be {expected!r}, and {_found(cell)}"
            self._fail("guard_failed", cell, message + self._elsewhere_in_row(row, expected))
        return cell

    def _elsewhere_in_row(self, row: int, expected: Value) -> str:
        """A publisher inserts a column, or a spec was written without counting merged cells."""
        found = [cell for cell in self.grid.row_cells(row) if _agrees(cell.value, expected)]
        return f" ({found[0].address} has that value)" if len(found) == 1 else ""

    def _check_width(self, row: RowSpec) -> None:
        """A record with more fields than the header has its values under the wrong names."""
        if isinstance(self.grid, DelimitedGrid):
            width = len(self.grid.rows[0])
            for number in row.numbers[: self.grid.height]:
                if any(value is not None for value in self.grid.values(number)[width:]):
                    self._fail(
                        "ragged_row",
                        self.grid.cell(number, width + 1),
                        f"record {self.grid.file_row(number)} of the file has more fields than the"
                        f" header's {width}: check its quotes, delimiter and header_row",
                    )

    def _check_decimal_mark(self, cell: Cell) -> None:
        """Where 12,5 is a decimal, 1,250 and 1.250 do not mean what they would be read as."""
        if isinstance(self.grid, DelimitedGrid) and cell.column in self.grid.decimal_commas:
            example = self.grid.decimal_commas[cell.column]
            message = f"the column has decimal commas ({example}), and only points are read"
            self._fail("decimal_comma", cell, message)

    def _numbers(self, row: RowSpec, column: str | None, role: str) -> list[Link]:
        links = []
        for number in row.numbers if column else ():
            cell = self.grid.cell(number, column_number(column))
            if cell.type == "number":
                self._check_decimal_mark(cell)
                links.append(Link(cell, role))
                continue
            self._fail("not_a_number", cell, f"the {role} should be a number, and {_found(cell)}")
            if number > self.grid.height:
                break
        return links

    def _value(
        self, row: RowSpec, measure: Measure, values: list[Link], divisors: list[Link]
    ) -> int | float:
        with localcontext(_ARITHMETIC):
            value = _total(values) * measure.value_scale * row.value_scale
            if divisors and not _total(divisors):
                self._fail("zero_divisor", divisors[0].cell, "the divisor is 0")
            elif divisors:
                value /= _total(divisors)
            if step := measure.round_to:
                value = (value / step).to_integral_value(ROUND_HALF_UP) * step
            if not isfinite(float(value)):
                self._fail("out_of_range", values[0].cell, "the scaled value is too large")
            return int(value) if value == value.to_integral_value() else float(value)

    def _fail(self, code: str, cell: Cell, message: str) -> None:
        reader = f" (as read by {self.grid.reader})" if self.grid.reader else ""
        where = f"{self.grid.name}!{cell.address}"
        self.problems.append(
            Problem(code, f"{where}: {message}{reader}", self.grid.name, cell.address)
        )


def _total(links: list[Link]) -> Decimal:
    return sum((Decimal(repr(link.cell.value)) for link in links), Decimal(0))


def _found(cell: Cell) -> str:
    return "is empty" if cell.value is None else f"is {cell.value!r:.300}"


def _agrees(found: Value, expected: Value) -> bool:
    """Compare as text without whitespace, which readers of one file disagree on."""
    if isinstance(found, DateText) and found == f"{expected}T00:00:00":
        return True
    if type(found) in (int, float):
        return found == number_or_text(str(expected).strip())
    return _letters(found) == _letters(expected)


def _letters(value: Value) -> str:
    return "" if value is None else normalize("NFC", "".join(str(value).split()))
