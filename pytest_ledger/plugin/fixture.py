"""The `ledger` fixture: checking a statement inside an ordinary test."""

import os
from collections.abc import Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_ledger.checker import Checker
from pytest_ledger.errors import LedgerError
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.hooks import register_installed
from pytest_ledger.ledger import Grade, Ledger, fails
from pytest_ledger.options import FAIL_ON
from pytest_ledger.plugin.checking import settings_of
from pytest_ledger.plugin.given import given_options
from pytest_ledger.report.faults import Fault, grouped
from pytest_ledger.report.styled import plain
from pytest_ledger.report.summary import blocks
from pytest_ledger.statements import Statement

_KEPT = pytest.StashKey[dict[Hashable, Checker]]()


class LedgerFixture:
    """Each call sees the data and the model as they are then, so a test may change them."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def check(self, sql: str, *, db: object = None, model: str | Path | None = None) -> Ledger:
        """The statement's graded parts. `db` and `model` default to the session's settings."""
        __tracebackhide__ = True
        return self._grade(sql, db, model).ledger

    def assert_sound(
        self,
        sql: str,
        *,
        db: object = None,
        model: str | Path | None = None,
        fail_on: str | None = None,
    ) -> Ledger:
        """Fail on a defect, and by default on a part that could not be checked."""
        __tracebackhide__ = True
        setting = given_options(self._config)["fail-on"]
        if fail_on not in (None, *FAIL_ON):
            raise ValueError(f"fail_on is {fail_on!r}; use one of {', '.join(FAIL_ON)}.")
        bar = Grade(fail_on or (setting if setting == Grade.MODEL_GAP else Grade.UNRESOLVED))
        row = self._grade(sql, db, model)
        run = GradedRun(row.directory, {1: row}, [])
        if (run.checked_nothing or run.cut_short) and bar is Grade.QUERY_DEFECT:
            bar = Grade.UNRESOLVED
        if short := [part for part in row.ledger.parts if fails(part.grade, bar)]:
            faults = (Fault(row, parts) for parts in grouped(short))
            shown = blocks(faults, width=None, titled=False)
            raise AssertionError("\n\n".join(map(plain, shown)))
        return row.ledger

    def release(self) -> None:
        """Leave no connection open between tests, one of which may drop the database."""
        for checker in self._config.stash.get(_KEPT, {}).values():
            checker.warehouse.release()

    def _grade(self, sql: str, db: object, model: str | Path | None) -> GradedRow:
        __tracebackhide__ = True
        try:
            with self._checker(db, model) as checker:
                return checker.check_row(Statement(1, sql))
        except LedgerError as error:
            problem = str(error)
        pytest.fail(problem, pytrace=False)  # a traceback would print the warehouse's URL

    def _checker(self, db: object, model: str | Path | None) -> AbstractContextManager[Checker]:
        """The last one is kept for the session, unless it reads objects that belong to a test."""
        config = self._config
        if _KEPT not in config.stash:
            register_installed(config.pluginmanager)
            config.stash[_KEPT] = {}
            config.add_cleanup(lambda: _close_all(config.stash[_KEPT]))
        if db is not None and not isinstance(db, str | os.PathLike):
            settings = replace(settings_of(config, db="given", model=model), db=db)
            return Checker(settings, config.hook)
        kept = config.stash[_KEPT]
        key = None if db is None else os.fspath(db), str(model), os.getcwd()
        if key not in kept:
            _close_all(kept)
            kept[key] = Checker(settings_of(config, db=key[0], model=model), config.hook)
        return nullcontext(kept[key])


def _close_all(kept: dict[Hashable, Checker]) -> None:
    while kept:
        kept.popitem()[1].close()
