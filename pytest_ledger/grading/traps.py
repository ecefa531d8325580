"""`key`, `not_in`, `date_bound`, `division`, `outer_filter` and `limit_tie`.

`id NOT IN (SELECT customer_id FROM orders)` trips `not_in` when one order has no customer: no row
can then pass.
"""

from collections.abc import Callable, Mapping

from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.evidence.traps import Trap, Traps
from pytest_ledger.grading.names import bare
from pytest_ledger.grading.proof import with_proof
from pytest_ledger.ledger import Grade, Kind, Part
from pytest_ledger.plural import how_many

Counts = Mapping[str, int]


def grade_traps(row: RowEvidence) -> list[Part]:
    if not isinstance(row.traps, Traps):
        return []
    return [with_proof(_part(trap), trap.proof) for trap in row.traps.traps]


def _part(trap: Trap) -> Part:
    part_id = f"{trap.family}:{trap.subject}" if trap.subject else trap.family
    try:
        grade, note = _RULES[trap.family](trap, trap.counts or {})
    except KeyError:  # no counts, or a later writer's
        grade = Grade.NOTED if trap.family in _NEVER_JUDGED else Grade.UNRESOLVED
        note = f"It was not measured: its probe gave no answer ({trap.failure or 'no counts'})."
    part = Part(part_id, grade, note, dict(trap.counts or {}))
    if trap.family in ("key", "not_in", "date_bound"):
        table, _, column = trap.subject.rpartition(".")
        part.about = (bare(table), f"{bare(table)}.{column}")
    if grade is Grade.MODEL_GAP:
        part.kind, part.subject = Kind.KEY, trap.subject
    return part


def _key(trap: Trap, counts: Counts) -> tuple[Grade, str]:
    rows, keys = counts["keyed_rows"], counts["distinct_keys"]
    if rows == keys:
        return Grade.CONFIRMED, f"{trap.subject} is unique."
    return Grade.MODEL_GAP, (
        f"The model declares {trap.subject} a key, but its {rows:,} rows hold only {keys:,} values."
    )


def _not_in(trap: Trap, counts: Counts) -> tuple[Grade, str]:
    if lost := counts.get("lost_rows"):
        return Grade.QUERY_DEFECT, (
            f"The list after {trap.subject} NOT IN holds a NULL for {how_many(lost, 'row')}, "
            "which then cannot pass the test."
        )
    if "lost_rows" in counts or not counts["nulls"]:
        return Grade.CONFIRMED, "In today's data no NULL in the list after NOT IN loses a row."
    return Grade.QUERY_DEFECT, (
        f"The list after {trap.subject} NOT IN holds a NULL, so no row can pass the test."
    )


def _date_bound(trap: Trap, counts: Counts) -> tuple[Grade, str]:
    day = trap.day or "its day"
    stops = f"{trap.subject} is a timestamp, so the bound stops at the first instant of {day}"
    if not (lost := counts["lost_rows"]):
        return Grade.CONFIRMED, f"{stops}; in today's data no row is later that day."
    grade = Grade.QUERY_DEFECT if trap.whole_day_meant else Grade.NOTED
    return grade, f"{stops}, and leaves out {how_many(lost, 'row')} later that day."


def _division(trap: Trap, counts: Counts) -> tuple[Grade, str]:
    truncated, zero = counts["truncated_rows"], counts["zero_rows"]
    if not truncated:
        return Grade.CONFIRMED, f"In today's data {trap.subject} loses no fraction."
    note = f"{trap.subject} divides integers and drops the fraction in {how_many(truncated, 'row')}"
    if trap.scaled_after:
        return Grade.QUERY_DEFECT, f"{note}, before it is scaled or rounded."
    if zero and not trap.scaled_before:
        return Grade.QUERY_DEFECT, f"{note}, leaving 0 in {zero:,}."
    return Grade.NOTED, f"{note}."


def _outer_filter(trap: Trap, counts: Counts) -> tuple[Grade, str]:
    removed = how_many(counts["removed_rows"], "row")
    return Grade.NOTED, (
        f"WHERE tests {trap.optional}, which removes {removed} "
        f"of {trap.kept} that the outer join had kept. Move the test into ON to keep them."
    )


def _limit_tie(trap: Trap, counts: Counts) -> tuple[Grade, str]:
    cuts = "cuts through a tie, so the last row is arbitrary" if counts["ties"] else "cuts no tie"
    return Grade.NOTED, f"LIMIT {trap.limit} {cuts}."


_RULES: dict[str, Callable[[Trap, Counts], tuple[Grade, str]]] = {
    "key": _key,
    "not_in": _not_in,
    "date_bound": _date_bound,
    "division": _division,
    "outer_filter": _outer_filter,
    "limit_tie": _limit_tie,
}
_NEVER_JUDGED = ("outer_filter", "limit_tie")
