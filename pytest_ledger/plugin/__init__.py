"""The pytest plugin's entry point.

Every pytest run loads this module, so it only declares options. The rest is imported, and
registered, once statements or a run directory are named.
"""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

import pytest

from pytest_ledger import hooks
from pytest_ledger.options import CHECK_OPTIONS
from pytest_ledger.plugin import arguments

if TYPE_CHECKING:
    from pytest_ledger.plugin.fixture import LedgerFixture

FAIL_ON = ("query_defect", "unresolved", "model_gap")
_LISTINGS = ("help", "showfixtures", "show_fixtures_per_test", "cacheshow")


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ledger", "checking SQL one part at a time")
    group.addoption(
        "--ledger-run-dir",
        action="append",
        default=[],
        metavar="DIR",
        help="Grade the rows in DIR, as in --ledger-run-dir=.ledger/run. May be repeated.",
    )
    group.addoption(
        "--ledger-sql",
        action="append",
        default=[],
        metavar="PATH",
        help="Check the statements in PATH against --ledger-db, then grade them. May be repeated.",
    )
    for name, (metavar, kind, text) in CHECK_OPTIONS.items():
        group.addoption(f"--ledger-{name}", type=kind, metavar=metavar, help=text)
    for name in ("db", "model"):
        parser.addini(f"ledger_{name}", CHECK_OPTIONS[name][2])
    group.addoption("--ledger-html", metavar="FILE", help="Write the run's report page to FILE.")
    group.addoption(
        "--ledger-with-claims",
        action="store_true",
        help="Also grade each row's claims.json, its comparison with an AI's statement.",
    )
    fail_on = "Fail parts graded GRADE or weaker: query_defect (default), unresolved or model_gap."
    group.addoption("--ledger-fail-on", choices=FAIL_ON, metavar="GRADE", help=fail_on)
    parser.addini("ledger_fail_on", fail_on, default=FAIL_ON[0])


@pytest.fixture
def ledger(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> LedgerFixture:
    """Check SQL in a test, with `ledger.check(sql)` or `ledger.assert_sound(sql)`."""
    from pytest_ledger.plugin.fixture import LedgerFixture

    return LedgerFixture(pytestconfig, tmp_path_factory)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if _is_asked_for(early_config, early_config.known_args_namespace):
        arguments.keep_runs_out_of_discovery(early_config)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    if respelled := arguments.respelled(config):
        return pytest.main(respelled, plugins=config.invocation_params.plugins)
    return None


def pytest_configure(config: pytest.Config) -> None:
    # These must not check anything. --help also stops parsing, so other options may be missing.
    if any(getattr(config.option, listing, None) for listing in _LISTINGS):
        return
    if not _is_asked_for(config, config.option):
        if config.option.ledger_html:
            raise pytest.UsageError("--ledger-html needs --ledger-sql or --ledger-run-dir.")
        return
    fail_on = config.option.ledger_fail_on or config.getini("ledger_fail_on")
    if fail_on not in FAIL_ON:
        raise pytest.UsageError(f"ledger_fail_on is {fail_on!r}; use one of {', '.join(FAIL_ON)}.")
    from pytest_ledger.plugin.activation import activate

    activate(config, fail_on)


def _is_asked_for(config: pytest.Config, options: Namespace) -> bool:
    return bool(options.ledger_run_dir or options.ledger_sql) or any(
        arguments.pasted_id(config, argument) for argument in options.file_or_dir
    )
