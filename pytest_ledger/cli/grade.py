"""`ledger grade`: grade one row directory, and write and print its ledger."""

import argparse
import sys
import traceback
from pathlib import Path

from pytest_ledger.files import locked
from pytest_ledger.grading.outputs import render, write_row
from pytest_ledger.grading.run import grade_row, run_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger grade --row-dir .ledger/run/rows/7"
    parser.add_argument(
        "--row-dir", type=Path, required=True, metavar="DIR", help="one rows/<n> folder of a run"
    )
    parser.add_argument("--with-claims", action="store_true", help="also grade claims.json")


def run(args: argparse.Namespace) -> int:
    with locked(run_of(args.row_dir) or args.row_dir):
        row = grade_row(args.row_dir, with_claims=args.with_claims)
        if row.crash:
            traceback.print_exception(row.crash)
        sys.stdout.buffer.write(render(row.ledger.as_json()))  # UTF-8, whatever the locale
        sys.stdout.buffer.flush()
        write_row(row)
    return 0
