"""`--ledger-html`: the run's page, written after its ledger."""

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.plugin.arguments import absolute
from pytest_ledger.plugin.run_writer import RunWriter
from pytest_ledger.plugin.runs import Runs
from pytest_ledger.report.writing import check_report_path, write_report


class Page:
    def __init__(self, config: pytest.Config, runs: Runs, writer: RunWriter) -> None:
        self.path = absolute(config, config.option.ledger_html)
        self.writer = writer
        self.run, *others = runs
        if others:
            raise LedgerError("--ledger-html shows one run: name only one run directory.")
        check_report_path(self.path, self.run.directory)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        try:
            if self.writer.finished:
                write_report(self.run.graded, self.path)
        except (LedgerError, OSError) as error:
            self.writer.errors.append(str(error))
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR
