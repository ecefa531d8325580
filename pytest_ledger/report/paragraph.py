"""One part as a short paragraph: what is wrong, where, and what to do."""

import re
from textwrap import dedent

from pytest_ledger.evidence.row import read_statement
from pytest_ledger.grading.advice import what_to_do
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.ledger import Grade, Part
from pytest_ledger.plural import how_many
from pytest_ledger.report.text import printable, shortened

MAX_LINES = 12
MAX_LINE_LENGTH = 500

_LINE_END = re.compile(r"\r\n?|\n")
_LABEL_WIDTH = len("  statement  ")


def paragraph(row: GradedRow, part: Part) -> str:
    """The note comes first, because pytest's short summary shows only the first line."""
    statement = read_statement(row.directory) or row.line.statement or ""
    focus = _line_of_first_span(part, statement)
    is_defect = part.grade is Grade.QUERY_DEFECT
    fields = {
        "row": [_place(row, focus)],
        "part": [part.id if is_defect else f"{part.id} ({part.grade})"],
        "question": [" ".join(row.line.question.split())] if row.line.question else [],
        "statement": _excerpt(statement, focus),
        "to do": [advice] if is_defect and (advice := what_to_do(part)) else [],
    }
    lines = [printable(part.note)]
    for label, values in fields.items():
        for index, value in enumerate(values):
            margin = f"  {'' if index else label}".ljust(_LABEL_WIDTH)
            lines.append((margin + printable(shortened(value, MAX_LINE_LENGTH))).rstrip())
    return "\n".join(lines)


def _place(row: GradedRow, focus: int) -> str:
    name, file, line = row.line.name, row.line.file, row.line.line
    place = f"{row.number} ({name})" if name else str(row.number)
    if not file:
        return place
    if line is None:
        return f"{place} in {file}"
    # In a sheet or a JSON file, the statement's lines are not the file's.
    return f"{place} at {file}:{line + focus if file.lower().endswith('.sql') else line}"


def _line_of_first_span(part: Part, statement: str) -> int:
    """Counted from 0, which is also the answer for a part with no span."""
    match part.evidence.get("spans"):
        case [[int(start), _], *_]:
            return len(_LINE_END.findall(statement, 0, start))
    return 0


def _excerpt(statement: str, focus: int) -> list[str]:
    """The statement, or its lines around `focus` when it is long."""
    lines = _LINE_END.split(statement.rstrip())
    start = max(0, min(focus - MAX_LINES // 2, len(lines) - MAX_LINES))
    after = len(lines) - start - MAX_LINES
    shown = dedent("\n".join(lines[start : start + MAX_LINES]).expandtabs(4)).strip("\n")
    return [
        *([f"... {how_many(start, 'line')} above"] if start else []),
        *(shown.split("\n") if shown else []),
        *([f"... {how_many(after, 'line')} below"] if after > 0 else []),
    ]
