"""`ledger fetch-artifact`: fetch a publisher's file and record its checksum."""

import argparse
from pathlib import Path

from pytest_ledger.cli.output import show
from pytest_ledger.cli.store_options import add_ids, add_store, archive
from pytest_ledger.sources.fetch import fetch_artifact
from pytest_ledger.sources.inventory import Shelf
from pytest_ledger.sources.manifest import MANIFEST, read_manifest

_DESCRIPTION = {
    "dataset": "the publisher's name for the data set",
    "source_page": "the page that links to the file",
    "table": "the table's title",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "example: ledger fetch-artifact --url ~/Downloads/revenue.xlsx --source-id fernway"
        " --package-id revenue --year 2025 --out-dir packages/revenue"
    )
    parser.add_argument("--url", required=True, help="an http(s) or file: address, or a path")
    add_ids(parser, "a segment of the file's key", required=True)
    parser.add_argument("--year", required=True, help="the manifest entry: a year, or a label")
    parser.add_argument(
        "--out-dir", type=Path, required=True, metavar="DIR", help="the package's folder"
    )
    parser.add_argument("--filename", metavar="NAME", help="default: the end of the address")
    for key, meaning in _DESCRIPTION.items():
        parser.add_argument(f"--{key.replace('_', '-')}", metavar="TEXT", help=meaning)
    parser.add_argument(
        "--record-revision",
        action="store_true",
        help="accept changed bytes for a recorded year, keeping the old file and checksum",
    )
    parser.add_argument("--upload-r2", action="store_true", help="also archive the file")
    add_store(parser, "raw")


def run(args: argparse.Namespace) -> int:
    raw = archive(args, "raw") if args.upload_r2 else None
    shelf = Shelf(args.source_id, args.package_id, args.year)
    entry = fetch_artifact(
        args.url,
        args.out_dir,
        shelf,
        filename=args.filename,
        description={key: text for key in _DESCRIPTION if (text := getattr(args, key))},
        record_revision=args.record_revision,
    )
    manifest = args.out_dir / MANIFEST
    report = {"manifest": str(manifest), "year": args.year, "filename": entry.filename}
    report |= entry.checksum._asdict()
    if raw:
        from pytest_ledger.store.raw import publish_entry

        report |= publish_entry(raw, read_manifest(manifest), shelf)
    show(report)
    return 0
