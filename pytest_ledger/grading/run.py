"""Grading a whole run directory. Nothing here writes."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from pluggy import HookRelay

from pytest_ledger.checks.running.runs import SPENDING_LIMIT
from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.row import read_row
from pytest_ledger.evidence.run import ROW_NUMBER, ROWS_FOLDER, RowLine, read_lines, read_run
from pytest_ledger.grading.findings import collect_findings
from pytest_ledger.grading.row import GradedRow, grade_directory
from pytest_ledger.hooks import installed_hooks
from pytest_ledger.ledger import Finding, Grade, Ledger, Part, fails

# Turning from reading to grading at every row costs a tenth more, in the processor's caches.
_READ_TOGETHER = 50


@dataclass(frozen=True)
class GradedRun:
    directory: Path
    rows: dict[int, GradedRow]  # in order of row number
    problems: list[str]  # a sentence for each line or row that could not be read
    baseline: tuple[str, ...] | None = None  # once one is applied, what to say of its entries

    @property
    def ledgers(self) -> dict[int, Ledger]:
        return {number: row.ledger for number, row in self.rows.items()}

    @cached_property
    def findings(self) -> list[Finding]:
        return collect_findings(self.rows.values())

    def parts(self, grade: Grade) -> list[tuple[GradedRow, Part]]:
        """Every part with this grade, beside its row."""
        return [(row, part) for row in self.rows.values() for part in row.ledger.with_grade(grade)]

    @property
    def crash(self) -> Exception | None:
        """The first error that a plugin raised while adding parts."""
        return next((row.crash for row in self.rows.values() if row.crash), None)

    @property
    def checked_nothing(self) -> bool:
        """Whether no row got as far as a grade, as when the warehouse is down."""
        rows = self.rows.values()
        return self.tables_are_empty or not any(_was_checked(row.ledger) for row in rows)

    @cached_property
    def tables_are_empty(self) -> bool:
        """Whether the statements read tables, and none of those has a row."""
        runs = (row.ledger.parts[0].evidence for row in self.rows.values())
        seen = {each.get("tables") for each in runs if each.get("status") == "ok"}
        return seen - {"none"} == {"empty"}

    @cached_property
    def cut_short(self) -> int:
        """How many rows a limit on spending has kept from being fully checked."""
        return sum(part.id == SPENDING_LIMIT for _, part in self.parts(Grade.UNRESOLVED))

    def passes(self, fail_on: Grade = Grade.QUERY_DEFECT) -> bool:
        """Whether CI should accept the run. A line or row that was not read is unresolved."""
        if self.cut_short or any(row.line.unreadable for row in self.rows.values()):
            return False
        verdicts = {row.counted.verdict for row in self.rows.values() if row.counted.parts}
        if self.problems:
            verdicts.add(Grade.UNRESOLVED)
        return not self.checked_nothing and not any(fails(each, fail_on) for each in verdicts)


def grade_run(
    run_dir: str | Path,
    *,
    with_claims: bool = False,
    hooks: HookRelay | None = None,
    in_memory: Mapping[int, Mapping[str, bytes]] | None = None,
) -> GradedRun:
    """Grade every row of a run. `hooks` defaults to the installed plugins.

    `in_memory` has the files of rows that were just written, which saves reading them back.
    """
    directory = Path(run_dir)
    hooks = hooks or installed_hooks()
    in_memory, rows = in_memory or {}, {}
    with collector_paused():
        index = read_run(directory)
        unread = iter(index.directories.items())
        while batch := list(islice(unread, _READ_TOGETHER)):
            read = [read_row(in_memory.get(n) or at, with_claims=with_claims) for n, at in batch]
            for (number, path), evidence in zip(batch, read, strict=True):
                line = index.lines.get(number) or RowLine()
                rows[number] = grade_directory(number, path, line, evidence, hooks)
    return GradedRun(directory, rows, index.problems)


def grade_row(row_dir: str | Path, *, with_claims: bool = False) -> GradedRow:
    """Grade one row directory. One that is not inside a run is row 0."""
    directory = Path(row_dir)
    if not directory.is_dir():
        fault = "is not a directory" if directory.exists() else "does not exist"
        raise LedgerError(f"The row directory {directory} {fault}.")
    if directory.name == ROWS_FOLDER or (directory / ROWS_FOLDER).is_dir():
        raise LedgerError(f"{directory} holds a whole run; name one {ROWS_FOLDER}/<n>/ in it.")
    number, line = 0, None
    if run_dir := run_of(directory):
        number = int(directory.resolve().name)
        line = read_lines(run_dir, []).get(number)
    evidence = read_row(directory, with_claims=with_claims)
    return grade_directory(number, directory, line or RowLine(), evidence, installed_hooks())


def run_of(row_dir: Path) -> Path | None:
    """The run directory that holds a row directory."""
    path = row_dir.resolve()
    inside = path.parent.name == ROWS_FOLDER and ROW_NUMBER.fullmatch(path.name)
    return path.parent.parent if inside else None


@contextmanager
def collector_paused() -> Iterator[None]:
    """Grading makes no cycles, and the collector would rescan a growing run again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # makes the new objects old without a scan
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def _was_checked(ledger: Ledger) -> bool:
    decided = {
        part.id: part.grade
        for part in ledger.parts
        if part.grade not in (Grade.UNRESOLVED, Grade.NOTED) and part.id != "question_fit"
    }
    if ledger.parts[0].evidence.get("status") in ("failed", "not_run"):
        # What agrees with the model on paper says nothing while the warehouse is out of reach.
        return any(grade is not Grade.CONFIRMED for grade in decided.values())
    return bool(decided)
