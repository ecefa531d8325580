"""What the rules are given, and what they give back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from pytest_ledger.ledger import Ledger, Part

# A piece of a model file. Its lists extend the file's lists, and its mappings the file's mappings.
Addition = dict[str, Any]


@dataclass(frozen=True, slots=True)
class RunRow:
    """One graded statement."""

    number: int
    ledger: Ledger
    example: tuple[str, str] | None = None  # its question and SQL, if it is an example finding
    gives_expected: bool | None = True  # of an example: whether only the AI's answer was off


@dataclass(frozen=True, slots=True)
class Gap:
    row: RunRow
    part: Part


class Standing(Enum):
    CHANGE = auto()
    DECISION = auto()  # a person's to make
    UNSUPPORTED = auto()  # the evidence does not say what to write


@dataclass(slots=True)
class Suggestion:
    standing: Standing
    text: str
    rows: list[int]
    addition: Addition = field(default_factory=dict)  # shown, but not applied, for a decision


def rows_of(gaps: Iterable[Gap]) -> list[int]:
    return sorted({gap.row.number for gap in gaps})


def to_column(table: str, column: str, entry: Addition) -> Addition:
    return {"tables": {table: {"columns": {column: entry}}}}


def extend(target: Addition, addition: Addition) -> None:
    """Make the addition to `target`, in place."""
    for key, value in addition.items():
        if isinstance(value, dict):
            extend(target.setdefault(key, {}), value)
        elif isinstance(value, list):
            target.setdefault(key, []).extend(value)
        else:
            target[key] = value


def combined(additions: Iterable[Addition]) -> Addition:
    whole: Addition = {}
    for addition in additions:
        extend(whole, addition)
    return whole
