"""Reading a file that has no spec yet, as a spec would read it."""

from pathlib import PurePosixPath
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources import parsers
from pytest_ledger.sources.grid import Grid
from pytest_ledger.sources.spec import Artifact
from pytest_ledger.sources.years import DEFAULT_YEAR, Year

_PARSER_BY_SUFFIX = {
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx_used_range"),
    ".xls": "xls_used_range",
    ".ods": "ods_used_range",
    **dict.fromkeys((".csv", ".tsv", ".txt"), "delimited_text_full_rows"),
    **dict.fromkeys((".html", ".htm"), "html_tables_and_text"),
    ".pdf": "pdf_text_numbers",
}


def browse(
    filename: str, data: bytes, member: str | None, delimiter: str | None, header_row: int | None
) -> tuple[dict[str, Any], list[Grid]]:
    """The keys of a spec's `artifact` that read this file, and the grids that they give."""
    is_zip = filename.lower().endswith(".zip")
    if is_zip:
        from pytest_ledger.sources.parsers.archive import read_member

        member, _ = read_member(filename, data, member, tuple(_PARSER_BY_SUFFIX))
    elif member:
        raise LedgerError(f"--archive-member is for a ZIP file, and {filename} is not one")
    suffix = PurePosixPath(member or filename).suffix.lower()
    parser = "zip_" * is_zip + _PARSER_BY_SUFFIX.get(suffix, "")
    if parser not in parsers.PARSERS:
        raise LedgerError(
            f"no parser reads {member or filename}: a file's name must end in one of"
            f" {' '.join(_PARSER_BY_SUFFIX)}, or be a .zip of a workbook or delimited text"
        )
    if "delimited" not in parser and (delimiter or header_row):
        raise LedgerError("--delimiter and --header-row are for delimited text")
    delimiter = delimiter or ("\t" if suffix == ".tsv" else None)
    given = {"archive_member": member, "delimiter": delimiter, "header_row": header_row}
    keys: dict[str, Any] = {"parser": parser} | {key: each for key, each in given.items() if each}
    artifact = Artifact.model_construct(**keys)
    try:
        _, grids = parsers.parse(filename, data, artifact, Year(DEFAULT_YEAR))
    except LedgerError as error:  # which speaks of a spec's keys
        hint = " (with no spec, give --delimiter or --header-row)" * ("delimiter" in str(error))
        raise LedgerError(f"{error}{hint}") from None
    return keys, grids
