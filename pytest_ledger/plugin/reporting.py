"""What a ledger run adds to the terminal and to the JSON report."""

import os
import shutil
import sys
from collections.abc import Generator, Iterable
from typing import Any

import pytest

from pytest_ledger.plugin.nodes import row_title
from pytest_ledger.plugin.outcomes import reported_grade, was_skipped
from pytest_ledger.plugin.run_writer import RunWriter
from pytest_ledger.plugin.runs import Runs
from pytest_ledger.report.annotations import annotations
from pytest_ledger.report.faults import Fault, grouped, weight
from pytest_ledger.report.styled import Line, plain
from pytest_ledger.report.summary import blocks, summary_json, summary_lines
from pytest_ledger.text import printable


class Reporting:
    def __init__(self, runs: Runs, writer: RunWriter, *, annotate: bool) -> None:
        self.annotate = annotate
        self.runs = runs
        self.writer = writer

    @pytest.hookimpl(wrapper=True, tryfirst=True, specname="pytest_terminal_summary")
    def pytest_terminal_summary_of_failures(
        self, terminalreporter: pytest.TerminalReporter, config: pytest.Config
    ) -> Generator[None, None, None]:
        """Print our failures ourselves: worst first, in colour, and one bad join once."""
        failures, style = terminalreporter.getreports("failed"), config.option.tbstyle
        paragraphs = [report.longrepr for report in failures]
        graded = all(reported_grade(each) and not was_skipped(each) for each in failures)
        only_ours = graded and not terminalreporter.getreports("error")
        if failures and only_ours and style != "no" and not terminalreporter.no_summary:
            terminalreporter.write_sep("=", "FAILURES")
            faults = self._faults(failures)
            shown = blocks(faults, width=_width(terminalreporter), titled=False)
            for fault, lines in zip(faults, shown, strict=True):
                title = f"{row_title(fault.row)} {', '.join(part.id for part in fault.parts)}"
                terminalreporter.write_sep("_", printable(title), red=True, bold=True)
                _write(terminalreporter, lines)
            config.option.tbstyle = "no"
            for report in failures:  # in CI, the short summary would print each whole again
                report.longrepr = str(report.longrepr).partition("\n")[0]
        try:
            yield
        finally:
            config.option.tbstyle = style
            for report, paragraph in zip(failures, paragraphs, strict=True):
                report.longrepr = paragraph

    def _faults(self, failures: Iterable[pytest.TestReport]) -> list[Fault]:
        failed = {self.runs.find(report.nodeid) for report in failures}
        faults = [
            Fault(row, parts)
            for run in self.runs
            for number, row in run.graded.rows.items()
            for parts in grouped(p for p in row.ledger.parts if (run, number, p.id) in failed)
        ]
        return sorted(faults, key=lambda fault: -weight(fault.part))

    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter, config: pytest.Config
    ) -> None:
        if not self.writer.finished or terminalreporter.no_summary:
            return
        for run in self.runs:
            only = self.writer.selected(run)
            title = f"ledger of {os.path.relpath(run.directory, config.invocation_params.dir)}"
            terminalreporter.write_sep("=", title if only is None else f"{title}, selected parts")
            lines = summary_lines(
                run.graded,
                verbose=config.get_verbosity() > 0,
                fail_on=self.writer.fail_on,
                only=only,
                with_failures=False,
                width=_width(terminalreporter),
            )
            _write(terminalreporter, lines)
            for line in annotations(run.graded, self.writer.fail_on) if self.annotate else ():
                terminalreporter.write_line(line)

    def pytest_unconfigure(self) -> None:
        for error in self.writer.errors:
            print(f"ERROR: {error}", file=sys.stderr)

    @pytest.hookimpl(optionalhook=True)
    def pytest_json_modifyreport(self, json_report: dict[str, Any]) -> None:
        json_report["ledger"] = [summary_json(run.graded) for run in self.runs]
        parts = {
            (run, row.number, part.id): part
            for run in self.runs
            for row in run.graded.rows.values()
            for part in row.ledger.parts
        }
        for test in json_report.get("tests", ()):
            found = self.runs.find(test["nodeid"])
            if found and (part := parts.get(found)):
                fields = {"row": found[1], "grade": str(part.grade), **part.as_json()}
                test.setdefault("metadata", {}).update(fields)


def _width(terminal: pytest.TerminalReporter) -> int | None:
    return shutil.get_terminal_size().columns if terminal.isatty() else None


def _write(terminal: pytest.TerminalReporter, lines: list[Line]) -> None:
    if not terminal.hasmarkup:
        terminal.write_line(plain(lines))
        return
    for line in lines:
        for text, style in line:
            terminal.write(text, **dict.fromkeys(style.split(), True))
        terminal.write("\n")
