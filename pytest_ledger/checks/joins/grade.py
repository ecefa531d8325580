"""`join`, `join_key`, `cardinality` and `dropped_rows`: tables are joined on the right columns.

`orders JOIN customers ON orders.id = customers.id` trips `join` when the model relates the two by
`orders.customer_id`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_ledger.checks.names import Numbering, bare
from pytest_ledger.checks.proof import with_proof
from pytest_ledger.evidence.base import Unusable
from pytest_ledger.evidence.joins import ColumnPair, Join, JoinProbes, cardinality_file
from pytest_ledger.evidence.probes import Counts
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.ledger import Grade, Kind, Part

_CARDINALITIES = {
    "proved": Grade.CONFIRMED,
    "one_side": Grade.CONFIRMED,
    "harmless": Grade.NOTED,
    "multiplies": Grade.QUERY_DEFECT,
}


@dataclass(slots=True)
class GradedJoin:
    join: Join
    tables: list[str]  # the two of its label
    part: Part
    siblings: list[Part]
    brings_one_row: bool


def grade_joins(row: RowEvidence) -> list[GradedJoin]:
    plan = row.joins
    if isinstance(plan, Unusable) or not plan.joins:
        return []
    keys = _declared_keys(plan)
    labels = Numbering()
    graded = []
    for join in plan.joins:
        names = [table for table, _ in join.pairs[0]] if len(join.pairs) == 1 else join.endpoints
        tables = sorted(name.lower() for name in names)
        subject = "-".join(tables)
        label = labels.unique(subject)
        overlap = _join_key(join, label, row.probes)
        part = with_proof(_join(join, label, subject, overlap), join.proof)
        candidates = (
            overlap and with_proof(overlap, join.proof),
            _measured_cardinality(join, label) or _cardinality(join, label, keys, row.probes),
            _dropped_rows(join, label, row.probes),
        )
        siblings = [sibling for sibling in candidates if sibling]
        columns = [f"{bare(table)}.{column}" for pair in join.pairs for table, column in pair]
        about = (*map(bare, tables), *columns)
        for each in (part, *siblings):
            each.about = about
        graded.append(GradedJoin(join, tables, part, siblings, _brings_one_row(join, keys)))
    return graded


def _join(join: Join, label: str, subject: str, overlap: Part | None) -> Part:
    part_id = f"join:{label}"
    written = _spell(join.pairs, " AND ") or join.predicate or "no readable condition"
    evidence: dict[str, Any] = {
        "status": join.status,
        "predicate": join.predicate,
        "pairs": _as_lists(join.pairs),
    }
    measured = join.proof.note if join.proof else None
    if join.noted and measured:
        return Part(part_id, Grade.NOTED, measured, evidence)
    if join.status == "declared" and join.never_meets:
        evidence["never_meets"] = True
        note = f"The model declares {written}, but those columns share no value."
        return Part(part_id, Grade.MODEL_GAP, note, evidence, Kind.RELATIONSHIP, subject)
    if join.status == "declared":
        note = measured or f"The model declares {written}."
        return Part(part_id, Grade.CONFIRMED, note, evidence)
    if join.status == "wrong_key":
        evidence["declared_pairs"] = _as_lists(join.declared_pairs)
        declared = _spell(join.declared_pairs, ", ") or "another key"
        note = measured or f"The statement joins on {written}, but the model declares {declared}."
        return Part(part_id, Grade.QUERY_DEFECT, note, evidence)
    if join.status != "undeclared" or overlap is None:
        reason = join.not_probed_because or f"its status is {join.status} and it was not probed"
        note = f"The join could not be checked: {reason.rstrip('.')}."
        return Part(part_id, Grade.UNRESOLVED, note, evidence)
    evidence.update(overlap.evidence)
    note = measured or f"The model does not declare {written}. {overlap.note}"
    if overlap.grade is Grade.CONFIRMED and not join.inferred:
        if join.relationship:
            evidence["relationship"] = join.relationship.model_dump()
        return Part(part_id, Grade.MODEL_GAP, note, evidence, Kind.RELATIONSHIP, subject)
    return Part(part_id, overlap.grade, note, evidence)


def _join_key(join: Join, label: str, probes: Mapping[str, Counts]) -> Part | None:
    results: list[Counts] = []
    while (result := probes.get(join.overlap_file(len(results)))) is not None:
        results.append(result)
    if not results:
        return None
    part_id = f"join_key:{label}"
    matched = [None if isinstance(result, Unusable) else result[0] for result in results]
    evidence = {"matched": matched}
    for result in results:
        if isinstance(result, Unusable):
            note = f"An overlap probe gave no answer: {result}."
            return Part(part_id, Grade.UNRESOLVED, note, evidence)
    if any(matched):
        note = "Keys from one side exist on the other."
        return Part(part_id, Grade.CONFIRMED, note, evidence)
    note = "No key probed from one side exists on the other, so the keys never meet."
    return Part(part_id, Grade.QUERY_DEFECT, note, evidence)


def _measured_cardinality(join: Join, label: str) -> Part | None:
    measured = join.measured_cardinality
    if measured is None:
        return None
    grade = _CARDINALITIES.get(measured.status, Grade.UNRESOLVED)
    note = measured.note or f"Its status is {measured.status}."
    part = Part(f"cardinality:{label}", grade, note, {"status": measured.status})
    return with_proof(part, measured)


def _cardinality(
    join: Join, label: str, keys: set[str], probes: Mapping[str, Counts]
) -> Part | None:
    columns = join.probes.cardinality
    if not columns:
        return None
    sides: dict[str, dict[str, Any]] = {}
    missing = "only one side was planned" if len(columns) < 2 else None
    for column in columns:
        counts = probes[cardinality_file(column)]
        if column.lower() in keys:
            sides[column] = {"unique": True, "declared_key": True}
        elif isinstance(counts, Unusable):
            missing = str(counts)
        elif counts[1] + counts[2] > counts[0]:
            missing = f"the counts in {cardinality_file(column)} do not add up"
        else:
            total, distinct, nulls = counts
            sides[column] = {
                "unique": distinct == total - nulls,
                "total": total,
                "distinct_count": distinct,
                "null_count": nulls,
            }
    part_id, evidence = f"cardinality:{label}", {"sides": sides}
    if missing:
        note = f"A side of the join was not measured: {missing}."
        return Part(part_id, Grade.UNRESOLVED, note, evidence)
    for column, side in sides.items():
        if side["unique"]:
            note = f"{column} is unique, so it is the one side of the join."
            return Part(part_id, Grade.CONFIRMED, note, evidence)
    note = f"Values repeat in both {' and '.join(columns)}, so the join multiplies rows."
    return Part(part_id, Grade.QUERY_DEFECT, note, evidence)


def _dropped_rows(join: Join, label: str, probes: Mapping[str, Counts]) -> Part | None:
    probe = join.dropped_rows_probe
    if probe is None:
        return None
    left, right = probe.left or join.endpoints[0], probe.right or join.endpoints[1]
    evidence: dict[str, Any] = {"left": left, "right": right}
    counts = probes[join.dropped_rows_file()]
    if isinstance(counts, Unusable):
        note = f"Rows that the join drops were not counted: {counts}."
    else:
        evidence["total"], evidence["dropped"] = total, dropped = counts
        note = (
            f"{dropped} of {total} {left} rows have no {right} partner, over the whole table "
            f"before the statement's filters; {right} rows with no partner were not counted."
        )
    return Part(f"dropped_rows:{label}", Grade.NOTED, note, evidence)


def _brings_one_row(join: Join, keys: set[str]) -> bool:
    """Whether each row on the left meets at most one on the right."""
    left, right = map(bare, join.endpoints)
    if left == right:  # names cannot tell the two sides of a self-join apart
        return False
    return any(
        declared.matched and right in map(bare, declared.one_side)
        for declared in join.declared_cardinality
    ) or any(
        bare(table) == right and f"{table}.{column}".lower() in keys
        for pair in join.pairs
        for table, column in pair
    )


def _declared_keys(plan: JoinProbes) -> set[str]:
    return {column.lower() for column, unique in plan.unique_by_model.items() if unique}


def _spell(pairs: Sequence[ColumnPair], separator: str) -> str:
    return separator.join([f"{a}.{x} = {b}.{y}" for (a, x), (b, y) in pairs])


def _as_lists(pairs: Sequence[ColumnPair]) -> list[list[list[str]]]:
    return [[list(one), list(other)] for one, other in pairs]
