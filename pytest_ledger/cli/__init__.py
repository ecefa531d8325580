"""The `ledger` command.

Each command is a module named after it, with `configure(parser)` and `run(args) -> int`. Only the
command that was asked for is imported, so none pays for another's libraries.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError, NothingToCheck

COMMANDS = {
    "check": "check SQL against a warehouse",
    "explain": "explain what a check looks for, with an example",
    "fix": "print or apply the fixes that a check has verified",
    "mcp": "serve the checker to an agent, over the Model Context Protocol",
    "grade": "grade the saved evidence of one statement, and print it as JSON",
    "findings": "grade a saved run again, and list its defects and the model's gaps",
    "fit": "record whether a statement answers its question",
    "model": "create, import or mend a semantic model",
    "report": "write a run's report as HTML, Markdown or SARIF",
    "diff": "list what is new, mended and unchanged between two runs",
    "cells": "show a file's cells by address",
    "init-package": "draft a source package from a file",
    "fetch-artifact": "fetch a publisher's file and record its checksum",
    "publish-raw": "archive publishers' files, or a run's evidence",
    "validate-package": "check a source package against its file",
    "build-suite": "build a source package or a graded run",
    "facts": "list the facts of a build or of the registry",
    "export-db-tables": "export a build's tables for the registry",
    "publish-derived": "archive a build",
    "migrate-registry": "create or upgrade the registry's tables",
    "load-supabase-mirror": "load exported tables into the registry",
    "restore": "bring a build and its raw files back from the archives",
    "history": "show when findings and defects came and went, and how facts were revised",
}
CANNOT_RUN = 2
INTERRUPTED = 130
OBJECTS_BETWEEN_COLLECTIONS = 200_000


def console() -> int:
    """`main`, as a process of its own."""
    # Scanning for cycles as modules load, every few hundred objects after that, and again at
    # exit, is a seventh of a command's time.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(0.0002)  # a query's thread waits this long, several times, to get on
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every character
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return main()
    except Exception:  # a bug, which must not exit 1 as a defect does
        sys.excepthook(*sys.exc_info())
        return CANNOT_RUN
    finally:
        gc.freeze()


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    args = _parser(arguments[:1]).parse_args(arguments)
    try:
        code: int = args.run(args)
    except NothingToCheck as reason:
        print(f"{reason} There is nothing to check.")
        return 0
    except LedgerError as error:
        print(f"ledger: {error}", file=sys.stderr)
        return CANNOT_RUN
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CANNOT_RUN
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"ledger: {where}{error.strerror or error}", file=sys.stderr)
        return CANNOT_RUN
    except KeyboardInterrupt:
        print("ledger: interrupted", file=sys.stderr)
        return INTERRUPTED
    return code


class _Parser(argparse.ArgumentParser):
    """Reads every `type=Path` argument as `_path` does, in subcommands too."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("type", Path, _path)


def _path(text: str) -> Path:
    if not text:  # as from a variable that is not set, and Path would make it the current folder
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(os.path.expanduser(text))  # a shell leaves `--out=~/x` as it is


def _parser(asked: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="ledger", description="Check SQL one part at a time.")
    parser.add_argument("--version", action="version", version=_version(asked))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in asked:
            module = import_module(f"{__name__}.{name.replace('-', '_')}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def _version(asked: Sequence[str]) -> str:
    if not any(word.startswith("--v") for word in asked):  # looking it up takes a while
        return ""
    from importlib.metadata import version

    return f"pytest-ledger {version('pytest-ledger')}"
