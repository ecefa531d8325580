"""Grades to pytest outcomes.

The report's fields are set directly. `pytest.xfail()` and a raised failure each render a traceback,
which takes a hundred times as long, and `--runxfail` would turn a gap into a pass.
"""

from collections.abc import Generator, Iterable
from dataclasses import replace
from typing import Literal

import pluggy
import pytest

from pytest_ledger.ledger import Grade, Part, fails
from pytest_ledger.plugin.nodes import PartItem
from pytest_ledger.report.faults import size_in_words
from pytest_ledger.report.paragraph import paragraph
from pytest_ledger.text import printable

# With these hooks a plugin can mark, skip, break or watch an item.
_ITEM_HOOKS = (
    "pytest_itemcollected",
    "pytest_collection_modifyitems",
    "pytest_collection_finish",
    "pytest_runtest_protocol",
    "pytest_runtest_setup",
    "pytest_runtest_call",
    "pytest_runtest_teardown",
    "pytest_runtest_makereport",
    "pytest_json_runtest_metadata",
)
# Packages that use them only for test functions. `__channelexec__` is an xdist worker.
_HARMLESS = {
    "__channelexec__",
    "_hypothesis_pytestplugin",
    "_pytest",
    "anyio",
    "pytest_asyncio",
    "pytest_cov",
    "pytest_jsonreport",
    "pytest_ledger",
    "xdist",
}
_KEYWORDS: dict[Grade, dict[str, Literal[1]]] = {grade: {str(grade): 1} for grade in Grade}


def cut_short(part: Part, *, crashed: bool) -> Part:
    """The part, once its item has crashed or been skipped. Nothing improves a grade."""
    if part.grade in (Grade.QUERY_DEFECT, Grade.UNRESOLVED):
        return part
    # The exception's text stays out of the ledger: it may be an engine's.
    what = "crashed" if crashed else "was skipped"
    note = f"The test of this part {what}, so it was not checked."
    return replace(part, grade=Grade.UNRESOLVED, note=note, kind=None)


def reported_grade(report: pytest.TestReport) -> str | None:
    """The grade behind a report that we shaped. A plain string, so it survives xdist."""
    return getattr(report, "ledger_grade", None)


def was_skipped(report: pytest.TestReport) -> bool:
    """Whether something other than its grade skipped the item, even if we then failed it."""
    return hasattr(report, "ledger_skipped") or (report.skipped and not reported_grade(report))


class Outcomes:
    def __init__(self, fail_on: Grade) -> None:
        self.failing = {grade for grade in Grade if fails(grade, fail_on)}
        self.direct = False
        self.with_teardown = True

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        hook = session.config.hook
        self.direct = (
            not session.config.getoption("setuponly", False)
            and all(isinstance(item, PartItem) and not item.crash for item in session.items)
            and _packages_serving(hook, _ITEM_HOOKS) <= _HARMLESS
        )
        # Reporters close a test at its teardown. The terminal would only keep it in memory.
        listeners = _packages_serving(hook, ["pytest_runtest_logreport"])
        junit = session.config.getoption("xmlpath", None)
        self.with_teardown = bool(junit or listeners - {"_pytest", "pytest_ledger"})

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        """A part has nothing to set up or run. Left to ourselves, report it in half the time."""
        if not (self.direct and isinstance(item, PartItem)):
            return None
        hook, nodeid, location = item.ihook, item.nodeid, item.location
        keywords = _KEYWORDS[item.part.grade]
        call = pytest.TestReport(nodeid, location, keywords, "passed", None, "call")
        call.user_properties = _properties(item, item.part)
        self._shape(call, item, item.part)
        hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
        hook.pytest_runtest_logreport(report=call)
        if self.with_teardown:
            teardown = pytest.TestReport(nodeid, location, keywords, "passed", None, "teardown")
            teardown.user_properties = call.user_properties
            hook.pytest_runtest_logreport(report=teardown)
        hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not isinstance(item, PartItem):
            return report
        if call.excinfo is not None:
            part = cut_short(item.part, crashed=report.failed)
            if part.grade in self.failing and report.skipped and call.when != "teardown":
                report.when = "call"  # a failure in setup would be counted as an error
                self._shape(report, item, part)
                report.__dict__["ledger_skipped"] = True
        elif call.when == "call":
            part = item.part
            self._shape(report, item, part)
        else:
            return report
        item.user_properties = list(dict(item.user_properties + _properties(item, part)).items())
        report.user_properties = item.user_properties
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if reported_grade(report) == Grade.NOTED and report.passed:
            return "noted", "n", "NOTED"
        return None

    def _shape(self, report: pytest.TestReport, item: PartItem, part: Part) -> None:
        report.__dict__.pop("wasxfail", None)  # an xfail mark has no say
        report.__dict__["ledger_grade"] = part.grade.value
        if part.grade in self.failing:
            report.outcome, report.longrepr = "failed", paragraph(item.row, part)
        elif part.grade is Grade.UNRESOLVED:
            report.outcome, report.longrepr = "skipped", (item.location[0], 1, printable(part.note))
        elif part.grade is Grade.MODEL_GAP:
            report.outcome, report.longrepr = "skipped", None
            report.wasxfail = printable(part.note)
        else:
            report.outcome, report.longrepr = "passed", None


def _properties(item: PartItem, part: Part) -> list[tuple[str, object]]:
    size = size_in_words(part)
    return [
        ("row", item.row.number),
        *([("model", item.row.line.name)] if item.row.line.unique_id else []),
        ("part", part.id),
        ("grade", part.grade.value),
        ("note", part.note),
        *([("size", size)] if size else []),
    ]


def _packages_serving(hook: pluggy.HookRelay, names: Iterable[str]) -> set[str]:
    return {
        implementation.function.__module__.partition(".")[0]
        for name in names
        if hasattr(hook, name)
        for implementation in getattr(hook, name).get_hookimpls()
    }
