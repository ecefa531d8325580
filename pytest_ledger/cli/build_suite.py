"""`ledger build-suite`: build a source package or a graded run."""

import argparse
from pathlib import Path
from typing import Any

from pytest_ledger.cli.output import show, tell
from pytest_ledger.cli.store_options import add_ids, add_store, is_run, read_package
from pytest_ledger.errors import LedgerError
from pytest_ledger.store.build import UNNAMED_RUN


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger build-suite packages/revenue --year 2025 --out builds/revenue"
    parser.add_argument(
        "source",
        type=Path,
        metavar="PACKAGE_OR_RUN",
        help="a source_package.yaml, its folder, its id under packages/, or a run directory",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    parser.add_argument(
        "--year",
        type=int,
        help="a package's year (default: 2023, else its latest), or one to file a run under",
    )
    parser.add_argument("--replace", action="store_true", help="replace an earlier build at --out")
    add_ids(parser, "for a run: a name to file it under")
    parser.add_argument(
        "--with-claims", action="store_true", help="for a run: also grade claims.json"
    )
    add_store(parser, "raw", r2=False)


def run(args: argparse.Namespace) -> int:
    summary = _build_run(args) if is_run(args.source) else _build_package(args)
    show(summary)
    return 0 if summary["valid"] else 1


def _build_package(args: argparse.Namespace) -> dict[str, Any]:
    from pytest_ledger.store.package_build import build_package

    package = read_package(args, args.source)
    if args.source_id or args.package_id or args.with_claims:
        raise LedgerError("--source-id, --package-id and --with-claims are for a run directory")
    return build_package(package, args.out, replace=args.replace)


def _build_run(args: argparse.Namespace) -> dict[str, Any]:
    from pytest_ledger.store.run_build import build_run, differs_from_run

    shelf = UNNAMED_RUN.with_given(args.source_id, args.package_id, args.year)
    summary = build_run(
        args.source, args.out, shelf, with_claims=args.with_claims, replace=args.replace
    )
    if differs_from_run(args.source, args.out):
        tell(
            f"the build grades the evidence afresh, and differs from the ledger.json in"
            f" {args.source}: that one is stale, or had --with-claims or a conftest's parts"
        )
    return summary
