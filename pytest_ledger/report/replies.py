"""What a program is told of one statement: the verdict, what needs attention, and the fix."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BaseModel, Field

from pytest_ledger.grading.row import GradedRow
from pytest_ledger.ledger import Grade, Part
from pytest_ledger.report.faults import faults, is_routine, size_in_words
from pytest_ledger.report.places import first_line, place, position, spans
from pytest_ledger.report.row_files import statement_of
from pytest_ledger.report.wording import advice

_WORST_FIRST = (Grade.QUERY_DEFECT, Grade.UNRESOLVED, Grade.NOTED, Grade.MODEL_GAP)
# An agent pays for each word, so a field with nothing to say is left out.
_IF_ANY = Field(exclude_if=lambda value: value in (None, []))


class Position(BaseModel):
    """Lines and columns count from 1, in the file if there is one and else in the statement."""

    line: int
    column: int
    text: str


class PartReply(BaseModel):
    id: str
    grade: Grade
    note: str
    size: Annotated[str | None, _IF_ANY] = None
    position: Annotated[Position | None, _IF_ANY] = None
    what_to_do: Annotated[str | None, _IF_ANY] = None
    fixed: Annotated[bool | None, _IF_ANY] = None  # of a defect: whether `fix` mends it
    alternatives: Annotated[list[str], _IF_ANY] = []


class Reply(BaseModel):
    """`fix` is the whole mended statement, which has been run and checked again."""

    verdict: Grade
    parts: list[PartReply]
    fix: str | None
    name: Annotated[str | None, _IF_ANY] = None
    file: Annotated[str | None, _IF_ANY] = None

    @classmethod
    def of(cls, row: GradedRow) -> Reply:
        parts = [fault.part for grade in _WORST_FIRST for fault in faults(row, grade)]
        return cls(
            verdict=row.counted.verdict,
            parts=[_part(row, part) for part in parts if not is_routine(part)],
            fix=row.fix,
            name=row.line.name,
            file=row.line.file,
        )

    @classmethod
    def unchecked(cls, why: str) -> Reply:
        part = PartReply(id="runs", grade=Grade.UNRESOLVED, note=why)
        return cls(verdict=Grade.UNRESOLVED, parts=[part], fix=None)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def _part(row: GradedRow, part: Part) -> PartReply:
    is_defect = part.grade is Grade.QUERY_DEFECT
    return PartReply(
        id=part.id,
        grade=part.grade,
        note=part.note,
        size=size_in_words(part),
        position=_position(row, part),
        what_to_do=advice(part),
        fixed=part.evidence.get("fixed") is True if is_defect else None,
        alternatives=part.evidence.get("alternatives", []),
    )


def _position(row: GradedRow, part: Part) -> Position | None:
    sql = statement_of(row)
    for start, end in spans(part, sql):
        at = place(row, part) if first_line(row) else None
        line, column = position(sql, start)
        if at and at.line and at.column:
            return Position(line=at.line, column=at.column, text=sql[start:end])
        return Position(line=line + 1, column=column + 1, text=sql[start:end])
    return None
