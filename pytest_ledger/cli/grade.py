"""`ledger grade`: grade one row directory, and write and print its ledger."""

import argparse
import json
import traceback
from pathlib import Path

from pytest_ledger.cli.output import write_out
from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.base import render
from pytest_ledger.evidence.portable import DOCUMENTS
from pytest_ledger.evidence.row import STATEMENT_FILE
from pytest_ledger.files import locked
from pytest_ledger.grading.outputs import LEDGER_FILE, write_row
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
        _require_row(args.row_dir)
        if row.crash:
            traceback.print_exception(row.crash)
        write_out(render(row.ledger.as_json()))
        write_row(row)
    return 0


def _require_row(directory: Path) -> None:
    """Refuse to write into a folder, or over a file, that belongs to something else."""
    names = {path.name for path in directory.iterdir() if not path.name.startswith(".")}
    has_evidence = not names.isdisjoint([STATEMENT_FILE, *(each.FILE for each in DOCUMENTS)])
    if has_evidence and run_of(directory):
        return
    if names - {LEDGER_FILE} and not has_evidence and not run_of(directory):
        raise LedgerError(f"{directory} holds no row's evidence; name one rows/<n>/ of a run.")
    if LEDGER_FILE in names and not _is_row_ledger(directory / LEDGER_FILE):
        raise LedgerError(f"{directory / LEDGER_FILE} is no row's ledger, so it was not replaced.")


def _is_row_ledger(path: Path) -> bool:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return False
    return isinstance(content, dict) and {"rows", "verdict", "counts"} <= content.keys()
