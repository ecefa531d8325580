"""Parts as a reader counts them: one fault for each thing that is wrong, the largest first."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import Grade, Part

# The ledger grades a join's condition, its keys and its row counts apart. They are one join.
OF_ONE_JOIN = ("join", "join_key", "cardinality")
# Said of nearly every statement, right or wrong, or of repeats and ties that it asks for.
_ROUTINE = ("dropped_rows", "values_declared", "citation", "cardinality", "rank_tie")


@dataclass(frozen=True, slots=True)
class Fault:
    row: GradedRow
    parts: tuple[Part, ...]  # of one grade, the one that speaks for them first

    @property
    def part(self) -> Part:
        return self.parts[0]


def ranked(run: GradedRun, grade: Grade = Grade.QUERY_DEFECT) -> list[Fault]:
    """The run's faults of one grade: the heaviest first, then those with no size, by row."""
    found = [fault for row in run.rows.values() for fault in faults(row, grade)]
    return sorted(found, key=lambda fault: -weight(fault.part))


def faults(row: GradedRow, grade: Grade = Grade.QUERY_DEFECT) -> list[Fault]:
    """One row's faults of one grade, in the same order."""
    parts = row.counted.with_grade(grade)
    if len(parts) < 2:
        return [Fault(row, (parts[0],))] if parts else []
    return [Fault(row, group) for group in grouped(parts)]


def grouped(parts: Iterable[Part]) -> list[tuple[Part, ...]]:
    """Some parts of one row, with those that are one fault together, the heaviest first."""
    ordered = sorted(parts, key=lambda part: -weight(part))
    joins = [part for part in ordered if part.family in OF_ONE_JOIN]
    groups: dict[tuple[Grade, str], list[Part]] = {}
    for part in ordered:
        join = part if part.family in OF_ONE_JOIN else _join_behind(part, joins)
        key = f"join:{join.id.partition(':')[2]}" if join else part.id
        groups.setdefault((part.grade, key), []).append(part)
    return [_led_by_the_cause(group) for group in groups.values()]


def _led_by_the_cause(group: list[Part]) -> tuple[Part, ...]:
    """A wrong join speaks for its fan-outs, and borrows the largest size if it has none."""
    if len(group) == 1:
        return tuple(group)
    lead = next((part for part in group if part.family in OF_ONE_JOIN), group[0])
    others = [part for part in group if part is not lead]
    if weight(lead) < 0 <= weight(group[0]):
        lead = replace(lead, evidence=lead.evidence | {"size": group[0].evidence["size"]})
    return (lead, *others)


def _join_behind(part: Part, joins: list[Part]) -> Part | None:
    """The wrong join that alone repeats an aggregate's rows, so that mending it mends both."""
    if part.grade is not Grade.QUERY_DEFECT or not (causes := part.evidence.get("repeated_at")):
        return None
    wrong = (join for join in joins if join.grade is part.grade)
    return next((join for join in wrong if join.evidence.get("spans") == causes), None)


def weight(part: Part) -> float:
    """How far the part puts the answer off, from 0 to 1, or -1 when that was not measured."""
    match part.evidence.get("size"):
        case {"weight": int(found) | float(found)}:
            return found
    return -1


def size_in_words(part: Part) -> str | None:
    match part.evidence.get("size"):
        case {"says": str(says)}:
            return says
    return None


def via(part: Part) -> list[str]:
    """The views or dbt models that repeated rows came through. The last one's join made them."""
    given = part.evidence.get("via")
    return [str(name) for name in given] if isinstance(given, list) else []


def changes_the_answer(note: Part) -> bool:
    return weight(note) >= 0 or bool(note.evidence.get("alternatives"))


def is_routine(part: Part) -> bool:
    """Whether a note is background, which a short report leaves out."""
    return part.grade is Grade.NOTED and part.family in _ROUTINE and weight(part) < 0
