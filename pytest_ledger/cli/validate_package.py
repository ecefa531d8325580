"""`ledger validate-package`: check a source package against its file."""

import argparse
from pathlib import Path

from pytest_ledger.cli.output import show
from pytest_ledger.cli.store_options import add_store, read_package
from pytest_ledger.sources.problems import InvalidPackage
from pytest_ledger.sources.quality import gates


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger validate-package packages/revenue --year 2025"
    parser.add_argument(
        "package",
        type=Path,
        metavar="PACKAGE",
        help="a source_package.yaml, its folder, or its id under packages/",
    )
    parser.add_argument("--year", type=int, help="default: 2023 if held, else the latest")
    add_store(parser, "raw", r2=False)


def run(args: argparse.Namespace) -> int:
    try:
        package = read_package(args, args.package)
    except InvalidPackage as invalid:
        show({"valid": False, "errors": [problem.as_json() for problem in invalid.problems]})
        return 1
    errors = [problem.as_json() for problems in gates(package).values() for problem in problems]
    subject = {"package_id": package.shelf.package_id, "year": package.year.number}
    show({"valid": not errors, **subject, "facts": len(package.facts), "errors": errors})
    return 1 if errors else 0
