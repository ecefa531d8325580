"""`ledger findings`: grade a run directory and write its three files."""

import argparse
import traceback
from pathlib import Path

from pytest_ledger.cli.check_options import add_options, add_verbose
from pytest_ledger.grading.outputs import update_run
from pytest_ledger.report.console import print_run


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger findings --run-dir .ledger/run"
    parser.add_argument(
        "--run-dir", type=Path, required=True, metavar="DIR", help="the folder that holds rows/"
    )
    add_options(parser, ["with-claims"])
    add_verbose(parser)


def run(args: argparse.Namespace) -> int:
    graded = update_run(args.run_dir, with_claims=bool(args.with_claims), row_ledgers=False)
    if crash := graded.crash:
        traceback.print_exception(crash)
    print_run(graded, verbose=args.verbose, with_gaps=True)
    return 0
