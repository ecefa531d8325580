"""`fan_out` and `aggregation`: an aggregate counts each row once, and suits its column.

`SUM(o.total) FROM orders o JOIN order_items i ON i.order_id = o.id` trips `fan_out`: each order is
added once for every item it has.
"""

import re
from collections.abc import Sequence
from typing import Any

from pytest_ledger.checks.joins.grade import GradedJoin
from pytest_ledger.checks.names import bare
from pytest_ledger.checks.proof import with_proof
from pytest_ledger.evidence.aggregates import Aggregate
from pytest_ledger.evidence.base import Unusable
from pytest_ledger.evidence.joins import JoinProbes
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.ledger import Grade, Part

_MISUSES = {
    "bad_aggregation": "the column cannot be aggregated this way",
    "semi_additive": "the column is a balance, which cannot be added up over time",
    "distinct_measure": "DISTINCT takes different rows with the same amount for one",
    "counts_zeros": "COUNT counts the rows that CASE turns into 0",
    "outer_count": "it counts 1 where an outer join found nothing",
}
_MEASURED = {
    "not_multiplied": Grade.CONFIRMED,
    "noted": Grade.NOTED,
    "multiplied": Grade.QUERY_DEFECT,
}
_ARROW = re.compile(r" \(1\) <- | -> ")


def grade_aggregates(row: RowEvidence, joins: Sequence[GradedJoin]) -> list[Part]:
    prepare = row.prepare
    if isinstance(prepare, Unusable):
        return []
    if prepare.unchecked:
        note = f"No aggregate was checked: {prepare.unchecked.rstrip('.')}."
        evidence = {"file": prepare.FILE, "problem": prepare.unchecked}
        return [Part("fan_out:*", Grade.UNRESOLVED, note, evidence)]
    parts = []
    for aggregate in prepare.aggregates:
        fan_out = (
            _measured(aggregate, joins) if aggregate.fan_out else _fan_out(aggregate, row, joins)
        )
        parts += [fan_out, with_proof(_aggregation(aggregate), aggregate.aggregation)]
    return parts


def _measured(aggregate: Aggregate, joins: Sequence[GradedJoin]) -> Part:
    """A fan-out that was proved or counted leans on no join's declaration."""
    name, proof = aggregate.aggregate, aggregate.fan_out
    grade = _MEASURED.get(aggregate.status, Grade.UNRESOLVED)
    note = (proof and proof.note) or f"Its status is {aggregate.status}."
    if aggregate.status == "no_rows" and any(j.part.grade is Grade.QUERY_DEFECT for j in joins):
        grade, note = Grade.NOTED, f"No row reaches {name} until the statement's join is mended."
    elif grade is Grade.UNRESOLVED:
        note = f"Whether a join multiplies {name} is not known: {note.rstrip('.')}."
    evidence = {"status": aggregate.status, "joins": aggregate.joins}
    counts = aggregate.size.model_dump(mode="json") if aggregate.size else {}
    part = with_proof(Part(f"fan_out:{name}", grade, note, evidence | counts), proof)
    if grade is Grade.QUERY_DEFECT and "size" not in part.evidence and counts.get("once"):
        part.evidence["size"] = _size_in_rows(counts["counted"], counts["once"], counts["table"])
    return part


def _size_in_rows(counted: int, once: int, table: str) -> dict[str, Any]:
    """Where no one answer is the true one, as when it is open which group a row belongs to."""
    says = f"It reads {counted:,} rows, and {once:,} when each {table} row is counted once."
    unknown = dict.fromkeys(("changed", "added", "removed", "rows", "column", "before", "after"))
    return {"says": says, **unknown, "weight": round(1 - once / max(counted, once), 6)}


