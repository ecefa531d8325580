"""`ledger report`: write a run as an HTML page, a Markdown summary or SARIF."""

import argparse
from pathlib import Path

from pytest_ledger.baseline import baseline_from
from pytest_ledger.cli.check_options import add_options, add_run_dir, fill_in
from pytest_ledger.grading.outputs import reading_run
from pytest_ledger.report.wording import headline
from pytest_ledger.report.writing import check_report_path, write_report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger report --run-dir .ledger/run --out report.html"
    add_run_dir(parser, "the folder that holds rows/")
    add_options(parser, ["baseline"])
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help="FILE.html for a page that works offline, FILE.md for a summary, or FILE.sarif",
    )


def run(args: argparse.Namespace) -> int:
    fill_in(args)
    baseline = baseline_from(args.baseline)
    check_report_path(args.out, args.run_dir)
    with reading_run(args.run_dir) as graded:
        graded = baseline.applied_to(graded) if baseline else graded
        write_report(graded, args.out)
    print(f"{headline(graded)}. Wrote {args.out}.")
    return 0
