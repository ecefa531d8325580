"""Putting the runs into the session.

They are not passed as paths: pytest would import any conftest in them, order rows 1, 10, 2, and
give runs outside the root directory the same ids.
"""

from collections.abc import Generator
from contextlib import nullcontext
from itertools import filterfalse

import pytest

from pytest_ledger.grading.run import collector_paused
from pytest_ledger.plugin.keywords import Keywords
from pytest_ledger.plugin.nodes import PartItem, RunDirectory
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

    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        if accepted := list(filter(_is_accepted, items)):
            config.hook.pytest_deselected(items=accepted)
            items[:] = filterfalse(_is_accepted, items)


def _is_accepted(item: pytest.Item) -> bool:
    return isinstance(item, PartItem) and item.part.id in item.row.accepted
