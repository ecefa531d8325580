"""`traps.json`: the facts behind the parts that the spec has no file for."""

from typing import Any

from pydantic import ConfigDict

from pytest_ledger.evidence.base import Document, Record
from pytest_ledger.evidence.proof import Proof


class Trap(Record):
    """Its further fields are those of the family's check."""

    model_config = ConfigDict(extra="allow")

    family: str
    subject: str = ""
    counts: dict[str, int] | None = None  # more facts
    failure: str | None = None  # why there are no facts
    raised: bool = False  # whether that is a bug in the check
    proof: Proof | None = None

    @property
    def facts(self) -> dict[str, Any]:
        size = self.proof and self.proof.size
        return {
            "subject": self.subject,
            "size": size,
            **(self.model_extra or {}),
            **(self.counts or {}),
        }


class Traps(Document):
    FILE = "traps.json"

    traps: list[Trap]
    unreadable: str | None = None
