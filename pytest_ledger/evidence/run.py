"""A run directory: the lines of `rows.jsonl`, and which rows have a directory."""

import os
import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from msgspec import Meta, ValidationError
from pydantic_core import from_json

from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.base import ABSENT, MEGABYTE, Unusable, not_json, read_bytes
from pytest_ledger.evidence.record import Record, describe, misfits
from pytest_ledger.evidence.written import Written

LINES_FILE = "rows.jsonl"
ROWS_FOLDER = "rows"
MAX_LINES_BYTES = 1024 * MEGABYTE

ROW_NUMBER = re.compile(r"[0-9]{1,18}")


class Citation(Record):
    """Where a published `expected` value came from."""

    source_record_id: str | None = None
    publisher: str | None = None
    file: str | None = None
    sha256: str | None = None
    sheet: str | None = None
    cell: str | None = None


class Answers(Record):
    """The one number that each of a row's statements returned, unless it is sensitive."""

    statement: int | float | None = None
    ai_statement: int | float | None = None
    withheld: bool = False  # whether the statement returned a number that is sensitive
    within: float | None = None  # how close to `expected` it had to be, if one was given


class RowLine(Record):
    """One line of `rows.jsonl`."""

    row: int | Annotated[str, Meta(pattern=rf"^{ROW_NUMBER.pattern}\Z")] | None = None
    question: str | None = None
    statement: str | None = None
    expected: int | float | None = None
    actual: Any = None  # one cell of the result
    match: bool | None = None  # whether the answers agree
    statement_match: bool | None = None  # whether the statement itself gives `expected`
    status: str | None = None
    words: str | None = None
    claims: Any = None
    name: str | None = None
    file: str | None = None
    line: int | None = None  # where the statement starts in `file`
    column: int | None = None  # on that line, from 1
    written: Written | None = None  # when `statement`, which was run, is not the text in `file`
    unique_id: str | None = None  # of a dbt model
    definition: bool | None = None
    citation: Citation | None = None
    answers: Answers | None = None
    unreadable: str | None = None  # why `file` could not be read, which fails the run
    given: Any = None  # the line as it was read, which tells a null from a key that is left out

    @classmethod
    def parse(cls, content: Any) -> Self:
        line = super().parse(content)
        line.given = content
        return line

    @property
    def compares(self) -> bool:
        """Whether there were answers to compare, even if they could not be."""
        return self.match is not None or "match" in (self.given or ())

    def as_json(self) -> dict[str, Any]:
        """The fields that the line gave, and that we know."""
        fields = _as_given(super().as_json(), self.given or {})
        fields.pop("given", None)
        return fields


def _as_given(fields: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _as_given(value.as_json(), given[key]) if isinstance(value, Record) else value
        for key, value in fields.items()
        if key in given
    }


@dataclass(frozen=True, slots=True)
class RunIndex:
    directories: dict[int, Path]  # in order of row number
    lines: dict[int, RowLine]
    problems: list[str]  # a sentence for each line or row that could not be read


def read_run(directory: Path) -> RunIndex:
    problems: list[str] = []
    directories = _row_directories(directory, problems)
    lines = read_lines(directory, problems)
    problems += [
        f"Row {number} is in {LINES_FILE} but has no directory, so it was not graded."
        for number in sorted(lines.keys() - directories.keys())
    ]
    problems += [line.unreadable for line in lines.values() if line.unreadable]
    return RunIndex(directories, lines, problems)


def require_run(directory: Path) -> None:
    """Refuse a path that cannot be a run directory."""
    if not directory.is_dir():
        fault = "is not a directory" if directory.exists() else "does not exist"
        raise LedgerError(f"The run directory {directory} {fault}.")
    if not (directory / ROWS_FOLDER).is_dir():
        raise LedgerError(f"The run directory {directory} has no {ROWS_FOLDER}/<n>/ to grade.")


def read_lines(directory: Path, problems: list[str]) -> dict[int, RowLine]:
    """The lines of `rows.jsonl` by row number. The last line for a row wins."""
    data = read_bytes(directory, LINES_FILE, MAX_LINES_BYTES)
    if isinstance(data, Unusable):
        if data.problem != ABSENT:
            problems.append(f"{data}.")
        return {}
    lines = {}
    texts = [(n, text) for n, text in enumerate(data.splitlines(), 1) if text.strip()]
    for position, (line_number, text) in enumerate(texts, 1):
        text = text.removeprefix(BOM_UTF8)  # files that were joined end to end each bring one
        line, fault = _read_line(text)
        if fault:
            lost = "that field was left out" if line else "it was not read"
            problems.append(f"{LINES_FILE} line {line_number} {fault}, so {lost}.")
        if line:
            lines[position if line.row is None else int(line.row)] = line
    return lines


def _read_line(text: bytes) -> tuple[RowLine | None, str | None]:
    """The line without its bad fields, if its row can be told, and what is wrong with it."""
    try:
        return RowLine.parse(content := from_json(text)), None
    except ValidationError:
        fault = describe(content, RowLine)
    except ValueError as error:
        return None, not_json(error)
    bad = {path[0] if path else None for path, _ in misfits(content, RowLine)}
    if None in bad or "row" in bad:
        return None, fault
    return RowLine.parse({key: value for key, value in content.items() if key not in bad}), fault


def _row_directories(directory: Path, problems: list[str]) -> dict[int, Path]:
    require_run(directory)
    folder = directory / ROWS_FOLDER
    found: dict[int, Path] = {}
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: (len(entry.name), entry.name))
    for entry in entries:
        fault = None
        if not ROW_NUMBER.fullmatch(entry.name):
            if os.path.isdir(entry) and not entry.name.startswith((".", "__")):
                fault = "is not named by a row number"
        elif not (entry.is_dir(follow_symlinks=False) or os.path.isdir(entry)):  # saves a stat
            fault = "is not a directory"
        elif int(entry.name) in found:
            fault = f"is a second directory for row {int(entry.name)}"
        else:
            found[int(entry.name)] = folder / entry.name
        if fault:
            problems.append(f"{ROWS_FOLDER}/{entry.name} {fault}, so it was not graded.")
    if not found:
        raise LedgerError(f"The run directory {directory} has no {ROWS_FOLDER}/<n>/ to grade.")
    return dict(sorted(found.items()))
