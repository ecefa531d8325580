"""`ledger cells`: show a file's cells by the addresses that a spec uses."""

import argparse
import os
import re
from collections.abc import Iterator
from pathlib import Path

from pytest_ledger.cli.output import show
from pytest_ledger.cli.store_options import add_file
from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.browsing import browse
from pytest_ledger.sources.download import download, filename_of
from pytest_ledger.sources.grid import Cell, Grid
from pytest_ledger.text import printable, some_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger cells revenue.xlsx --sheet Revenue --rows 1-20"
    add_file(parser)
    parser.add_argument("--sheet", metavar="NAME", help="only this sheet")
    parser.add_argument("--rows", type=rows, metavar="N-M", help="only these rows, as in 5-20")
    parser.add_argument(
        "--search", default="", metavar="TEXT", help="only rows with a cell that holds this text"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    name, data = filename_of(args.file), download(os.path.expanduser(args.file), Path())
    _, grids = browse(name, data, args.archive_member, args.delimiter, args.header_row)
    names = [grid.name for grid in grids]
    if args.sheet not in (None, *names):
        raise LedgerError(f"{name} has no sheet {args.sheet!r} (it has: {some_of(names)})")
    cells = (
        {"sheet": grid.name, "address": cell.address, "type": cell.type, "value": cell.value}
        for grid in grids
        if args.sheet in (None, grid.name)
        for cell in _cells(grid, args.rows, args.search.casefold())
    )
    if args.json:
        show({"cells": list(cells)})
    else:
        for cell in cells:  # text is quoted, since a spec cannot read '12' as a number
            print(printable("{sheet}!{address}  {value!r}".format_map(cell)))
    return 0


def rows(text: str) -> slice:
    found = re.fullmatch(r"([1-9][0-9]*)(?:[-:]([0-9]+))?", text)
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise argparse.ArgumentTypeError("give a row or a range of rows, as in 5 or 5-20")
    return slice(int(found[1]) - 1, int(found[2] or found[1]))


def _cells(grid: Grid, wanted: slice | None, text: str) -> Iterator[Cell]:
    for row in range(1, grid.height + 1)[wanted or slice(None)]:
        cells = grid.row_cells(row)
        if any(text in str(cell.value).casefold() for cell in cells):
            yield from cells
