"""`ledger publish-raw`: archive publishers' files, or a run's evidence."""

import argparse
from pathlib import Path

from pytest_ledger.cli.output import show
from pytest_ledger.cli.store_options import add_ids, add_store, archive, is_run
from pytest_ledger.errors import LedgerError
from pytest_ledger.files import locked
from pytest_ledger.store.build import UNNAMED_RUN


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger publish-raw --root packages --store s3://acme-ledger"
    where = parser.add_mutually_exclusive_group()
    where.add_argument("path", nargs="?", type=Path, metavar="DIR", help="the same as --root")
    where.add_argument(
        "--root",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="a run directory, or a folder to search for manifests (default: this one)",
    )
    parser.add_argument(
        "--manifest", metavar="FILE", help="the manifests' file name, or the path of one"
    )
    add_ids(parser, "for a run, or a manifest that lacks it")
    parser.add_argument("--year", type=int, help="for a run: a year to file it under")
    add_store(parser, "raw")


def run(args: argparse.Namespace) -> int:
    from pytest_ledger.store.raw import find_manifests, publish_files, publish_manifests

    root = args.path or args.root
    if is_run(root):
        from pytest_ledger.evidence.portable import portable_run

        shelf = UNNAMED_RUN.with_given(args.source_id, args.package_id, args.year)
        with locked(root):
            files = portable_run(root)
        show(publish_files(archive(args, "raw"), shelf, files))
        return 0
    if args.year:
        raise LedgerError("--year is for a run directory: a manifest's years are all archived")
    manifests = find_manifests(root, args.manifest)
    raw = archive(args, "raw")
    report = publish_manifests(raw, manifests, args.source_id, args.package_id)
    show(report)
    return 1 if report["skipped"] else 0
