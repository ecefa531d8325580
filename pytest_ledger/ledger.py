"""The vocabulary: grade, part, ledger, verdict and finding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from pytest_ledger.text import Edit


class Grade(StrEnum):
    """What a check showed about one part."""

    CONFIRMED = "confirmed"
    MODEL_GAP = "model_gap"
    UNRESOLVED = "unresolved"
    QUERY_DEFECT = "query_defect"
    NOTED = "noted"  # a fact that is stated and never judged


WEAKEST_FIRST = (Grade.QUERY_DEFECT, Grade.UNRESOLVED, Grade.MODEL_GAP, Grade.CONFIRMED)
SHORTFALLS = frozenset(WEAKEST_FIRST[:-1])


def fails(grade: Grade, fail_on: Grade) -> bool:
    """Whether `grade` is as weak as `fail_on`, or weaker."""
    return grade in WEAKEST_FIRST[: WEAKEST_FIRST.index(fail_on) + 1]


class Kind(StrEnum):
    """What the semantic model lacks."""

    RELATIONSHIP = "relationship"
    FILTER = "filter"
    METRIC = "metric"
    SCOPE = "scope"
    DESCRIPTION = "description"
    KEY = "key"
    EXAMPLE = "example"


@dataclass(slots=True)
class Part:
    """One graded piece of a statement, such as `join:customers-orders`.

    `evidence` holds JSON values. In it, `fix` says what to do about a defect, and `spans` lists the
    part's [start, end) character offsets in `statement.sql`.
    """

    id: str
    grade: Grade
    note: str
    evidence: dict[str, Any] = field(default_factory=dict)
    kind: Kind | None = None  # of a model_gap
    subject: str = ""  # of a model_gap: its finding's key is `<kind>:<folded subject>`
    depends_on: tuple[str, ...] = ()
    about: tuple[str, ...] = ()  # `table` or `table.column`, no schema: finds the model's prose
    mends: Sequence[Sequence[Edit]] = ()  # each a way to edit the statement
    mended: str | None = None  # names the first of them, to end the sentence of its size

    @property
    def family(self) -> str:
        """The id up to its colon: `join`, `fan_out`, `runs`."""
        return self.id.partition(":")[0]

    def as_json(self) -> dict[str, Any]:
        return {
            "part": self.id,
            "verdict": str(self.grade),
            "kind": self.kind and str(self.kind),
            "depends_on": list(self.depends_on),
            "evidence": self.evidence,
            "note": self.note,
        }


@dataclass(frozen=True, slots=True)
class Ledger:
    """The graded parts of one row."""

    parts: tuple[Part, ...]

    @property
    def verdict(self) -> Grade:
        """The grade of the weakest part."""
        grades = {part.grade for part in self.parts}
        for grade in WEAKEST_FIRST:
            if grade in grades:
                return grade
        return Grade.UNRESOLVED

    @property
    def counts(self) -> dict[str, int]:
        """How many parts have each grade, zeros included."""
        counts = _NO_PARTS.copy()
        for part in self.parts:
            counts[part.grade] += 1
        return counts

    def with_grade(self, grade: Grade) -> list[Part]:
        return [part for part in self.parts if part.grade is grade]

    def as_json(self) -> dict[str, Any]:
        return {
            "rows": [part.as_json() for part in self.parts],
            "verdict": str(self.verdict),
            "counts": self.counts,
        }


_NO_PARTS = {str(grade): 0 for grade in Grade}


@dataclass(slots=True)
class Finding:
    """One place where the semantic model is missing or wrong, with every row that showed it."""

    key: str
    kind: Kind
    evidence: list[dict[str, Any]] = field(default_factory=list)
    words: str | None = None

    @property
    def rows(self) -> list[int]:
        return [entry["row"] for entry in self.evidence]

    def as_json(self) -> dict[str, Any]:
        finding = {"key": self.key, "kind": str(self.kind), "evidence": self.evidence}
        return {**finding, "words": self.words} if self.words else finding
