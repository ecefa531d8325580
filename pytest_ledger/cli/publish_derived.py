"""`ledger publish-derived`: archive a build."""

import argparse
from pathlib import Path

from pytest_ledger.cli.output import show, tell
from pytest_ledger.cli.store_options import add_ids, add_store, archive
from pytest_ledger.errors import LedgerError
from pytest_ledger.files import replace_file
from pytest_ledger.sources.inventory import Inventory, Shelf, read_inventory
from pytest_ledger.store.build import UNNAMED_RUN
from pytest_ledger.store.database import as_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "example: ledger publish-derived --dir builds/revenue --build-artifacts-out pointers.jsonl"
    )
    parser.add_argument("--dir", type=Path, required=True, help="what build-suite wrote")
    add_ids(parser, "a name to file it under (default: the build's)")
    parser.add_argument("--year", type=int, help="default: the build's")
    parser.add_argument("--build-id", metavar="ID", help="refuse any build but this one")
    parser.add_argument(
        "--build-artifacts-out",
        type=Path,
        metavar="FILE",
        help="write where each file now lies, for load-supabase-mirror --build-artifacts",
    )
    add_store(parser, "derived", "raw")


def run(args: argparse.Namespace) -> int:
    from pytest_ledger.store.derived import Published, pointers, publish_build

    inventory = read_inventory(args.dir)
    shelf = _shelf(args, inventory)
    target = Published.of(archive(args, "derived"), shelf, inventory.build_id)
    files, uploaded = publish_build(args.dir, inventory, target)
    rows = pointers(target, files, inventory, archive(args, "raw"))
    if out := args.build_artifacts_out:
        out.parent.mkdir(parents=True, exist_ok=True)
        replace_file(out, "".join(f"{as_json(row)}\n" for row in rows).encode())
    raw_archived = len(rows) > len(files)
    if not raw_archived:
        tell(
            "the build's raw files are not archived, so it cannot be restored until you"
            " run `ledger publish-raw`"
        )
    counts = {"files": len(files), "uploaded": uploaded, "raw_archived": raw_archived}
    show({"build_id": target.build_id, "uri": target.uri, **counts})
    return 0


def _shelf(args: argparse.Namespace, inventory: Inventory) -> Shelf:
    if args.build_id not in (None, inventory.build_id):
        raise LedgerError(f"{args.dir} is the build {inventory.build_id}, not {args.build_id}")
    own = inventory.shelf
    shelf = own.with_given(args.source_id, args.package_id, args.year)
    if own.year not in (shelf.year, UNNAMED_RUN.year):
        raise LedgerError(f"{args.dir} was built for {own.year}, not {shelf.year}")
    return shelf
