"""Folding the items' reports into each run's files. Under xdist, only the controller folds."""

from collections import defaultdict
from collections.abc import Generator
from dataclasses import replace

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.files import locked
from pytest_ledger.grading.outputs import announce, write_run
from pytest_ledger.grading.run import GradedRun, collector_paused
from pytest_ledger.ledger import Grade, Ledger
from pytest_ledger.plugin.outcomes import cut_short, reported_grade, was_skipped
from pytest_ledger.plugin.runs import Run, Runs

PartKey = tuple[int, str]  # row number and part id


class RunWriter:
    def __init__(self, runs: Runs, fail_on: Grade) -> None:
        self.runs = runs
        self.fail_on = fail_on
        self.started = False
        self.finished = False
        self.errors: list[str] = []
        self._reported: dict[Run, set[str]] = defaultdict(set)  # node ids
        self._crashed: dict[Run, dict[PartKey, bool]] = defaultdict(dict)  # False: skipped

    def selected(self, run: Run) -> set[PartKey] | None:
        """The parts that ran, or None when all did."""
        total = sum(len(row.counted.parts) for row in run.graded.rows.values())
        if len(self._reported[run]) >= total:
            return None
        return {found[1:] for found in map(self.runs.find, self._reported[run]) if found}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        config = session.config
        self.started = not (config.option.collectonly or config.getoption("setuponly", False))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.passed and report.when != "call":
            return
        if found := self.runs.find(report.nodeid):
            run, number, part_id = found
            self._reported[run].add(report.nodeid)
            skipped = was_skipped(report)
            if skipped or not reported_grade(report):
                self._crashed[run].setdefault((number, part_id), not skipped)

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        # Ahead of the other plugins, whose reports carry the summary and the exit code.
        self.finished = self.started and not _was_interrupted(session)
        written = [run for run in self.runs if self.finished and self._write(run)]
        if self.finished and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = self._exit_code()
        yield
        for run in written:
            announce(run.graded, session.config.hook)

    def _write(self, run: Run) -> bool:
        try:
            with locked(run.directory), collector_paused():
                run.refresh()
                run.graded = _folded(run.graded, self._crashed[run])
                write_run(run.graded, run.graded.rows.values())
        except LedgerError as error:
            self.errors.append(str(error))
        except OSError as error:
            self.errors.append(f"Could not write to {run.directory} ({error.strerror}).")
        else:
            return True
        return False

    def _exit_code(self) -> pytest.ExitCode:
        whole = [run.graded for run in self.runs if self.selected(run) is None]
        if not all(run.passes(self.fail_on) for run in whole):
            return pytest.ExitCode.TESTS_FAILED
        return pytest.ExitCode.USAGE_ERROR if self.errors else pytest.ExitCode.OK


def _folded(run: GradedRun, crashed: dict[PartKey, bool]) -> GradedRun:
    rows = dict(run.rows)
    for number in rows.keys() & {number for number, _ in crashed}:
        parts = tuple(
            cut_short(part, crashed=crashed[number, part.id])
            if (number, part.id) in crashed
            else part
            for part in rows[number].ledger.parts
        )
        rows[number] = replace(rows[number], ledger=Ledger(parts))
    return replace(run, rows=rows)


def _was_interrupted(session: pytest.Session) -> bool:
    if session.exitstatus == pytest.ExitCode.INTERRUPTED:
        # --stepwise, and -x under xdist, stop on purpose but with this status.
        stopped_at = session.config.getoption("maxfail") or float("inf")
        return not (session.shouldstop or session.testsfailed >= stopped_at)
    return session.exitstatus in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR)
