"""`statement-prepare.json`: the statement's aggregates, and what may multiply them."""

from typing import Any

from msgspec import field

from pytest_ledger.evidence.base import Document
from pytest_ledger.evidence.proof import Proof
from pytest_ledger.evidence.record import Record


class Risk(Record):
    risk: str  # fan_trap, chasm_trap, fan_out_invariant, or a misuse such as bad_aggregation
    reason: str | None = None


class Repeats(Record, kw_only=True):
    table: str
    rows: int
    counted: int
    once: int | None = None  # the count if each row were read once in each of its groups
    through: list[str]
    repeated_at: list[tuple[int, int]] = field(default_factory=list)  # the spans of those joins
    via: list[str] = field(default_factory=list)  # the views on the way; the last made the repeats


class Aggregate(Record):
    aggregate: str
    status: str  # multiplied, not_multiplied or undetermined
    scope: Any = None
    result_affected: Any = None
    reason: str | None = None
    joins: list[str] = field(default_factory=list)  # `one (1) <- many (N)` or `fact -> shared`
    findings: list[Risk] = field(default_factory=list)
    fan_out: Proof | None = None  # set when `status` was proved or measured, not inferred
    size: Repeats | None = None
    aggregation: Proof | None = None
    aggregation_unchecked: str | None = None


class Prepare(Document, kw_only=True):
    FILE = "statement-prepare.json"

    sql: Any = None  # what is not graded takes any value, so that none makes the file unusable
    aggregates: list[Aggregate]
    findings: Any = None
    unchecked: str | None = None
