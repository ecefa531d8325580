"""`traps.json`: the facts behind the parts that the spec has no file for."""

from typing import Any, Self

from pytest_ledger.evidence.base import Document
from pytest_ledger.evidence.proof import Proof
from pytest_ledger.evidence.record import Record


class Trap(Record):
    family: str
    subject: str = ""
    counts: dict[str, int] | None = None  # more facts
    failure: str | None = None  # why there are no facts
    raised: bool = False  # whether that is a bug in the check
    proof: Proof | None = None
    further: Any = None  # the fields of the family's check, which a file has beside those above

    @classmethod
    def parse(cls, content: Any) -> Self:
        trap = super().parse(content)
        trap.further = {key: value for key, value in content.items() if key not in _COMMON}
        return trap

    def as_json(self) -> dict[str, Any]:
        return self.only(*_COMMON) | (self.further or {})

    @property
    def facts(self) -> dict[str, Any]:
        size = self.proof and self.proof.size
        return {
            "subject": self.subject,
            "size": size,
            **(self.further or {}),
            **(self.counts or {}),
        }


_COMMON = Trap.__struct_fields__[:-1]


class Traps(Document):
    FILE = "traps.json"
    KEEPS_UNKNOWN_KEYS = True

    traps: list[Trap]
    unreadable: str | None = None

    @classmethod
    def parse(cls, content: Any) -> Self:
        document = super().parse(content)
        document.traps = [Trap.parse(each) for each in content["traps"]]
        return document
