"""What became of a row's defects or gaps, when its parts' ids cannot be relied on to stay."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from pytest_ledger.ledger import Grade, Part
from pytest_ledger.report.diff.rows import DiffRow
from pytest_ledger.report.diff.spelling import ALIAS, words
from pytest_ledger.report.faults import OF_ONE_JOIN

# The part that stands in for a family when its file is unusable. Plugins' families have the rest.
_STAND_INS = {
    **dict.fromkeys(OF_ONE_JOIN, "join:*"),
    **dict.fromkeys(("fan_out", "aggregation"), "fan_out:*"),
    **dict.fromkeys(("default_filter", "metric"), "receipt:*"),
    **dict.fromkeys(("literal", "values_declared"), "literal:*"),
    **dict.fromkeys(("key", "not_in", "date_bound", "division"), "traps:*"),
    **dict.fromkeys(("runs", "scope"), "runs"),
}


class Fate(Enum):
    """Why a defect or a gap is no longer shown. Only the first is good news."""

    MENDED = "mended"
    GONE = "its row went away"
    UNRESOLVED = "it became unresolved"
    NOT_RUN = "its statement did not run"
    NOT_CHECKED = "the statement is the same, and this is no longer checked"
    REPLACED = "another fault took its place"


@dataclass(eq=False)
class _Subject:
    """What a part is about, in words that survive reformatting and new aliases."""

    part: Part
    tokens: tuple[str, ...]
    unnamed: tuple[str, ...]  # the tokens, less the names that the statement made up
    tables: Sequence[str] = ()  # of each token
    detail: object = None  # tells apart two faults with one subject

    def agrees_on_tables(self, other: "_Subject") -> bool:
        pairs = zip(self.tables, other.tables, strict=False)
        return all(ours == theirs or ALIAS in (ours, theirs) for ours, theirs in pairs)


def _subjects(row: DiffRow, parts: Sequence[Part]) -> list[_Subject]:
    ids = {part.id for part in row.graded.ledger.parts}
    return [_subject(row, part, ids) for part in parts]


def _subject(row: DiffRow, part: Part, ids: set[str]) -> _Subject:
    spelling, evidence = row.spelling, part.evidence
    first, _, number = part.id.rpartition("#")
    text = (first if number.isdigit() and first in ids else part.id).partition(":")[2]
    detail: object = None
    if part.family in OF_ONE_JOIN:
        tables = tuple(sorted(spelling.table(name) for name in text.split("-")))
        return _Subject(part, tables, tables, detail=_join_columns(row, part))
    if part.family == "literal" and "literal" in evidence:
        text = text.partition("=")[0]
        detail = evidence["literal"]
    elif part.family == "metric":
        detail = evidence.get("definition")
    elif part.family in ("runs", "scope"):
        detail = evidence.get("kind"), evidence.get("rule")
    elif part.family == "aggregation":
        detail = evidence.get("risks")
    tokens, owners = spelling.columns(words(text))
    return _Subject(part, tuple(tokens), tuple(spelling.unnamed(tokens)), owners, detail)


def _join_columns(row: DiffRow, part: Part) -> list[list[str]]:
    join_id = f"join:{part.id.partition(':')[2]}"
    join = next((each for each in row.graded.ledger.parts if each.id == join_id), part)
    return sorted(
        sorted(row.spelling.unnamed([column for _, column in pair]))
        for pair in join.evidence.get("pairs", [])
    )


class Comparison:
    """One row's parts of one grade, in the old run and in the new."""

    def __init__(self, old: DiffRow, new: DiffRow, grade: Grade) -> None:
        self._old, self._new, self._grade = old, new, grade
        self.kept, self.lost, self.added = self._pair(grade)

    def _pair(self, grade: Grade) -> tuple[list[tuple[Part, Part]], list[Part], list[Part]]:
        old, new = (row.graded.ledger.with_grade(grade) for row in (self._old, self._new))
        same_ids = [part.id for part in old] == [part.id for part in new]
        if not (old and new) or (same_ids and self._old.sql == self._new.sql):
            return (list(zip(old, new, strict=True)), [], []) if same_ids else ([], old, new)
        kept = []
        lost, added = _subjects(self._old, old), _subjects(self._new, new)
        for alike in (_spelled_alike, self._renamed):
            for before in list(lost):
                twins = (
                    after
                    for after in added
                    if alike(before, after)
                    and (after.part.family, after.detail) == (before.part.family, before.detail)
                    and after.agrees_on_tables(before)
                )
                if twin := next(twins, None):
                    kept.append((before.part, twin.part))
                    lost.remove(before)
                    added.remove(twin)
        return kept, [each.part for each in lost], [each.part for each in added]

    def _renamed(self, before: _Subject, after: _Subject) -> bool:
        """A name that the statement still has was not renamed: the part is about another column."""
        dropped = set(before.tokens).difference(after.tokens)
        return before.unnamed == after.unnamed and dropped.isdisjoint(self._new.spelling.made_up)

    def fate(self, lost: Part) -> Fate:
        parts = {part.id: part for part in self._new.graded.ledger.parts}
        if parts["runs"].grade is not Grade.CONFIRMED:
            return Fate.REPLACED if lost.family == "runs" and self.added else Fate.NOT_RUN
        stand_in = parts.get(_STAND_INS.get(lost.family, "plugin:*"))
        if stand_in and stand_in.grade is Grade.UNRESOLVED:
            return Fate.UNRESOLVED
        (subject,) = _subjects(self._old, [lost])
        kin = [each for each in self._new_subjects if _related(each.part, lost)]
        same = [each for each in kin if each.tokens == subject.tokens]
        same = [each for each in same if each.agrees_on_tables(subject)]
        exact = [each for each in same if each.detail == subject.detail]
        if any(each.part.grade is Grade.UNRESOLVED for each in exact or same):
            return Fate.UNRESOLVED
        # With no such part left, the statement was reworded: see what took the part's place.
        successors = {each.part.id for each in exact or kin}
        if any(part.id in successors for part in self._newly_wrong):
            return Fate.REPLACED
        if any(part.id in successors for part in self._newly_open):
            return Fate.UNRESOLVED
        unchanged = self._old.spelling.shape == self._new.spelling.shape
        return Fate.NOT_CHECKED if unchanged and not same else Fate.MENDED

    @cached_property
    def _new_subjects(self) -> list[_Subject]:
        return _subjects(self._new, self._new.graded.ledger.parts)

    @cached_property
    def _newly_open(self) -> list[Part]:
        return self._pair(Grade.UNRESOLVED)[2]

    @cached_property
    def _newly_wrong(self) -> list[Part]:
        worse = self._pair(Grade.QUERY_DEFECT)[2] if self._grade is Grade.MODEL_GAP else []
        return [*self.added, *worse]


def _spelled_alike(before: _Subject, after: _Subject) -> bool:
    return before.tokens == after.tokens


def _related(part: Part, other: Part) -> bool:
    return part.family == other.family or (
        part.family in OF_ONE_JOIN and other.family in OF_ONE_JOIN
    )
