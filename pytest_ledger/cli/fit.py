"""`ledger fit`: record whether a row's statement answers its question."""

import argparse
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.fit import QuestionFit
from pytest_ledger.evidence.run import read_run
from pytest_ledger.files import as_text, locked
from pytest_ledger.grading.outputs import announce, was_graded_with_claims, write_run
from pytest_ledger.grading.run import grade_run
from pytest_ledger.grading.status import record_statuses
from pytest_ledger.hooks import installed_hooks


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        'example: ledger fit --run-dir .ledger/run --row 7 doubtful --reason "It counts orders."'
    )
    parser.add_argument("fit", choices=("plausible", "doubtful"), help="your reading of the row")
    parser.add_argument(
        "--run-dir", type=Path, required=True, metavar="DIR", help="the folder that holds rows/"
    )
    parser.add_argument("--row", type=int, required=True, metavar="N", help="the row's number")
    parser.add_argument("--reason", metavar="TEXT", help="why, in one sentence")


def run(args: argparse.Namespace) -> int:
    directory = read_run(args.run_dir).directories.get(args.row)
    if directory is None:
        raise LedgerError(f"The run directory {args.run_dir} has no row {args.row}.")
    with locked(args.run_dir):
        QuestionFit(fit=args.fit, reason=args.reason and as_text(args.reason)).write(directory)
        graded = grade_run(args.run_dir, with_claims=was_graded_with_claims(args.run_dir))
        record_statuses(graded)
        write_run(graded, graded.rows.values())
    announce(graded, installed_hooks())
    print(f"Row {args.row} is now {graded.rows[args.row].ledger.verdict}.")
    return 0
