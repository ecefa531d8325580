"""A fix, or another way to write a statement, as the lines that it changes."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Literal

from pytest_ledger import words
from pytest_ledger.errors import LedgerError
from pytest_ledger.fixing.sources import source_edits
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.ledger import Part
from pytest_ledger.report.places import first_line, within
from pytest_ledger.report.row_files import statement_of
from pytest_ledger.text import LINE_END, Edit, Span, edited


@dataclass(frozen=True, slots=True)
class DiffLine:
    sign: Literal[" ", "-", "+"]
    number: int  # in the new text for an added line, otherwise in the old
    text: str
    changed: tuple[Span, ...] = ()  # the words that the other side lacks


Hunk = list[DiffLine]


def fix_diff(row: GradedRow, part: Part, context: int = 1) -> list[Hunk]:
    """What the row's fix changes, if it mends this part. It may mend others of the row too."""
    fix = row.fix if part.evidence.get("fixed") is True else None
    return rewritten(row, fix, context) if fix else []


def alternatives(part: Part) -> list[str]:
    given = part.evidence.get("alternatives")
    return [each for each in given if isinstance(each, str)] if isinstance(given, list) else []


def rewritten(row: GradedRow, sql: str, context: int = 1) -> list[Hunk]:
    """From the row's statement to `sql`, in the file's own text and lines wherever that can be."""
    before, written, first = statement_of(row), row.line.written, first_line(row) or 1
    if written is None:
        return hunks(before, sql, context, first)
    if (edits := edits_as_written(row, sql)) is None:
        return hunks(before, sql, context)
    return hunks(written.text, edited(written.text, edits), context, first)


def as_written(row: GradedRow, sql: str) -> str:
    """`sql` with the statement's own Jinja and placeholders put back, wherever that can be."""
    written = row.line.written
    edits = edits_as_written(row, sql) if written else None
    return edited(written.text, edits) if written and edits is not None else sql


def edits_as_written(row: GradedRow, sql: str) -> list[Edit] | None:
    """What turns the text as it was written into `sql`. None unless each edit maps one to one."""
    try:
        return source_edits(statement_of(row), sql, row.line.written)
    except LedgerError:
        return None


def hunks(before: str, after: str, context: int = 1, first: int = 1) -> list[Hunk]:
    old, new = (LINE_END.split(text.rstrip()) for text in (before, after))
    found = []
    for changes in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(context):
        hunk: Hunk = []
        for tag, start, end, new_start, new_end in changes:
            if tag == "equal":
                hunk += [DiffLine(" ", first + n, old[n]) for n in range(start, end)]
            else:
                gone, come = _changed_words(old[start:end], new[new_start:new_end])
                hunk += [DiffLine("-", first + n, old[n], at) for n, at in enumerate(gone, start)]
                added = enumerate(come, new_start)
                hunk += [DiffLine("+", first + n, new[n], at) for n, at in added]
        found.append(hunk)
    return found


def diff_text(changes: list[Hunk]) -> str:
    """For a `diff` code block. The lines are the user's own, so escape them for where they go."""
    return "\n...\n".join("\n".join(line.sign + line.text for line in hunk) for hunk in changes)


def _changed_words(old: list[str], new: list[str]) -> list[list[tuple[Span, ...]]]:
    """For each line of each side, the stretches that differ."""
    differing = words.changes("\n".join(old), "\n".join(new))
    found = []
    for side, lines in enumerate((old, new)):
        spans = [change[side] for change in differing]
        ends = zip(accumulate(len(line) + 1 for line in lines), lines, strict=True)
        found.append([within(spans, end - len(line) - 1, end - 1) for end, line in ends])
    return found