def _fan_out(aggregate: Aggregate, row: RowEvidence, joins: Sequence[GradedJoin]) -> Part:
    risks = [found.risk for found in aggregate.findings if found.risk not in _MISUSES]
    leaned_on = _leaned_on(aggregate, joins)
    depends_on = tuple([join.part.id for join in leaned_on])
    open_joins = [join.part.id for join in leaned_on if join.part.grade is not Grade.CONFIRMED]
    name = aggregate.aggregate
    grade = Grade.UNRESOLVED
    if open_joins:
        note = f"{name} depends on a join that is not confirmed: {', '.join(open_joins)}."
    elif aggregate.status == "not_multiplied" and not aggregate.joins:
        grade, note = Grade.CONFIRMED, f"No join multiplies {name}."
    elif isinstance(row.joins, Unusable):
        note = f"{name} depends on joins that were not checked: {row.joins}."
        depends_on = ("join:*",) if row.ran else ()
    else:
        grade, note = _by_status(aggregate, risks, row.joins, joins)
    evidence = {"status": aggregate.status, "joins": aggregate.joins, "risks": risks}
    return Part(f"fan_out:{name}", grade, note, evidence, depends_on=depends_on)


def _by_status(
    aggregate: Aggregate, risks: Sequence[str], plan: JoinProbes, joins: Sequence[GradedJoin]
) -> tuple[Grade, str]:
    name = aggregate.aggregate
    match aggregate.status:
        case "not_multiplied":
            return Grade.CONFIRMED, f"No join multiplies {name}."
        case "multiplied" if set(risks) == {"fan_out_invariant"}:
            return Grade.CONFIRMED, f"A join repeats rows, but repeats cannot change {name}."
        case "multiplied":
            cause = ", ".join([*dict.fromkeys(risks), *aggregate.joins]) or "no risk named"
            return Grade.QUERY_DEFECT, f"A join repeats the rows that {name} reads ({cause})."
        case "undetermined" if plan.joins_written == 0 and not joins:
            return Grade.CONFIRMED, f"The statement writes no join, so nothing multiplies {name}."
        case "undetermined" if (
            plan.joins_written == len(joins)
            and not plan.dropped
            and all(join.brings_one_row for join in joins)
        ):
            note = "every join the statement writes brings in one row at most"
            return Grade.CONFIRMED, f"Nothing multiplies {name}: {note}."
    reason = aggregate.reason or f"its status is {aggregate.status}"
    return Grade.UNRESOLVED, f"Whether a join multiplies {name} is not known: {reason.rstrip('.')}."


def _leaned_on(aggregate: Aggregate, joins: Sequence[GradedJoin]) -> Sequence[GradedJoin]:
    """The joins that the aggregate names; all of them, unless each name can be placed."""
    if not aggregate.joins:
        return joins
    named = {
        frozenset(map(bare, _ARROW.split(label.removesuffix(" (N)")))) for label in aggregate.joins
    }
    written = [frozenset(map(bare, join.tables)) for join in joins]
    if not named.issubset(written):
        return joins
    return [join for join, tables in zip(joins, written, strict=True) if tables in named]


def _aggregation(aggregate: Aggregate) -> Part:
    name = aggregate.aggregate
    misuses = [found for found in aggregate.findings if found.risk in _MISUSES]
    evidence = {"risks": [found.risk for found in misuses]}
    if not misuses and aggregate.aggregation_unchecked:
        note = f"Whether {name} suits its rows is not known: {aggregate.aggregation_unchecked}."
        return Part(f"aggregation:{name}", Grade.UNRESOLVED, note, evidence)
    if not misuses:
        note = f"Nothing in the model rules out {name}."
        return Part(f"aggregation:{name}", Grade.CONFIRMED, note, evidence)
    reasons = "; ".join((found.reason or _MISUSES[found.risk]).rstrip(".") for found in misuses)
    note = f"{name} is the wrong aggregate ({', '.join(evidence['risks'])}): {reasons}."
    return Part(f"aggregation:{name}", Grade.QUERY_DEFECT, note, evidence)
