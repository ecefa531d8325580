"""The pytest plugin's entry point.

Every pytest run loads this module, so it only declares options. The rest is imported, and
registered, once statements or a run directory are named.
"""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

import pytest

from pytest_ledger import hooks
from pytest_ledger.errors import LedgerError
from pytest_ledger.options import OPTIONS, declaration
from pytest_ledger.plugin import arguments

if TYPE_CHECKING:
    from collections.abc import Iterator

    from pytest_ledger.plugin.fixture import LedgerFixture

INI_OPTIONS = ("db", "model", "fail-on")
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
    group.addoption(
        "--ledger",
        action="store_true",
        help="Check the paths that [tool.ledger] names in pyproject.toml.",
    )
    for name in OPTIONS:
        group.addoption(f"--ledger-{name}", **declaration(name))
    for name in INI_OPTIONS:
        parser.addini(f"ledger_{name.replace('-', '_')}", OPTIONS[name][2])
    group.addoption("--ledger-html", metavar="FILE", help="Write the run's report page to FILE.")


@pytest.fixture
def ledger(pytestconfig: pytest.Config) -> Iterator[LedgerFixture]:
    """Check SQL in a test, with `ledger.check(sql)` or `ledger.assert_sound(sql)`."""
    from pytest_ledger.plugin.fixture import LedgerFixture

    fixture = LedgerFixture(pytestconfig)
    yield fixture
    fixture.release()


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
    from pytest_ledger.plugin.activation import activate

    try:
        activate(config)
    except LedgerError as error:
        raise pytest.UsageError(str(error)) from None


def _is_asked_for(config: pytest.Config, options: Namespace) -> bool:
    return bool(options.ledger or options.ledger_run_dir or options.ledger_sql) or any(
        arguments.pasted_id(config, argument) for argument in options.file_or_dir
    )
