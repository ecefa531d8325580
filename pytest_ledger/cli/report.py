"""`ledger report`: write a run as an HTML page or a Markdown summary."""

import argparse
from pathlib import Path

from pytest_ledger.grading.outputs import reading_run
from pytest_ledger.report.wording import headline
from pytest_ledger.report.writing import check_report_path, write_report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger report --run-dir .ledger/run --out report.html"
    parser.add_argument(
        "--run-dir", type=Path, required=True, metavar="DIR", help="the folder that holds rows/"
    )
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help="FILE.html for a page that works offline, FILE.md for a pull-request comment",
    )


def run(args: argparse.Namespace) -> int:
    check_report_path(args.out, args.run_dir)
    with reading_run(args.run_dir) as graded:
        write_report(graded, args.out)
    print(f"{headline(graded)}. Wrote {args.out}.")
    return 0
