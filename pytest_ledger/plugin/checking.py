"""`--ledger-sql`: gathering a run's evidence as the session starts."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import pytest

from pytest_ledger.checker import Checker
from pytest_ledger.options import CHECK_OPTIONS
from pytest_ledger.plugin.arguments import absolute
from pytest_ledger.plugin.given import given_options
from pytest_ledger.plugin.runs import Run
from pytest_ledger.report.wording import cost
from pytest_ledger.settings import Settings
from pytest_ledger.text import printable


def settings_of(
    config: pytest.Config, paths: Sequence[Path] = (), **overrides: str | Path | None
) -> Settings:
    given = {name: value for name, value in given_options(config).items() if name in CHECK_OPTIONS}
    given |= {name: str(value) for name, value in overrides.items() if value is not None}
    return Settings.from_options(given, paths)


class Checking:
    def __init__(self, config: pytest.Config, run: Run) -> None:
        self.config = config
        self.run = run
        self.lines: list[str] = []

    def gather(self) -> None:
        config, started = self.config, time.perf_counter()
        if config.option.collectonly:  # which must leave the run directory as it is
            scratch = tempfile.TemporaryDirectory(prefix="ledger-")
            config.add_cleanup(scratch.cleanup)
            self.run.directory = Path(scratch.name)
        paths = [absolute(config, path) for path in config.option.ledger_sql]
        with Checker(settings_of(config, paths), config.hook) as checker:
            statements = checker.read(paths)
            claims = config.option.ledger_with_claims
            self.run.adopt(checker.check(statements, self.run.directory, with_claims=claims))
        self.lines = [f"note: {printable(notice)}" for notice in checker.notices]
        warehouse, seconds = checker.warehouse, time.perf_counter() - started
        self.lines.append(cost(warehouse.sent, seconds, warehouse.bytes_billed))

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in self.lines if not terminalreporter.no_summary else ():
            terminalreporter.write_line(line)
