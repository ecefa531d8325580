"""A publisher's bytes to grids. A parser's libraries are imported only when it is named."""

from importlib import import_module
from typing import NamedTuple

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.grid import Grid
from pytest_ledger.sources.spec import Artifact
from pytest_ledger.sources.years import Year


class Parser(NamedTuple):
    module: str
    member_suffixes: tuple[str, ...] = ()  # given, the file is a ZIP that holds one of these


class Source(NamedTuple):
    """What a parser reads: a file, or one member of it."""

    filename: str
    name: str  # the member's, or else the file's
    data: bytes
    artifact: Artifact
    year: Year


PARSERS = {
    "delimited_text_full_rows": Parser("delimited"),
    "zip_delimited_text_full_rows": Parser("delimited", (".csv", ".tsv", ".txt")),
    "xls_used_range": Parser("workbook"),
    "xlsx_used_range": Parser("workbook"),
    "ods_used_range": Parser("workbook"),
    "zip_xls_used_range": Parser("workbook", (".xls",)),
    "zip_xlsx_used_range": Parser("workbook", (".xlsx",)),
    "html_tables_and_text": Parser("html"),
    "pdf_text_numbers": Parser("pdf"),
}


def parse(filename: str, data: bytes, artifact: Artifact, year: Year) -> tuple[str, list[Grid]]:
    """Return the name of what was read (the file, or its member) and its grids."""
    parser = PARSERS[artifact.parser]
    name = filename
    if parser.member_suffixes:
        from pytest_ledger.sources.parsers.archive import read_member

        member = year.optional_text(artifact.archive_member)
        name, data = read_member(filename, data, member, parser.member_suffixes)
    module = import_module(f"{__name__}.{parser.module}")
    return name, module.read(Source(filename, name, data, artifact, year))


def check_parser(name: object) -> None:
    if name is not None and str(name) not in PARSERS:
        raise LedgerError(f"the parser {name!r} is not supported; use one of {', '.join(PARSERS)}")
