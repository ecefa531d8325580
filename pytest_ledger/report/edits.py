"""A fix, or another way to write a statement, as the lines that it changes."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from pytest_ledger.grading.row import GradedRow
from pytest_ledger.ledger import Part
from pytest_ledger.report.places import LINE_END
from pytest_ledger.report.row_files import fix_of, statement_of


@dataclass(frozen=True, slots=True)
class DiffLine:
    sign: Literal[" ", "-", "+"]
    number: int  # from 0: in the new text for an added line, otherwise in the old
    text: str


Hunk = list[DiffLine]


def fix_diff(row: GradedRow, part: Part, context: int = 1) -> list[Hunk]:
    """What the row's fix changes, if it mends this part. It may mend others of the row too."""
    fix = fix_of(row) if part.evidence.get("fixed") is True else None
    return hunks(statement_of(row), fix, context) if fix else []


def alternatives(part: Part) -> list[str]:
    given = part.evidence.get("alternatives")
    return [each for each in given if isinstance(each, str)] if isinstance(given, list) else []


def hunks(before: str, after: str, context: int = 1) -> list[Hunk]:
    old, new = (LINE_END.split(text.rstrip()) for text in (before, after))
    found = []
    for changes in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(context):
        hunk: Hunk = []
        for tag, start, end, new_start, new_end in changes:
            if tag == "equal":
                hunk += [DiffLine(" ", n, old[n]) for n in range(start, end)]
            else:
                hunk += [DiffLine("-", n, old[n]) for n in range(start, end)]
                hunk += [DiffLine("+", n, new[n]) for n in range(new_start, new_end)]
        found.append(hunk)
    return found


def diff_text(changes: list[Hunk]) -> str:
    """For a `diff` code block. The lines are the user's own, so escape them for where they go."""
    return "\n...\n".join("\n".join(line.sign + line.text for line in hunk) for hunk in changes)
