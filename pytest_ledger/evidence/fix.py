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
    parts: dict[str, Mending] = Field(default_factory=dict)  # by part id
