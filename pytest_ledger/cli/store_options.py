"""Options that the store's commands share."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.inventory import Shelf
from pytest_ledger.store import URL_VARIABLE, default_schema

if TYPE_CHECKING:
    from pytest_ledger.sources.manifest import Entry
    from pytest_ledger.sources.package import Package
    from pytest_ledger.store.archive import Archive

DEFAULT_STORE = ".ledger/store"


def add_store(parser: argparse.ArgumentParser, *archives: str, r2: bool = True) -> None:
    """`--store`, and where in it each archive lies. With `r2`, `--r2-*` names the first."""
    parser.add_argument(
        "--store",
        help="a folder, s3://BUCKET/PATH, or s3:// for two buckets; r2:// likewise"
        f" (default: $LEDGER_STORE, else {DEFAULT_STORE})",
    )
    for archive in archives:
        for part, default in (("bucket", f"ledger-{archive}"), ("prefix", archive)):
            parser.add_argument(
                f"--r2-{part}" if r2 and archive == archives[0] else f"--{archive}-{part}",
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


def read_package(args: argparse.Namespace, path: Path) -> "Package":
    """The package at `path`. The raw archive is opened only if its file is not at hand."""
    from pytest_ledger.sources.package import load_package

    def archived(shelf: Shelf, entry: "Entry") -> bytes:
        from pytest_ledger.store.raw import read_archived

        return read_archived(archive(args, "raw", create=False), shelf, entry)

    return load_package(path, args.year, archived)


def add_file(parser: argparse.ArgumentParser) -> None:
    """A publisher's file, and how to read it."""
    parser.add_argument(
        "file", metavar="FILE", help="a workbook, CSV, web page, PDF or ZIP: a path or an address"
    )
    parser.add_argument("--archive-member", metavar="NAME", help="the file to read in a ZIP")
    parser.add_argument(
        "--delimiter", type=character, help="for delimited text: one character, or tab"
    )
    parser.add_argument(
        "--header-row", type=row, metavar="N", help="for delimited text under a title (default: 1)"
    )


def character(text: str) -> str:
    if text in ("tab", "\\t"):
        return "\t"
    if len(text) != 1 or text in '"\r\n':
        raise ValueError(text)
    return text


def row(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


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
    add_schema(parser)


def add_schema(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--schema",
        default=default_schema(),
        metavar="NAME",
        help="the registry's schema (default: $LEDGER_REGISTRY_SCHEMA, else ledger)",
    )


def registry_url(args: argparse.Namespace) -> str:
    url: str | None = args.database_url or os.environ.get(URL_VARIABLE)
    if not url:
        raise LedgerError("name the registry with --database-url or LEDGER_REGISTRY_URL")
    return url


def is_run(path: Path) -> bool:
    return (path / "rows").is_dir() and not (path / "source_package.yaml").exists()
