"""`statement-prepare.json`: the statement's aggregates, and what may multiply them."""

from pydantic import Field

from pytest_ledger.evidence.base import Document, Record


class Risk(Record):
    risk: str  # fan_trap, chasm_trap, fan_out_invariant, bad_aggregation or semi_additive
    reason: str | None = None


class Aggregate(Record):
    aggregate: str
    status: str  # multiplied, not_multiplied or undetermined
    reason: str | None = None
    joins: list[str] = Field(default_factory=list)  # `one (1) <- many (N)` or `fact -> shared`
    findings: list[Risk] = Field(default_factory=list)


class Prepare(Document):
    FILE = "statement-prepare.json"

    aggregates: list[Aggregate]
    unchecked: str | None = None
