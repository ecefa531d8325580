"""The cells of an Excel or OpenDocument workbook."""

import zipfile
from math import prod
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from pytest_ledger.errors import LedgerError
from pytest_ledger.statements.headers import SheetRow
from pytest_ledger.text import MEGABYTE, check_size, some_of

MAX_UNPACKED = 200 * MEGABYTE
MAX_CELLS = 20_000_000


def read_sheets(path: Path, only: str | None) -> dict[str, list[SheetRow]]:
    """The rows that are not empty, of the sheet named or else of every visible one."""
    check_size(path, MAX_UNPACKED)
    try:
        _check_unpacked_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            return {name: _rows(path, book, name) for name in _names(path, book, only)}
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise LedgerError(f"{path} cannot be read as a workbook: {error}") from None


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise LedgerError(f"{path} unpacks to more than {MAX_UNPACKED // MEGABYTE} MB")


def _names(path: Path, book: CalamineWorkbook, only: str | None) -> list[str]:
    if only is None:
        return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    for name in book.sheet_names:
        if name.strip().casefold() == only.strip().casefold():
            return [name]
    raise LedgerError(f"{path} has no sheet {only!r}, only {some_of(book.sheet_names)}")


def _rows(path: Path, book: CalamineWorkbook, name: str) -> list[SheetRow]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if prod(last + 1 for last in sheet.end or ()) > MAX_CELLS:
        raise LedgerError(f"{path}: {name} spans more than {MAX_CELLS:,} cells; delete stray ones")
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = ((line, [_cell(value) for value in cells]) for line, cells in enumerate(grid, 1))
    return [(line, cells) for line, cells in rows if any(cell != "" for cell in cells)]


def _cell(value: Any) -> Any:
    if isinstance(value, CellError):
        return value.value
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else value
