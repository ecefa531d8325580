"""What our own gathering adds to an item of any evidence file."""

from pydantic import Field

from pytest_ledger.evidence.base import Record


class Proof(Record):
    spans: list[tuple[int, int]] = Field(default_factory=list)  # [start, end) in statement.sql
    probes: list[str] = Field(default_factory=list)  # stems of the `.sql` and `.csv` files
    note: str | None = None  # what the measurement showed
    fix: str | None = None
