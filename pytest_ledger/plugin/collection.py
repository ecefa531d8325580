"""Putting the runs into the session.

They are not passed as paths: pytest would import any conftest in them, order rows 1, 10, 2, and
give runs outside the root directory the same ids.
"""

from collections.abc import Generator
from contextlib import nullcontext

import pytest

from pytest_ledger.grading.run import collector_paused
from pytest_ledger.plugin.keywords import Keywords
from pytest_ledger.plugin.nodes import RunDirectory
from pytest_ledger.plugin.runs import Runs


class Collection:
    def __init__(self, runs: Runs) -> None:
        self.runs = runs

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        rows = [row for run in self.runs for row in run.graded.rows.values()]
        self.selection = Keywords(session.config.option.keyword, rows)
        session.config.option.keyword = self.selection.expression
        with nullcontext() if session.config.args else collector_paused():
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            report.result += [
                RunDirectory.from_parent(collector, run=run, selection=self.selection)
                for run in self.runs
            ]
        return report
