"""Finding each row of one run in another: by its name, else its statement, never by its number."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from pytest_ledger.checks.names import fold
from pytest_ledger.evidence.row import read_statement
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grouping import group_by
from pytest_ledger.report.diff.spelling import Spelling

# The share of pairs of neighbouring words that an edited statement must keep.
ALIKE_WITH_SAME_SOURCE = 0.5
ALIKE_ANYWHERE = 0.7
MAX_CANDIDATES = 40  # compared with each row, so that time grows no faster than the run


class DiffRow:
    """A graded row, and the ways to recognise it."""

    def __init__(self, graded: GradedRow) -> None:
        line = graded.line
        self.graded = graded
        self.sql = (read_statement(graded.directory) or line.statement or "").strip()
        self.file = (line.file or "").replace("\\", "/")
        self.question = fold(line.question or "")
        self.name = "" if _is_positional(line.name or "", self.file) else line.name or ""

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling(self.sql)

    @property
    def shape(self) -> Hashable:
        return self.spelling.shape

    @cached_property
    def phrases(self) -> frozenset[tuple[str, str]]:
        return frozenset(pairwise(self.spelling.shape))


def _is_positional(name: str, file: str) -> bool:
    """Whether the name is `<stem>-3`, which passes to another statement when one is inserted."""
    found = re.fullmatch(r"(?:.*/)?(.*)-\d+", name)
    return bool(found and re.fullmatch(rf"(.*/)?{re.escape(found[1])}(\.\w+)?", file))


Key = Callable[[DiffRow], Hashable]

# Surest first, each with whether rows that share the key are interchangeable. A row whose key is
# empty sits that round out. Names come before text: a statement that is changed into a copy of
# another must not inherit that one's known defects.
_ROUNDS: tuple[tuple[Key, bool], ...] = (
    (lambda row: row.graded.line.unique_id, False),
    (lambda row: row.sql and (row.sql, row.file, row.name, row.question), True),
    (lambda row: row.shape and (row.shape, row.file, row.name, row.question), True),
    (lambda row: row.name and (row.name, row.file), False),
    (lambda row: row.shape and row.name and (row.shape, row.name), True),
    (lambda row: row.name, False),
    (lambda row: row.shape and row.question and (row.shape, row.question), True),
    (lambda row: row.question and (row.question, row.file), False),
    (lambda row: row.question, False),
    (lambda row: row.shape and (row.shape, row.file), True),
    (lambda row: row.sql, True),
    (lambda row: row.shape, True),
)


def match_rows(old: Sequence[DiffRow], new: Sequence[DiffRow]) -> dict[DiffRow, DiffRow]:
    """Each old row that is still there, with the new row that it became."""
    matched: dict[DiffRow, DiffRow] = {}

    def unmatched() -> tuple[list[DiffRow], list[DiffRow]]:
        taken = set(matched.values())
        return [row for row in old if row not in matched], [row for row in new if row not in taken]

    for key, interchangeable in _ROUNDS:
        olds, news = (group_by(filter(key, rows), key) for rows in unmatched())
        for value, before in olds.items():
            after = news.get(value, [])
            if interchangeable or len(before) == len(after) == 1:
                matched.update(zip(before, after, strict=False))
    taken = set()
    for _, earlier, later in sorted(_edits(*unmatched()), key=lambda edit: -edit[0]):
        if earlier not in matched and later not in taken:
            matched[earlier] = later
            taken.add(later)
    return matched


def _edits(
    old: Sequence[DiffRow], new: Sequence[DiffRow]
) -> Iterator[tuple[float, DiffRow, DiffRow]]:
    """Pairs alike enough to be one statement before and after an edit, each with its score."""
    holders: dict[Hashable, list[DiffRow]] = defaultdict(list)
    for row in old:
        for clue in _clues(row):
            holders[clue].append(row)
    for later in new:
        candidates: dict[DiffRow, None] = {}
        for clue in sorted(_clues(later), key=lambda clue: (len(holders[clue]), clue)):
            if len(candidates) < MAX_CANDIDATES:
                candidates |= dict.fromkeys(holders[clue][:MAX_CANDIDATES])
        for earlier in candidates:
            shared = len(earlier.phrases & later.phrases)
            likeness = 2 * shared / (len(earlier.phrases) + len(later.phrases) or 1)
            near = _same_source(earlier, later)
            if likeness >= (ALIKE_WITH_SAME_SOURCE if near else ALIKE_ANYWHERE):
                yield likeness + near, earlier, later


def _clues(row: DiffRow) -> list[tuple[str, str]]:
    return [*row.phrases, ("", row.file)]


def _same_source(earlier: DiffRow, later: DiffRow) -> bool:
    if earlier.question and later.question:
        return earlier.question == later.question
    renamed = earlier.name and later.name and earlier.name != later.name
    return not renamed and earlier.file.rpartition("/")[2] == later.file.rpartition("/")[2]
