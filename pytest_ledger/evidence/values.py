"""`filter-values.judge.json`: a grade for each value that the statement filters on."""

from typing import Any

from msgspec import field

from pytest_ledger.evidence.base import Document
from pytest_ledger.evidence.proof import Proof
from pytest_ledger.evidence.record import Record


class JudgedLiteral(Record, kw_only=True):
    id: str | None = None
    table: str | None = None
    column: str
    literal: str
    op: str | None = None
    verdict: str
    tier: str | None = None  # choice_field, distinct, exists or none
    declared: str | None = None  # populated, empty or absent
    observed: list[Any] | None = None
    near_miss: str | None = None
    slip: bool | None = None  # it is mistyped, whether or not `near_miss` may say for what
    rows_with_value: int | None = None
    note: str | None = None
    proof: Proof | None = None


class JudgedColumn(Record):
    table: str | None = None
    column: str | None = None
    declared: str | None = None  # populated, empty or absent
    sensitive: bool = False
    withheld: bool | None = None  # its values are few, but may be private
    distinct: str | None = None  # listed, overflow, empty, failed or not_run
    observed_count: int | None = None
    observed: list[Any] | None = None
    proof: Proof | None = None


class Judge(Document):
    FILE = "filter-values.judge.json"

    literals: list[JudgedLiteral]
    columns: dict[str, JudgedColumn] = field(default_factory=dict)  # by `table.column`
    unreadable: str | None = None
    dialect: Any = None

    @property
    def sensitive_columns(self) -> set[str]:
        """As `table.column`, in lower case."""
        return {key.lower() for key, column in self.columns.items() if column.sensitive}
