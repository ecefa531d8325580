"""The files of a row that a report shows as they are."""

import os
import re
from pathlib import Path

from pytest_ledger.evidence.base import read_bytes
from pytest_ledger.evidence.row import STATEMENT_FILE
from pytest_ledger.grading.row import GradedRow

_FILE_NAME = re.compile(r"[^/\\:\x00\ud800-\udfff]+")


def statement_of(row: GradedRow) -> str:
    """The SQL that was checked, which spans count in. Empty when the run does not hold it."""
    return own_text(row.directory, STATEMENT_FILE) or row.line.statement or ""


def own_text(directory: Path, name: str) -> str | None:
    """A file in the row itself. Names come from JSON, and a link may lead to any file."""
    if not _FILE_NAME.fullmatch(name) or os.path.islink(f"{directory}/{name}"):
        return None
    data = read_bytes(directory, name)
    return data.decode(errors="replace") if isinstance(data, bytes) else None
