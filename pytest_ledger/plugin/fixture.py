"""The `ledger` fixture: checking a statement inside an ordinary test."""

from pathlib import Path

import pytest

from pytest_ledger.checker import Checker
from pytest_ledger.errors import LedgerError
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.hooks import register_installed
from pytest_ledger.ledger import Grade, Ledger, fails
from pytest_ledger.options import FAIL_ON
from pytest_ledger.plugin.checking import settings_of
from pytest_ledger.plugin.given import given_options
from pytest_ledger.report.paragraph import paragraph
from pytest_ledger.statements import Statement


class LedgerFixture:
    """Each call opens the warehouse anew, so a test may change the data between calls."""

    def __init__(self, config: pytest.Config, folders: pytest.TempPathFactory) -> None:
        self._config = config
        self._folders = folders

    def check(
        self, sql: str, *, db: str | Path | None = None, model: str | Path | None = None
    ) -> Ledger:
        """The statement's graded parts. `db` and `model` default to the session's settings."""
        __tracebackhide__ = True
        return self._grade(sql, db, model).rows[1].ledger

    def assert_sound(
        self,
        sql: str,
        *,
        db: str | Path | None = None,
        model: str | Path | None = None,
        fail_on: str | None = None,
    ) -> Ledger:
        """Fail on a defect, and by default on a part that could not be checked."""
        __tracebackhide__ = True
        setting = given_options(self._config)["fail-on"]
        if fail_on not in (None, *FAIL_ON):
            raise ValueError(f"fail_on is {fail_on!r}; use one of {', '.join(FAIL_ON)}.")
        bar = Grade(fail_on or (setting if setting == Grade.MODEL_GAP else Grade.UNRESOLVED))
        run = self._grade(sql, db, model)
        row = run.rows[1]
        if run.checked_nothing and bar is Grade.QUERY_DEFECT:
            bar = Grade.UNRESOLVED
        if short := [part for part in row.ledger.parts if fails(part.grade, bar)]:
            raise AssertionError("\n\n".join(paragraph(row, part) for part in short))
        return row.ledger

    def _grade(self, sql: str, db: str | Path | None, model: str | Path | None) -> GradedRun:
        __tracebackhide__ = True
        if not isinstance(sql, str):
            raise TypeError(f"Pass the statement's text, not a {type(sql).__name__}.")
        statement = Statement(1, sql.removeprefix("\ufeff"))  # which read_text() leaves in
        config = self._config
        try:
            register_installed(config.pluginmanager)
            with Checker(settings_of(config, db=db, model=model), config.hook) as checker:
                return checker.check([statement], self._folders.mktemp("ledger"))
        except LedgerError as error:
            problem = str(error)
        pytest.fail(problem, pytrace=False)  # a traceback would print the warehouse's URL
