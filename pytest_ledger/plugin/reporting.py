"""What a ledger run adds to the terminal and to the JSON report."""

import os
import sys
from collections.abc import Generator
from typing import Any

import pytest

from pytest_ledger.plugin.fold import Fold
from pytest_ledger.plugin.outcomes import reported_grade
from pytest_ledger.plugin.runs import Runs
from pytest_ledger.report.summary import summary, summary_json


class Reporting:
    def __init__(self, runs: Runs, fold: Fold) -> None:
        self.runs = runs
        self.fold = fold

    @pytest.hookimpl(wrapper=True, tryfirst=True, specname="pytest_terminal_summary")
    def pytest_terminal_summary_of_failures(
        self, terminalreporter: pytest.TerminalReporter, config: pytest.Config
    ) -> Generator[None, None, None]:
        """Print our failures ourselves: pytest rescans every report for each one it prints."""
        failures, style = terminalreporter.getreports("failed"), config.option.tbstyle
        only_ours = all(map(reported_grade, failures)) and not terminalreporter.getreports("error")
        if failures and only_ours and style != "no" and not terminalreporter.no_summary:
            terminalreporter.write_sep("=", "FAILURES")
            for report in failures:
                terminalreporter.write_sep("_", report.head_line, red=True, bold=True)
                terminalreporter.write_line(str(report.longrepr))
            config.option.tbstyle = "no"
        try:
            yield
        finally:
            config.option.tbstyle = style

    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter, config: pytest.Config
    ) -> None:
        if not self.fold.finished or terminalreporter.no_summary:
            return
        for run in self.runs:
            only = self.fold.selected(run)
            title = f"ledger of {os.path.relpath(run.directory, config.invocation_params.dir)}"
            terminalreporter.write_sep("=", title if only is None else f"{title}, selected parts")
            complete = config.get_verbosity() > 0
            terminalreporter.write_line(summary(run.graded, only=only, complete=complete))

    def pytest_unconfigure(self) -> None:
        for error in self.fold.errors:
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
