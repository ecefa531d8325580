"""`ledger check`: gather evidence for some statements from a warehouse, and grade it."""

import argparse
import json
import sys
import time
import traceback
from collections.abc import Sequence

from pytest_ledger.baseline import baseline_from
from pytest_ledger.checker import Checker
from pytest_ledger.cli.check_options import (
    add_options,
    add_paths,
    add_run_dir,
    add_verbose,
    check_options,
    fill_in,
)
from pytest_ledger.cli.output import tell
from pytest_ledger.grading.outputs import announce
from pytest_ledger.ledger import Grade
from pytest_ledger.options import OPTIONS
from pytest_ledger.report.annotations import annotations
from pytest_ledger.report.console import print_run, progress_bar
from pytest_ledger.report.wording import cost, headline
from pytest_ledger.settings import Settings
from pytest_ledger.statements import Statement
from pytest_ledger.text import how_many, printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger check queries/ --db shop.duckdb --model model.yaml"
    add_paths(parser)
    add_options(parser, OPTIONS)
    add_run_dir(parser, "where the evidence goes")
    parser.add_argument(
        "--dry-run", action="store_true", help="print the queries, and send and write nothing"
    )
    add_verbose(parser)


def run(args: argparse.Namespace) -> int:
    started = time.perf_counter()
    fill_in(args)
    baseline = baseline_from(args.baseline, args.update_baseline)
    with Checker(Settings.from_options(check_options(args), args.paths)) as checker:
        statements = checker.read(args.paths)
        tell(*checker.notices, prefix="note: ")
        if args.dry_run:
            _print_plan(checker, statements)
            return 0
        with progress_bar("Checking") as progress:
            graded = checker.check(
                statements, args.run_dir, with_claims=bool(args.with_claims), progress=progress
            )
    announce(graded, checker.hooks)
    if crash := graded.crash:
        traceback.print_exception(crash)
    fail_on = Grade(args.fail_on or Grade.QUERY_DEFECT)
    if baseline:
        graded = baseline.applied_to(graded)
    if args.format == "json":  # one object a line, and nothing else on standard output
        from pytest_ledger.report.replies import Reply

        print(*(json.dumps(Reply.of(row).as_json()) for row in graded.rows.values()), sep="\n")
    elif args.format == "github":
        # With none of the users' text, which GitHub would read as commands.
        print(*annotations(graded, fail_on), f"{headline(graded)}.", sep="\n")
    else:
        print_run(graded, verbose=args.verbose, fail_on=fail_on)
    spent = cost(
        checker.warehouse.sent, time.perf_counter() - started, checker.warehouse.bytes_billed
    )
    stream = sys.stderr if args.format == "json" else sys.stdout
    print(f"{spent} The evidence is in {args.run_dir}.", file=stream)
    return 0 if graded.passes(fail_on) else 1


def _print_plan(checker: Checker, statements: Sequence[Statement]) -> None:
    total = 0
    for statement, queries in checker.plan(statements):
        name = printable(f"row {statement.row} ({statement.name})")
        print(f"-- {name}" if queries else f"-- {name} would not be run")
        for query in queries:
            lines = query.strip().removesuffix(";").splitlines()
            print(*map(printable, lines), sep="\n", end="\n;\n" if "--" in lines[-1] else ";\n")
        print()
        total += len(queries)
    print(
        f"-- Nothing was sent for {how_many(len(statements), 'row')}. Queries planned: {total:,}."
    )
    print("-- A real run may send fewer, where a key settles a question, or more, to size a fault.")
