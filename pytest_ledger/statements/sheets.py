"""CSV, TSV and Excel sheets of questions, statements and expected values."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from pytest_ledger.delimiters import (
    DELIMITERS,
    SEPARATOR_LINE,
    BrokenRow,
    find_delimiter,
    first_rows,
    numbered_rows,
)
from pytest_ledger.errors import LedgerError
from pytest_ledger.options import option
from pytest_ledger.statements.headers import (
    ROWS_SEARCHED,
    Header,
    SheetRow,
    assign_columns,
    find_header,
    looks_like_sql,
)
from pytest_ledger.statements.options import SheetOptions
from pytest_ledger.statements.records import Record, from_records
from pytest_ledger.statements.statement import Statement
from pytest_ledger.text import some_of

_TOTAL = re.compile(r"(?i)(?:grand |sub)?(?:totals?|sum):?")


def read_delimited(path: Path, text: str, options: SheetOptions) -> list[Statement]:
    limit = csv.field_size_limit(len(text) + 1)
    try:
        delimiter = _delimiter(path, text, options)
        lines = io.StringIO(SEPARATOR_LINE.sub("", text))
        rows = list(_filled(numbered_rows(lines, delimiter, padded=True)))
    except BrokenRow as row:
        problem = 'a quoted cell does not end where it should; inside one, write " as ""'
        raise LedgerError(f"{path}:{row.line}: {problem}") from None
    finally:
        csv.field_size_limit(limit)
    header = find_header(rows, options)
    if header:
        _check_widths(path, header, rows, delimiter)
    # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
    return _statements(path, rows, header, options, None if delimiter == ";" else "point")


def read_workbook(path: Path, options: SheetOptions) -> list[Statement]:
    from pytest_ledger.statements.workbooks import read_sheets

    sheets = read_sheets(path, options.sheet)
    headers = {name: find_header(rows, options) for name, rows in sheets.items()}
    holders = [
        name
        for name, rows in sheets.items()
        if headers[name] and any(looks_like_sql(c) for _, row in rows[:ROWS_SEARCHED] for c in row)
    ]
    if len(holders) > 1:
        raise LedgerError(
            f"{path}: the sheets {some_of(holders)} all hold statements; choose with "
            f"{option('sheet', 'NAME')}"
        )
    if not sheets:
        return []
    name = next(iter(holders or [name for name in sheets if headers[name]] or sheets))
    return _statements(path, sheets[name], headers[name], options, "point")


def _delimiter(path: Path, text: str, options: SheetOptions) -> str:
    """The one that brings out the most of our headers. SQL is too full of commas to count them."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows = enumerate(first_rows(io.StringIO(text), delimiter, padded=True))
        header = find_header(list(islice(_filled(rows), ROWS_SEARCHED)), options)
        return header.rank if header else (0, 0)

    return find_delimiter(text, fit, "\t,;|" if path.suffix.lower() == ".tsv" else DELIMITERS)


def _filled(rows: Iterable[SheetRow]) -> Iterator[SheetRow]:
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in rows)
    return (row for row in stripped if any(row[1]))


def _check_widths(path: Path, header: Header, rows: Sequence[SheetRow], delimiter: str) -> None:
    """More cells than headers means that a statement was cut at an unquoted delimiter."""
    for line, cells in rows[header.index + 1 :]:
        if any(cells[len(header.labels) :]) and any(map(looks_like_sql, cells)):
            raise LedgerError(
                f"{path}:{line}: this row has more cells than the header; put double quotes "
                f"around a cell that holds {delimiter!r}"
            )


def _statements(
    path: Path,
    rows: Sequence[SheetRow],
    header: Header | None,
    options: SheetOptions,
    usual_mark: str | None,
) -> list[Statement]:
    if not rows:
        return []
    if header is None:
        raise LedgerError(
            f"{path} has no header row; add one, such as question, statement, expected"
        )
    below = rows[header.index + 1 :]
    columns = assign_columns(header, below, options, f"{path}:{rows[header.index][0]}")
    records: list[Record] = []
    for line, cells in below:
        record = {field: cells[at] for field, at in columns.items() if at < len(cells)}
        if not _is_decoration(cells, record, header.labels[columns["statement"]]):
            records.append((line, record))
    return from_records(path, records, options, usual_mark)


def _is_decoration(cells: Sequence[Any], record: dict[str, Any], statement_label: str) -> bool:
    """A heading, a footnote, a total or the header again."""
    statement = str(record.get("statement", ""))
    filled = [str(cell) for cell in cells if cell != ""]
    if statement:
        return statement == statement_label or bool(_TOTAL.fullmatch(statement))
    if any(map(looks_like_sql, filled)):
        return False
    return (
        record.get("question", "") == "" or len(filled) == 1 or any(map(_TOTAL.fullmatch, filled))
    )
