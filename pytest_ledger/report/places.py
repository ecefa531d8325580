"""Where a part stands: in its statement, and in the file that the statement came from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pytest_ledger.evidence.written import Written
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.ledger import Part
from pytest_ledger.report.row_files import statement_of
from pytest_ledger.text import LINE_END, Span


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


@dataclass(frozen=True, slots=True)
class Listing:
    """A statement's text as a report shows it."""

    sql: str  # as it was run
    written: Written | None  # set when that is shown instead
    first_line: int | None  # None when the lines shown are not the file's

    @property
    def text(self) -> str:
        return self.written.text if self.written else self.sql

    def spans(self, part: Part) -> list[Span]:
        return self._moved(spans(part, self.sql))

    def causes(self, part: Part) -> list[Span]:
        """The joins that repeat the rows of a fan-out."""
        return self._moved(_valid(part.evidence.get("repeated_at"), self.sql))

    def _moved(self, found: list[Span]) -> list[Span]:
        written = self.written
        return [at for span in found if (at := written.span(*span))] if written else found


def listing(row: GradedRow, parts: Iterable[Part] = ()) -> Listing:
    """As its author wrote it, unless one of `parts` lies in what a template put there."""
    sql = statement_of(row)
    own = Listing(sql, row.line.written, first_line(row))
    hidden = own.written and any(spans(part, sql) and not own.spans(part) for part in parts)
    return Listing(sql, None, None) if hidden else own


def place(row: GradedRow, part: Part | None = None) -> Place | None:
    """Of the part's first span, or else of the statement. None for a row that names no file."""
    file = row.line.file
    if not file:
        return None
    sql, written = statement_of(row), row.line.written
    if not (part and first_line(row) and (found := spans(part, sql))):
        return Place(file, row.line.line)
    own = (at for span in found if written and (at := written.span(*span)))
    return place_of(row, next(own, written.around(*found[0])) if written else found[0])


def place_of(row: GradedRow, span: Span) -> Place:
    """Of a span in the text as it was written, for a row whose lines are its file's."""
    text = row.line.written.text if row.line.written else statement_of(row)
    start, end = (
        ((row.line.line or 1) + line, column + (1 if line else row.line.column or 1))
        for line, column in (position(text, offset) for offset in span)
    )
    return Place(row.line.file or "", *start, *end)


def first_line(row: GradedRow) -> int | None:
    """None in a sheet or a JSON file, where the statement's lines are not the file's."""
    line = row.line
    return line.line if line.column or (line.file or "").lower().endswith(".sql") else None


def position(text: str, offset: int) -> tuple[int, int]:
    """Line and column, counted from 0."""
    ends = [found.end() for found in LINE_END.finditer(text, 0, offset)]
    return len(ends), offset - (ends[-1] if ends else 0)


def spans(part: Part, sql: str) -> list[Span]:
    """The part's own spans, or else the one place where its text stands in the statement."""
    if "spans" in part.evidence:
        return _valid(part.evidence["spans"], sql)
    match part.evidence:  # as other programs write it, or of a statement that could not be read
        case {"names": list(names)}:
            words = (re.escape(str(name).rpartition(".")[2]) for name in names)
            uses = (list(re.finditer(rf"(?i)(?<!\w){word}(?!\w)", sql)) for word in words if word)
            return sorted(found[0].span() for found in uses if len(found) == 1)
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


def _valid(given: object, sql: str) -> list[Span]:
    found = []
    for span in given if isinstance(given, list) else []:
        match span:
            case [int(start), int(end)] if 0 <= start < end <= len(sql):
                found.append((int(start), int(end)))
    return found


def within(marked: Iterable[Span], start: int, end: int) -> tuple[Span, ...]:
    """What falls between two offsets, counted from the first of them."""
    cut = ((max(a, start) - start, min(b, end) - start) for a, b in marked)
    return tuple((a, b) for a, b in cut if a < b)
