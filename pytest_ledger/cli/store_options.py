"""Options and output that the store's commands share."""

import argparse
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_ledger.errors import LedgerError

if TYPE_CHECKING:
    from pytest_ledger.store.archive import Archive

DEFAULT_STORE = ".ledger/store"


def add_store(parser: argparse.ArgumentParser, *archives: str) -> None:
    """`--store`, and where in it each archive lies. The first is the one `--r2-*` names."""
    parser.add_argument(
        "--store",
        help="a folder, s3://BUCKET/PATH, or s3:// for two buckets; r2:// likewise"
        f" (default: $LEDGER_STORE, else {DEFAULT_STORE})",
    )
    for archive in archives:
        for part, default in (("bucket", f"ledger-{archive}"), ("prefix", archive)):
            parser.add_argument(
                f"--r2-{part}" if archive == archives[0] else f"--{archive}-{part}",
                dest=f"{archive}_{part}",
                default=default,
                metavar="NAME",
                help=f"the {archive} archive's {part} (default: {default})",
            )


def archive(args: argparse.Namespace, name: str, *, create: bool = True) -> "Archive":
    from pytest_ledger.store.archive import open_archive

    store = args.store or os.environ.get("LEDGER_STORE") or DEFAULT_STORE
    bucket, prefix = getattr(args, f"{name}_bucket"), getattr(args, f"{name}_prefix")
    return open_archive(store, bucket, prefix, create=create)


def add_ids(parser: argparse.ArgumentParser, purpose: str, *, required: bool = False) -> None:
    for name, example in (("source", "fernway"), ("package", "revenue")):
        parser.add_argument(
            f"--{name}-id", required=required, metavar="ID", help=f"{purpose}, such as {example}"
        )


def add_registry(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--database-url",
        metavar="URL",
        help="postgresql://USER:PASSWORD@HOST:5432/DATABASE (default: $LEDGER_REGISTRY_URL)",
    )
    parser.add_argument(
        "--schema", default="ledger", metavar="NAME", help="the registry's schema (default: ledger)"
    )


def registry_url(args: argparse.Namespace) -> str:
    url: str | None = args.database_url or os.environ.get("LEDGER_REGISTRY_URL")
    if not url:
        raise LedgerError("name the registry with --database-url or LEDGER_REGISTRY_URL")
    return url


def show(report: dict[str, Any]) -> None:
    print(json.dumps(report, indent=2))


def is_run(path: Path) -> bool:
    return (path / "rows").is_dir() and not (path / "source_package.yaml").exists()
