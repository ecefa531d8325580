"""The options that a session was given, wherever they were written."""

from typing import Any

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.options import FAIL_ON, OPTIONS, PATH_OPTIONS
from pytest_ledger.plugin import INI_OPTIONS
from pytest_ledger.pyproject import from_folder, project_options


def given_options(config: pytest.Config) -> dict[str, Any]:
    """By name: the command line's, else the ini file's, else pyproject.toml's, else None."""
    here = config.invocation_params.dir
    given = dict.fromkeys(("paths", "run-dir", *OPTIONS)) | project_options(here)
    for name in OPTIONS:
        value, folder = config.getoption(f"--ledger-{name}"), here
        if value is None and name in INI_OPTIONS:
            value = config.getini(f"ledger_{name.replace('-', '_')}") or None
            folder = config.inipath.parent if config.inipath else here
        if value is not None:
            given[name] = from_folder(folder, value) if name in PATH_OPTIONS else value
    if given["fail-on"] not in (None, *FAIL_ON):
        raise LedgerError(
            f"ledger_fail_on is {given['fail-on']!r}; use one of {', '.join(FAIL_ON)}."
        )
    return given
