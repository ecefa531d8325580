"""`mentions.json`: what the semantic model says about the tables and columns a statement reads."""

from typing import Any

from msgspec import field

from pytest_ledger.evidence.base import Document
from pytest_ledger.evidence.record import Record

DIFFER = "values_named_differ"


class Mention(Record, kw_only=True):
    about: str  # `table` or `table.column`, in lower case
    source: str | None = None
    where: str | None = None
    text: str


class Flag(Record):
    about: str
    kind: str
    sources: list[str] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)


class Mentions(Document):
    FILE = "mentions.json"

    mentions: list[Mention]
    subjects: Any = None
    flags: list[Flag] = field(default_factory=list)
