"""`ledger export-db-tables`: export a build's tables for the registry."""

import argparse
from pathlib import Path

from pytest_ledger.cli.output import show
from pytest_ledger.store.mirror import FORMATS, export_tables


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger export-db-tables --db builds/revenue/ledger.db --out mirror"
    parser.add_argument(
        "--db", type=Path, required=True, metavar="FILE", help="a build's ledger.db"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    parser.add_argument("--replace", action="store_true", help="replace an earlier mirror at --out")
    parser.add_argument(
        "--format",
        choices=FORMATS,
        default="jsonl",
        help="jsonl, which the registry loads (the default), or parquet, for other tools",
    )


def run(args: argparse.Namespace) -> int:
    manifest = export_tables(args.db, args.out, replace=args.replace, suffix=args.format)
    counts = {table: each["rows"] for table, each in manifest["tables"].items() if each["rows"]}
    show({"build_id": manifest["build_id"], "mirror": str(args.out), "row_counts": counts})
    return 0
