"""`ledger restore`: bring a build and its raw files back from the archives."""

import argparse
from pathlib import Path

from pytest_ledger.cli.output import show
from pytest_ledger.cli.store_options import add_store, archive
from pytest_ledger.errors import LedgerError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger restore 3f9c21d7 --out last-quarter"
    parser.add_argument(
        "build_id",
        nargs="?",
        metavar="BUILD_ID",
        help="a build's id, or its first digits; leave it out to list the builds",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder, for build/ and raw/")
    add_store(parser, "derived", "raw")


def run(args: argparse.Namespace) -> int:
    from pytest_ledger.store.derived import find_builds
    from pytest_ledger.store.restore import find_build, restore

    if (args.build_id is None) != (args.out is None):
        raise LedgerError("give a build's id and --out, or neither to list the builds")
    derived = archive(args, "derived", create=False)
    if args.out:
        show(restore(find_build(derived, args.build_id), archive(args, "raw"), args.out))
    else:
        builds = find_builds(derived)
        show({"builds": [{"build_id": each.build_id, **each.shelf._asdict()} for each in builds]})
    return 0
