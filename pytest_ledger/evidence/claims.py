"""`claims.json`: how the statement differs from an AI's statement for the same question."""

from typing import Any

from pytest_ledger.evidence.base import Document
from pytest_ledger.evidence.record import Record

SIDES = ("sql_file", "against_sql_file")  # the AI's statement, and the person's


class Claim(Record):
    name: str
    status: str  # agrees, differs or unknown
    generated: Any = None  # the AI's side
    golden: Any = None  # the person's side


class Claims(Document):
    FILE = "claims.json"

    claims: list[Claim]
    # Both by side.
    unreadable: dict[str, str | None] | None = None
    temporal_predicates: dict[str, int | None] | None = None
