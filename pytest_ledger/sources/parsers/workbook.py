"""XLS, XLSX and ODS workbooks: a grid for each worksheet, with formulas' cached results."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from io import BytesIO
from itertools import islice
from math import isfinite
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources import limits
from pytest_ledger.sources.grid import DateText, ErrorText, Grid, Value
from pytest_ledger.sources.parsers import Source


def read(source: Source) -> list[Grid]:
    if source.data.startswith(b"PK"):
        from pytest_ledger.sources.parsers.archive import check_unpacked_size

        check_unpacked_size(source.name, source.data)
    try:
        return _grids(source, CalamineWorkbook.from_filelike(BytesIO(source.data)))
    except BaseException as error:
        # The reader is in Rust. Its panics are not an Exception, and their type cannot be imported.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        raise LedgerError(
            f"{source.name} cannot be read as a workbook ({error}): check artifact.parser"
        ) from None


def _grids(source: Source, workbook: CalamineWorkbook) -> list[Grid]:
    names = [each.name for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    wanted = [source.year.text(name) for name in source.artifact.sheets or ()] or names
    grids = []
    cells = 0
    for name in dict.fromkeys(wanted):
        if name not in names:
            raise LedgerError(f"{source.name} has no sheet {name!r} (it has: {names})")
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        rows = []
        for row in _rows(sheet):
            cells += len(row) or 1
            if cells > limits.GRID_CELLS:
                raise LedgerError(
                    f"{source.name} spans more than the limit of {limits.GRID_CELLS:,} cells:"
                    " name the ones you need in artifact.sheets"
                )
            rows.append(row)
        grids.append(Grid(name, rows))
    return grids


def _rows(sheet: CalamineSheet) -> Iterator[list[Value]]:
    """Each row from column A to its last filled cell. One stray cell far out widens them all."""
    if sheet.start is None:
        return
    margin: list[Value] = [None] * sheet.start[1]  # the reader drops empty columns at the left
    for row in sheet.iter_rows(preserve_errors=True):
        filled = (number for number, value in enumerate(row, 1) if value != "")
        width = max(islice(filled, len(row) - row.count("")), default=0)
        yield margin + [_value(value) for value in row[:width]] if width else []


def _value(value: Any) -> Value:
    match value:
        case str():
            return value or None
        case float() if not isfinite(value):
            return ErrorText(value)
        case float():
            return int(value) if value.is_integer() else value
        case datetime() | time():
            return DateText(value.isoformat())
        case date():
            return DateText(f"{value.isoformat()}T00:00:00")
        case timedelta():
            return DateText(value)
        case CellError():
            return ErrorText(value.value)
    whole: int = value
    return whole
