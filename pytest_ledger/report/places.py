"""Where a part stands: in its statement, and in the file that the statement came from."""

import re
from dataclasses import dataclass

from pytest_ledger.grading.row import GradedRow
from pytest_ledger.ledger import Part
from pytest_ledger.report.row_files import statement_of

LINE_END = re.compile(r"\r\n?|\n")

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Place:
    """Lines and columns count from 1, in characters. `end_column` is just past the last one."""

    file: str
    line: int | None = None
    column: int | None = None  # None, with the ends, when only the line is known
    end_line: int | None = None
    end_column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(each) for each in (self.file, self.line, self.column) if each)


def place(row: GradedRow, part: Part | None = None) -> Place | None:
    """Of the part's first span, or else of the statement. None for a row that names no file."""
    file, line = row.line.file, row.line.line
    if not file:
        return None
    sql = statement_of(row)
    first = first_line(row)
    if part is None or first is None or not (found := spans(part, sql)):
        return Place(file, line)
    (line, column), (end_line, end_column) = (position(sql, offset) for offset in found[0])
    return Place(file, first + line, column + 1, first + end_line, end_column + 1)


def first_line(row: GradedRow) -> int | None:
    """None in a sheet or a JSON file, where the statement's lines are not the file's."""
    return row.line.line if (row.line.file or "").lower().endswith(".sql") else None


def position(text: str, offset: int) -> tuple[int, int]:
    """Line and column, counted from 0."""
    ends = [found.end() for found in LINE_END.finditer(text, 0, offset)]
    return len(ends), offset - (ends[-1] if ends else 0)


def spans(part: Part, sql: str) -> list[Span]:
    """The part's own spans, or else the one place where its text stands in the statement."""
    if isinstance(given := part.evidence.get("spans"), list):
        found = []
        for span in given:
            match span:
                case [int(start), int(end)] if 0 <= start < end <= len(sql):
                    found.append((int(start), int(end)))
        return found
    match part.evidence:  # as other programs write it
        case {"literal": literal}:
            text = f"'{literal}'"
        case {"predicate": str(text)}:
            pass
        case {"risks": _}:
            text = part.id.partition(":")[2]
        case _:
            return []
    start = sql.find(text)
    return [(start, start + len(text))] if text and sql.count(text) == 1 else []
