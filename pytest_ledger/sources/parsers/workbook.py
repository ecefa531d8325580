"""XLS, XLSX and ODS workbooks: a grid for each worksheet, with formulas' cached results."""

from datetime import date, datetime, time, timedelta
from io import BytesIO
from math import isfinite
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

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
        last_row, last_column = sheet.end or (0, 0)
        cells += (last_row + 1) * (last_column + 1)
        if cells > limits.GRID_CELLS:
            raise LedgerError(
                f"{source.name} spans more than the limit of {limits.GRID_CELLS:,} cells:"
                " name the ones you need in artifact.sheets"
            )
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        grids.append(Grid(name, [[_value(value) for value in row] for row in rows]))
    return grids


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
