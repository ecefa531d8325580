"""`ledger diff`: list what is new, mended and unchanged between two runs."""

import argparse
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.grading.outputs import reading_run
from pytest_ledger.grading.run import collector_paused
from pytest_ledger.report.diff.changes import Diff, Snapshot


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger diff .ledger/main .ledger/run  (exits 1 only on a new defect)"
    parser.add_argument("old", type=Path, metavar="OLD_RUN", help="the run directory to start from")
    parser.add_argument("new", type=Path, metavar="NEW_RUN", help="the run directory to judge")
    parser.add_argument("--all", action="store_true", help="cut no list short")


def run(args: argparse.Namespace) -> int:
    with collector_paused():
        old, new = _read(args.old), _read(args.new)
        diff = Diff(old, new)
    print(diff.text(complete=args.all))
    for snapshot in (new, old):
        if snapshot.run.checked_nothing:
            raise LedgerError(
                f"Nothing in {snapshot.run.directory} could be checked, "
                "so the runs cannot be compared."
            )
    return 1 if diff.defects.new else 0


def _read(directory: Path) -> Snapshot:
    with reading_run(directory) as graded:
        return Snapshot(graded)
