"""`ledger init-package`: draft a source package from a file."""

import argparse
import os
from pathlib import Path

from pytest_ledger.cli.output import show, tell
from pytest_ledger.cli.store_options import add_file, add_ids
from pytest_ledger.errors import LedgerError
from pytest_ledger.files import replace_file
from pytest_ledger.sources.browsing import browse
from pytest_ledger.sources.download import download, filename_of
from pytest_ledger.sources.drafting import MAX_FIGURES, draft_spec, slug
from pytest_ledger.sources.fetch import fetch_artifact
from pytest_ledger.sources.inventory import Shelf
from pytest_ledger.sources.layout import PACKAGES, SPEC
from pytest_ledger.sources.manifest import MANIFEST


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger init-package finance-2025.xlsx --package-id revenue --unit usd"
    add_file(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help=f"the package's folder (default: {PACKAGES}/ID)"
    )
    add_ids(parser, "a name for the publisher or the package (default: the file's)")
    parser.add_argument(
        "--year", type=int, help="the file's year (default: the latest in its name, or its tables)"
    )
    parser.add_argument("--unit", help="the numbers' unit, such as usd")


def run(args: argparse.Namespace) -> int:
    address = os.path.expanduser(args.file)
    name = filename_of(address)
    package_id = args.package_id or slug(Path(name).stem) or "package"
    source_id = args.source_id or package_id
    folder = args.out or PACKAGES / package_id
    if (spec := folder / SPEC).exists():
        raise LedgerError(f"{spec} is there already, and is kept: name another folder with --out")
    if args.year is not None and not 1000 <= args.year <= 2999:
        raise LedgerError(f"--year must be a year such as 2025, not {args.year}")
    data = download(address, Path())
    reading, grids = browse(name, data, args.archive_member, args.delimiter, args.header_row)
    unit = args.unit or "unknown"
    draft = draft_spec(name, reading, grids, source_id, package_id, args.year, unit)
    fetch_artifact(address, folder, Shelf(source_id, package_id, str(draft.year)), data=data)
    replace_file(spec, draft.text.encode())
    for sheet in draft.cut_short:
        tell(f"only the first {MAX_FIGURES:,} numbers of {sheet!r} are in the draft")
    files = {"spec": str(spec), "manifest": str(folder / MANIFEST)}
    example = {"facts": len(draft.ids), "first_fact": draft.ids[0]}
    show({"package_id": package_id, "year": draft.year, **files, **example})
    return 0
