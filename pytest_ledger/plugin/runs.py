"""The run directories of a session, their grades, and the node ids of their parts."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import quote, unquote

import pytest

from pytest_ledger.baseline import Baseline
from pytest_ledger.errors import LedgerError, NothingToCheck
from pytest_ledger.evidence.run import LINES_FILE, ROWS_FOLDER, require_run
from pytest_ledger.files import as_text, locked
from pytest_ledger.grading.outputs import DEFECTS_FILE, FINDINGS_FILE, LEDGER_FILE
from pytest_ledger.grading.run import GradedRun, grade_run
from pytest_ledger.hooks import register_installed
from pytest_ledger.text import UNPRINTABLE

# `::` and brackets mean something in a node id, and pytest-html does not escape one.
_UNSAFE_IN_A_NAME = re.compile(rf"::|[%\[\]<>]|{UNPRINTABLE.pattern}")


def item_name(part_id: str) -> str:
    return _UNSAFE_IN_A_NAME.sub(lambda found: quote(found[0]), part_id)


class Run:
    """One run directory."""

    graded: GradedRun  # from the start of the session

    def __init__(self, config: pytest.Config, directory: Path) -> None:
        self.config = config
        self.directory = directory
        self.nodeid = Path(os.path.relpath(directory, config.rootpath)).as_posix()
        if "::" in self.nodeid or as_text(self.nodeid) != self.nodeid:
            raise pytest.UsageError(
                f"Rename the run directory {as_text(directory)}: a node id cannot hold `::`, or "
                "bytes that are not UTF-8."
            )
        self.pasted: list[tuple[int, str | None]] = []  # rows or parts named as arguments
        self.baseline: Baseline | None = None
        self._graded_at: object = None

    def row_nodeid(self, number: int) -> str:
        return f"{self.nodeid}/{ROWS_FOLDER}/{number}".removeprefix("./")

    def refresh(self) -> None:
        """Grade the run, unless no other process has written to it since the last time."""
        if (stamps := self._stamps()) != self._graded_at:
            claims = self.config.option.ledger_with_claims
            self.graded = grade_run(self.directory, with_claims=claims, hooks=self.config.hook)
            self._graded_at = stamps
            if self.baseline:
                self.graded = self.baseline.applied_to(self.graded)

    def adopt(self, graded: GradedRun) -> None:
        """Take the grades that a check has just written, to save working them out again."""
        self.graded = self.baseline.applied_to(graded) if self.baseline else graded
        self._graded_at = self._stamps()

    def _stamps(self) -> object:
        names = (LINES_FILE, ROWS_FOLDER, LEDGER_FILE, FINDINGS_FILE, DEFECTS_FILE)
        return [_stamp(self.directory / name) for name in names]


class Runs:
    """Grades every run as the session starts, so that a part's grade is known at collection."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.in_worker = hasattr(config, "workerinput")
        self.before_grading: Callable[[], None] | None = None
        self._runs: dict[str, Run] = {}
        self._rows: dict[str, tuple[Run, int]] = {}

    def __iter__(self) -> Iterator[Run]:
        return iter(self._runs.values())

    def add(self, directory: Path) -> Run:
        return self._runs.setdefault(os.path.realpath(directory), Run(self.config, directory))

    def find(self, nodeid: str) -> tuple[Run, int, str] | None:
        """The run, row number and part id of one of our items."""
        row, _, name = nodeid.rpartition("::")
        return (*self._rows[row], unquote(name)) if row in self._rows else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        try:
            register_installed(self.config.pluginmanager)
            if self.before_grading:
                self.before_grading()
            for run in self:
                require_run(run.directory)
                with nullcontext() if self.in_worker else locked(run.directory):
                    run.refresh()
                self._rows |= {run.row_nodeid(n): (run, n) for n in run.graded.rows}
                _require_pasted(run)
        except NothingToCheck as reason:
            pytest.exit(f"{reason} There is nothing to check.", pytest.ExitCode.OK)
        except LedgerError as error:
            raise pytest.UsageError(str(error)) from None
        except OSError as error:
            raise pytest.UsageError(f"Cannot use {error.filename}: {error.strerror}.") from None


def _require_pasted(run: Run) -> None:
    for number, name in run.pasted:
        row = run.graded.rows.get(number)
        if row is None:
            raise LedgerError(f"The run directory {run.directory} has no row {number}.")
        if name and not any(name in (part.id, item_name(part.id)) for part in row.ledger.parts):
            raise LedgerError(f"Row {number} of {run.directory} has no part {name}.")


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
