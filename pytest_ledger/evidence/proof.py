"""What our own gathering adds to an item of any evidence file."""

from msgspec import field

from pytest_ledger.evidence.record import Record
from pytest_ledger.text import Edit


class Size(Record, kw_only=True):
    """What another way to write the statement does to its answer."""

    mended: str = "once that is mended"  # names that way, to end a sentence
    rows: int  # in the answer as it is
    changed: int = 0
    added: int = 0
    removed: int = 0
    moved: int = 0
    at_least: bool = False  # more rows differ than were counted
    column: str | None = None  # of the one number that is shown
    before: int | float | None = None
    after: int | float | None = None


class Proof(Record):
    spans: list[tuple[int, int]] = field(default_factory=list)  # [start, end) in statement.sql
    probes: list[str] = field(default_factory=list)  # stems of the `.sql` and `.csv` files
    note: str | None = None  # what the measurement showed
    declared: str | None = None  # what the model says, where that is the proof
    fix: str | None = None
    view: str | None = None  # that the place is in; `spans` is then where the statement names it
    size: Size | None = None
    mends: list[list[Edit]] = field(default_factory=list)  # edits to statement.sql
    mended: str | None = None  # ends the sentence of their size: "... and 12 with 'paid'."
    alternatives: list[str] = field(default_factory=list)  # the statement under each of `mends`
