"""`ledger load-supabase-mirror`: load exported tables into the registry."""

import argparse
from datetime import UTC, datetime
from pathlib import Path

from pytest_ledger.cli.output import show, tell
from pytest_ledger.cli.store_options import add_registry, registry_url
from pytest_ledger.errors import LedgerError
from pytest_ledger.store.load import check_load, load_mirror


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "example: ledger load-supabase-mirror --dir mirror --build-artifacts pointers.jsonl"
    )
    parser.add_argument("--dir", type=Path, required=True, help="what export-db-tables wrote")
    parser.add_argument(
        "--build-artifacts",
        type=Path,
        metavar="FILE",
        help="what publish-derived --build-artifacts-out wrote",
    )
    parser.add_argument(
        "--as-of",
        type=date,
        metavar="DATE",
        help="the build's place in the history: 2025-03-31 or now (default: when first loaded)",
    )
    parser.add_argument(
        "--batch-size", type=int, default=500, metavar="N", help="rows sent at once (default: 500)"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="check the files, and connect to nothing"
    )
    add_registry(parser)


def run(args: argparse.Namespace) -> int:
    if args.batch_size < 1:
        raise LedgerError("--batch-size must be at least 1")
    load = check_load(args.dir, args.build_artifacts)
    status = "dry_run"
    if not args.dry_run:
        url = registry_url(args)
        status = load_mirror(load, url, args.schema, batch_size=args.batch_size, as_of=args.as_of)
    if status == "superseded" and not args.as_of:
        tell(
            "this build was loaded before a later one; if things have returned to it,"
            " add --as-of now so that the history says so"
        )
    show({"status": status, **load.report()})
    return 0


def date(text: str) -> datetime:
    moment = datetime.now(UTC) if text == "now" else datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
