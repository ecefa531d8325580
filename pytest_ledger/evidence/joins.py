"""`join-probes.json`: every join the statement writes, and the probes planned for it."""

from typing import Any

from msgspec import field

from pytest_ledger.evidence.base import Document
from pytest_ledger.evidence.proof import Proof
from pytest_ledger.evidence.record import Record

TableColumn = tuple[str, str]
ColumnPair = tuple[TableColumn, TableColumn]


class DeclaredCardinality(Record):
    relationship: str | None = None
    one_side: list[str] = field(default_factory=list)
    matched: bool = False


class OverlapProbe(Record):
    from_: str | None = field(default=None, name="from")
    into: str | None = None
    sql: str | None = None


class Probes(Record):
    overlap: list[OverlapProbe] = field(default_factory=list)
    cardinality: list[str] = field(default_factory=list)  # one `table.column` for each side


class DroppedRowsProbe(Record):
    left: str | None = None
    right: str | None = None
    unexamined: str | None = None
    sql: str | None = None


class MeasuredCardinality(Proof, kw_only=True):
    status: str  # proved, one_side, harmless, multiplies or unknown


class Relationship(Record):
    """An undeclared join, as the model could declare it."""

    from_: list[str] = field(name="from")
    to: list[str]
    cardinality: str
    share: float  # of the keys that resolve


class Join(Record):
    id: str
    status: str  # declared, wrong_key, undeclared, undeclarable or undetermined
    endpoints: tuple[str, str]
    aliases: tuple[str, str] | None = None  # of the two sources, unique within `scope`
    names: tuple[str, str] | None = None  # what the statement calls them: a table or a CTE
    scope: str | None = None
    kind: str | None = None  # inner, outer or semi
    sides: tuple[str | None, str | None] | None = None  # one or many, where established
    predicate: str | None = None
    pairs: list[ColumnPair] = field(default_factory=list)
    declared_pairs: list[ColumnPair] = field(default_factory=list)
    declared_cardinality: list[DeclaredCardinality] = field(default_factory=list)
    probes: Probes = field(default_factory=Probes)
    not_probed_because: str | None = None
    dropped_rows_probe: DroppedRowsProbe | None = None
    proof: Proof | None = None
    never_meets: bool = False  # of a declared relationship
    inferred: bool = False  # undeclared, where nothing is expected to declare it
    noted: bool = False  # the data neither bears it out nor shows it wrong; `proof` says why
    measured_cardinality: MeasuredCardinality | None = None
    relationship: Relationship | None = None

    def overlap_file(self, index: int) -> str:
        return f"{self.id}.overlap.{index}.csv"

    def dropped_rows_file(self) -> str:
        return f"{self.id}.dropped_rows.csv"


class JoinProbes(Document):
    FILE = "join-probes.json"

    joins: list[Join]
    joins_written: int | None = None
    dropped: int = 0
    cardinality: dict[str, str | None] = field(default_factory=dict)  # probe SQL; None for a key
    unique_by_model: dict[str, bool] = field(default_factory=dict)
    dialect: Any = None  # not graded, so no value of it makes the file unusable
    unreadable: str | None = None


def cardinality_file(key: str) -> str:
    return f"cardinality.{key}.csv"
