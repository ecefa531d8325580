"""`fix.json`: what mending a row's defects showed. `fix.sql` is a copy of its statement."""

from msgspec import field

from pytest_ledger.evidence.base import Document
from pytest_ledger.evidence.proof import Size
from pytest_ledger.evidence.record import Record

FIX_FILE = "fix.sql"


class Mending(Record):
    size: Size | None = None
    fixed: bool = False
    alternatives: list[str] = field(default_factory=list)  # when two mends are plausible


class Fix(Document):
    FILE = "fix.json"

    statement: str | None = None  # mended, run and checked again
    parts: dict[str, Mending] = field(default_factory=dict)  # by part id
