"""`traps.json`: measurements for the parts that the spec has no file for."""

from pytest_ledger.evidence.base import Document, Record
from pytest_ledger.evidence.proof import Proof


class Trap(Record):
    family: str  # key, not_in, date_bound, division, outer_filter or limit_tie
    subject: str
    counts: dict[str, int] | None  # None when the probe gave no answer
    failure: str | None = None
    proof: Proof | None = None
    day: str | None = None  # date_bound
    whole_day_meant: bool = False
    scaled_after: bool = False  # division
    scaled_before: bool = False
    kept: str | None = None  # outer_filter
    optional: str | None = None
    limit: int | None = None  # limit_tie


class Traps(Document):
    FILE = "traps.json"

    traps: list[Trap]
    unreadable: str | None = None
