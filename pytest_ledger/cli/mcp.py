"""`ledger mcp`: serve the checker to an agent, over standard input and output."""

import argparse
import gc
from pathlib import Path

from pytest_ledger.checker import Checker
from pytest_ledger.cli.check_options import add_options, check_options, fill_in
from pytest_ledger.cli.output import tell
from pytest_ledger.evidence.run import ROWS_FOLDER
from pytest_ledger.evidence.staging import staging
from pytest_ledger.grading.outputs import update_run
from pytest_ledger.options import CHECK_OPTIONS
from pytest_ledger.server.tools import make_server
from pytest_ledger.settings import Settings

_OF_FILES = (
    "facts",
    "tolerance",
    "select",
    "exclude",
    "state",
    "sheet",
    "columns",
    "decimal",
    "percent",
)
_OPTIONS = [name for name in CHECK_OPTIONS if name not in _OF_FILES]
OBJECTS_BETWEEN_COLLECTIONS = 20_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger mcp --db shop.duckdb --model model.yaml"
    add_options(parser, _OPTIONS)
    text = "also save each check there as a row, for findings and reports"
    parser.add_argument("--run-dir", dest="saved_in", type=Path, metavar="DIR", help=text)


def run(args: argparse.Namespace) -> int:
    fill_in(args)
    run_dir = args.saved_in and args.saved_in.expanduser()
    with Checker(Settings.from_options(check_options(args))) as checker:
        tell(*checker.notices, prefix="note: ")
        if run_dir:
            # Refuses now a folder that could not take the rows.
            with staging(run_dir, replacing=False):
                pass
        with checker.up_to_date():
            server = make_server(checker, run_dir)
        gc.freeze()  # what is loaded stays, and each check's trees are collected soon after it
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS, 2, 2)
        try:
            server.run()
        finally:
            if run_dir and (run_dir / ROWS_FOLDER).is_dir():
                update_run(run_dir)
    return 0
