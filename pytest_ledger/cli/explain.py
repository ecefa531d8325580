"""`ledger explain`: what a family of parts checks, with a wrong statement and a right one."""

import argparse

from pytest_ledger.checks.check import all_checks
from pytest_ledger.checks.manual import manual_of, manuals, reference
from pytest_ledger.cli.output import show_table
from pytest_ledger.hooks import installed_hooks


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger explain fan_out"
    parser.add_argument("family", nargs="?", help="a family or a part's id (default: list them)")
    parser.add_argument("--all", action="store_true", help="print every manual, as Markdown")


def run(args: argparse.Namespace) -> int:
    by_family = manuals(all_checks(installed_hooks()))
    if args.all:
        print(reference(by_family), end="")
        return 0
    if args.family is None:
        show_table([(family, text.splitlines()[0]) for family, text in sorted(by_family.items())])
        return 0
    print(manual_of(args.family, by_family), end="")
    return 0
