"""Telling run directories and pasted node ids from the paths that pytest should collect."""

from __future__ import annotations

import os
import re
from pathlib import Path

import pytest

from pytest_ledger.options import PATH_OPTIONS

_PATH_OPTIONS = {f"--ledger-{name}" for name in ("run-dir", "sql", "html", *PATH_OPTIONS)}

_NODE_ID = r"(?s)(?:(.*?)[/\\])??rows[/\\]([0-9]{1,18})[/\\]?(?:::(.*))?"


def absolute(config: pytest.Config, path: str) -> Path:
    return Path(os.path.abspath(config.invocation_params.dir / os.path.expanduser(path)))


def pasted_id(config: pytest.Config, argument: str) -> tuple[Path, int, str | None] | None:
    """The run, row and part that `<run>/rows/<n>[::<part>]` names."""
    match = re.fullmatch(_NODE_ID, argument) if "rows" in argument else None
    if match is None:
        return None
    folder, row, part = match[1] or ".", match[2], match[3]
    # The terminal prints ids from the working directory, and reports print them from the root.
    for run in (absolute(config, folder), absolute(config, str(config.rootpath / folder))):
        if os.path.exists(run / "rows.jsonl") or os.path.exists(run / "rows" / row / "run.json"):
            return run, int(row), part or None
    return None


def keep_runs_out_of_discovery(config: pytest.Config) -> None:
    """Load no conftest that lies in a run, and with no tests named, only the project's own."""
    options = config.known_args_namespace
    options.file_or_dir = [path for path in options.file_or_dir if not pasted_id(config, path)]
    if options.file_or_dir:
        return
    here = config.invocation_params.dir
    conftests = [
        folder / "conftest.py"
        for folder in (here, *here.parents, config.rootpath)
        if folder.is_relative_to(config.rootpath) and (folder / "conftest.py").is_file()
    ]
    options.file_or_dir = [str(conftest) for conftest in conftests[:1]]
    options.noconftest = options.noconftest or not conftests
    if not getattr(options, "newfirst", False):
        # It would cache every part's id for ever, and slow each later run of the project's tests.
        config.pluginmanager.set_blocked("nfplugin")


def respelled(config: pytest.Config) -> list[str] | None:
    """The arguments with `--ledger-run-dir=DIR` for `--ledger-run-dir DIR`, and the like.

    pytest finds its ini file before it knows our options, so it takes DIR for a test path. For a
    run outside the working directory it then misses the project's settings.
    """
    words = list(config.invocation_params.args)
    spaced = [index for index, word in enumerate(words[:-1]) if word in _PATH_OPTIONS]
    here = config.invocation_params.dir
    if all(absolute(config, words[index + 1]).is_relative_to(here) for index in spaced):
        return None
    for index in reversed(spaced):
        words[index : index + 2] = [f"{words[index]}={words[index + 1]}"]
    return words
