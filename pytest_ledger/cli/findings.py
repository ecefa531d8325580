"""`ledger findings`: grade a run directory and write its three files."""

import argparse
import traceback
from pathlib import Path

from pytest_ledger.grading.outputs import update_run
from pytest_ledger.report.summary import summary


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger findings --run-dir .ledger/run"
    parser.add_argument(
        "--run-dir", type=Path, required=True, metavar="DIR", help="the folder that holds rows/"
    )
    parser.add_argument(
        "--with-claims", action="store_true", help="also grade each row's claims.json"
    )


def run(args: argparse.Namespace) -> int:
    graded = update_run(args.run_dir, with_claims=args.with_claims, row_ledgers=False)
    if crash := graded.crash:
        traceback.print_exception(crash)
    print(summary(graded))
    return 0
