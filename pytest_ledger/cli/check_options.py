"""The arguments of `ledger check`, for every command that checks statements."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.options import CHECK_OPTIONS, DEFAULT_RUN_DIR, declaration
from pytest_ledger.pyproject import project_options


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        type=Path,
        nargs="*",
        metavar="PATH",
        help=".sql files, folders of them, JSONL, sheets, or a dbt project",
    )


def add_options(parser: argparse.ArgumentParser, names: Iterable[str] = CHECK_OPTIONS) -> None:
    for name in names:
        parser.add_argument(f"--{name}", **declaration(name))


def add_run_dir(parser: argparse.ArgumentParser, purpose: str) -> None:
    text = f"{purpose} (default: {DEFAULT_RUN_DIR})"
    parser.add_argument("--run-dir", type=Path, metavar="DIR", help=text)


def add_verbose(parser: argparse.ArgumentParser) -> None:
    text = "also list gaps in the model, what could not be checked, and every note"
    parser.add_argument("-v", "--verbose", action="store_true", help=text)


def fill_in(args: argparse.Namespace) -> None:
    """Take what the command line left out from pyproject.toml."""
    given = vars(args)
    for name, value in ({"run-dir": DEFAULT_RUN_DIR} | project_options(Path.cwd())).items():
        if given.get(key := name.replace("-", "_"), "") in (None, []):
            given[key] = value
    if "run_dir" in given:
        args.run_dir = Path(os.path.expanduser(args.run_dir))
    if "paths" in given:
        args.paths = [Path(os.path.expanduser(path)) for path in args.paths]
        if not args.paths:
            raise LedgerError("Name what to check, as in `ledger check queries/`.")


def check_options(args: argparse.Namespace) -> dict[str, object]:
    """What `Settings.from_options` takes. An option that the command lacks is not given."""
    return {name: getattr(args, name.replace("-", "_"), None) for name in CHECK_OPTIONS}
