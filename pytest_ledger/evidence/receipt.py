"""`statement-receipt.json`: the tables a statement reads and the columns it returns."""

from typing import Any

from msgspec import field

from pytest_ledger.evidence.base import Document
from pytest_ledger.evidence.proof import Proof
from pytest_ledger.evidence.record import Record


class DefaultFilter(Record):
    expr: str
    status: str  # applied, omitted or undetermined
    proof: Proof | None = None


class TableItem(Record):
    ref: str
    alias: str | None = None
    qname: str | None = None
    declared: Any = None
    filters: list[DefaultFilter] = field(default_factory=list)


class ColumnItem(Record, kw_only=True):
    kind: str = "output"  # or reference, which makes no part
    column: str
    status: str | None = None  # matched, unmatched or undetermined
    aggregate: bool | None = None
    name: str | None = None
    expression: str | None = None
    source_tables: list[str] | None = None
    namesake: str | None = None  # the `sql` of a metric that has an unmatched output's name
    definition: str | None = None  # of an unmatched output, as a metric's `sql`
    proof: Proof | None = None


class Tables(Record):
    items: list[TableItem]
    undetermined: str | None = None


class Columns(Record):
    items: list[ColumnItem]
    undetermined: str | None = None


class Receipt(Document, kw_only=True):
    FILE = "statement-receipt.json"

    model_version: Any = None
    tables: Tables
    columns: Columns
