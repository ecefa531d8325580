"""`fix.json`: what mending a row's defects showed. `fix.sql` is a copy of its statement."""

from pydantic import Field

from pytest_ledger.evidence.base import Document, Record
from pytest_ledger.evidence.proof import Size

FIX_FILE = "fix.sql"


class Mending(Record):
    size: Size | None = None
    fixed: bool = False
    alternatives: list[str] = Field(default_factory=list)  # when two mends are plausible


class Fix(Document):
    FILE = "fix.json"

    statement: str | None = None  # mended, run and checked again
    # The rounds of edits that made it. Each round's offsets are in the last round's text.
    rounds: list[list[tuple[int, int, str]]] = Field(default_factory=list)
    parts: dict[str, Mending] = Field(default_factory=dict)  # by part id
