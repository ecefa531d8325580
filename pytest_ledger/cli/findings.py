"""`ledger findings`: grade a run directory and write its three files."""

import argparse
from pathlib import Path

from pytest_ledger.grading.outputs import update_run


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--run-dir", type=Path, required=True, metavar="DIR")
    parser.add_argument("--with-claims", action="store_true")


def run(args: argparse.Namespace) -> int:
    update_run(args.run_dir, with_claims=args.with_claims, row_ledgers=False)
    return 0
