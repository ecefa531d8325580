"""Parts that plugins add."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from pluggy import HookCaller
from pydantic_core import from_json, to_json

from pytest_ledger.evidence.row import read_statement
from pytest_ledger.evidence.run import RowLine
from pytest_ledger.ledger import Grade, Kind, Part

CRASHED = "plugin:*"


def added_parts(
    hook: HookCaller, number: int, directory: Path, line: RowLine, parts: Sequence[Part]
) -> list[Part]:
    """Ask the plugins for their parts. Raises whatever a plugin raises."""
    answers = hook(
        row=number,
        directory=directory,
        question=line.question,
        statement=read_statement(directory) or line.statement,
        parts=deepcopy(parts),
    )
    return [_checked(part) for answer in answers for part in answer]


def crashed_part(error: Exception) -> Part:
    # The message stays out of the ledger: it may be an engine's text.
    note = f"A plugin raised {type(error).__name__} while adding its parts, so none was added."
    return Part(CRASHED, Grade.UNRESOLVED, note)


def _checked(part: Part) -> Part:
    """A copy that is sure to be writable, so that a plugin's mistake costs only its own row."""
    if not (isinstance(part, Part) and isinstance(part.id, str) and isinstance(part.note, str)):
        raise TypeError("pytest_ledger_add_parts must return Parts whose id and note are text")
    written = from_json(to_json(part.as_json(), inf_nan_mode="null"))
    grade = Grade(part.grade)
    is_gap = grade is Grade.MODEL_GAP
    if is_gap and part.kind is None:
        raise ValueError(f"the model_gap {part.id} needs a kind")
    return replace(
        part,
        grade=grade,
        evidence=dict(written["evidence"]),
        kind=Kind(written["kind"]) if is_gap else None,
        subject=part.subject or part.id.partition(":")[2] or part.id,
    )
