"""What was concluded about one join's columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pytest_ledger.evidence import joins as saved
from pytest_ledger.evidence.proof import Size
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context
from pytest_ledger.probes.overlap import Overlap
from pytest_ledger.sql.relations import Source
from pytest_ledger.sql.roles import TablePair
from pytest_ledger.sql.tables import Field, Relationship, Table
from pytest_ledger.text import Edit


@dataclass
class Judgement:
    status: str  # declared, undeclared, undetermined or wrong_key
    note: str | None = None
    fix: str | None = None
    probes: list[str] = field(default_factory=list)
    table_pair: TablePair | None = None
    overlap: Overlap | None = None  # of an undeclared join
    dropped: tuple[tuple[Table, Table], Answer] | None = None  # the first's rows with no partner
    relationship: saved.Relationship | None = None  # as the model could declare it
    noted: bool = False  # the data neither bears it out nor shows it wrong
    mends: list[list[Edit]] = field(default_factory=list)
    size: Size | None = None  # of a note's other reading

    @property
    def never_meets(self) -> bool:
        """Whether a declared relationship's columns both hold keys, and share none."""
        counts = self.dropped and self.dropped[1].counts
        if not counts:
            return False
        total, dropped, keyed, partners = counts
        return dropped == total and keyed > 0 and partners > 0

    @property
    def is_wrong(self) -> bool:
        return self.status == "wrong_key" or bool(self.overlap and self.overlap.never_meet)

    @property
    def severity(self) -> tuple[bool, ...]:
        """Higher for the worse judgement, and among sound ones for the one that says most."""
        return (
            self.is_wrong,
            self.status == "undetermined" and not self.noted,
            self.status == "undeclared",
            self.noted,
            self.never_meets,
            bool(self.dropped),
            bool(self.table_pair and self.table_pair.pairs),
        )


def expects_declarations(context: Context) -> bool:
    """A model file should list every relationship. A warehouse or a dbt project need not."""
    return context.catalog.model.origin not in ("warehouse", "dbt")


def noted(note: str) -> Judgement:
    return Judgement("undetermined", note, noted=True)


def condition(pairs: Iterable[tuple[Field, Field]], sides: Sequence[Source] = ()) -> str:
    """Where a table is joined to itself, the aliases of the two `sides` stand for it."""
    return " AND ".join(
        f"{sides[0].alias}.{left.spelling} = {sides[1].alias}.{right.spelling}"
        if sides and left.table is right.table
        else f"{left} = {right}"
        for left, right in pairs
    )


def join_on(relationships: Iterable[Relationship], left: Source, right: Source) -> str | None:
    """The fix for a wrong join, where the model knows a right one."""
    ways = (
        condition(relationship.pairs, sides)
        for relationship in relationships
        for sides in ((left, right), (right, left))
    )
    listed = " or ".join(dict.fromkeys(ways))
    return f"Join on {listed}." if listed else None
