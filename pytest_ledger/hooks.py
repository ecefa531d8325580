"""Our pluggy hooks.

Under pytest, a conftest or any pytest plugin serves them. A module named in the `pytest_ledger`
entry-point group serves them everywhere: under pytest, in the `ledger` command and in the library.
"""

from __future__ import annotations

import sys
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

import pluggy

from pytest_ledger.errors import LedgerError

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from pathlib import Path

    from pytest_ledger.checks.check import Check
    from pytest_ledger.ledger import Finding, Ledger, Part

ENTRY_POINT_GROUP = "pytest_ledger"

hookspec = pluggy.HookspecMarker("pytest")


@hookspec
def pytest_ledger_checks() -> Iterable[type[Check]] | None:
    """Return more checks: subclasses of `Check`, written just as the built-in ones are."""


@hookspec
def pytest_ledger_add_parts(
    row: int, directory: Path, question: str | None, statement: str | None, parts: Sequence[Part]
) -> Iterable[Part] | None:
    """Return more parts for one row, given copies of the `parts` it already has.

    They count towards the verdict like any other. The hook may be called more than once for a row,
    and in several processes, so the same row must give the same parts.
    """


@hookspec
def pytest_ledger_finished(
    run_dir: Path, ledgers: Mapping[int, Ledger], findings: Sequence[Finding]
) -> None:
    """Receive a run's ledgers, by row number, once its three files have been written."""


@hookspec(firstresult=True)
def pytest_ledger_judge_fit(question: str, statement: str) -> tuple[str, str | None] | None:
    """Say whether `statement` answers `question`, while a row's evidence is being gathered.

    Return `("plausible", reason)` or `("doubtful", reason)`, or None to leave it to another plugin.
    """


@cache
def installed_hooks() -> pluggy.HookRelay:
    """The hooks as installed plugins serve them, for use outside pytest."""
    manager = PluginManager()
    register_installed(manager)
    return manager.hook


def register_installed(manager: pluggy.PluginManager) -> None:
    """Add the plugins of our entry-point group that `manager` does not have yet."""
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        if manager.is_blocked(entry.name):
            continue
        try:
            plugin = entry.load()
        except (ImportError, AttributeError) as error:
            raise LedgerError(f"The plugin {entry.name} cannot be loaded: {error}.") from error
        if not manager.is_registered(plugin):
            manager.register(plugin, f"{ENTRY_POINT_GROUP}:{entry.name}")


class PluginManager(pluggy.PluginManager):
    """Knows a hook by its name, as pytest does, so that a plugin need not import pytest."""

    def __init__(self) -> None:
        super().__init__("pytest")
        self.add_hookspecs(sys.modules[__name__])

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        if not name.startswith("pytest_ledger_") or not callable(getattr(plugin, name)):
            return None
        return super().parse_hookimpl_opts(plugin, name) or {}  # type: ignore[return-value]
