"""`join-probes.json`: every join of every scope, judged and measured."""

from __future__ import annotations

from pytest_ledger.gathering.probes.cardinality import Cardinality, measure_cardinality
from pytest_ledger.gathering.probes.cross_joins import judge_cross_joins
from pytest_ledger.gathering.probes.inquiry import Inquiry, Json
from pytest_ledger.gathering.probes.join_keys import KeyJudge
from pytest_ledger.gathering.probes.judgement import Judgement
from pytest_ledger.sql.joins import Join, joins_in
from pytest_ledger.sql.roles import Standing
from pytest_ledger.sql.syntax import span
from pytest_ledger.sql.tables import Field


def gather_joins(inquiry: Inquiry) -> Json:
    entries: list[Json] = []
    for block in inquiry.reading.blocks:
        joins = joins_in(block)
        for join, meetings in zip(
            joins, inquiry.roles.meetings(joins, inquiry.reading), strict=True
        ):
            stem = f"join-{len(entries) + 1}"
            cardinality = measure_cardinality(inquiry, join, meetings, stem)
            both_repeat = cardinality is not None and cardinality.both_repeat
            judgement = KeyJudge(inquiry, join, stem, both_repeat).judge(meetings)
            siblings = all(meeting.standing is Standing.FOLLOWS for meeting in meetings)
            if (
                cardinality
                and cardinality.status == "harmless"
                and siblings
                and not join.has_inequality
            ):
                inquiry.chasms |= {join.left, join.right}
            entries.append(_entry(inquiry, stem, join, judgement, cardinality))
        for join, judgement in judge_cross_joins(inquiry, block):
            entries.append(_entry(inquiry, f"join-{len(entries) + 1}", join, judgement, None))
    return {
        "joins": entries,
        "joins_written": len(entries),
        "dropped": 0,
        "cardinality": {},
        "unique_by_model": {},
        "unreadable": None,
        "dialect": inquiry.prober.warehouse.dialect,
    }


def _entry(
    inquiry: Inquiry, stem: str, join: Join, judgement: Judgement, cardinality: Cardinality | None
) -> Json:
    meeting = judgement.meeting
    tables = meeting.tables if meeting and meeting.pairs else None
    declared = inquiry.catalog.between(*tables) if tables else []
    entry: Json = {
        "id": stem,
        "status": judgement.status,
        "endpoints": [table.name for table in tables]
        if tables
        else [join.left.label, join.right.label],
        "aliases": [join.left.alias, join.right.alias],
        "scope": join.block.name,
        "kind": "semi" if join.only_filters else "inner" if join.inner else "outer",
        "predicate": " AND ".join(dict.fromkeys(map(inquiry.reading.show, join.conditions)))
        or None,
        "pairs": sorted(_pair(*pair.fields) for pair in meeting.pairs) if meeting else [],
        "declared_pairs": sorted(_pair(*ends) for each in declared for ends in each.pairs),
        "probes": {"overlap": [], "cardinality": []},
        "not_probed_because": judgement.note if judgement.status == "undetermined" else None,
    }
    probes = list(judgement.probes)
    if judgement.overlap:
        answer = judgement.overlap.answer
        probes.append(inquiry.keep(f"{stem}.overlap.0", answer))
        entry["probes"]["overlap"].append(
            {"from": entry["endpoints"][0], "into": entry["endpoints"][1], "sql": answer.sql}
        )
        entry["relationship"] = judgement.relationship
    if judgement.dropped:
        (left, right), answer = judgement.dropped
        probes.append(inquiry.keep(f"{stem}.dropped_rows", answer))
        entry["never_meets"] = judgement.never_meets
        if join.inner:
            entry["dropped_rows_probe"] = {
                "sql": answer.sql,
                "left": left.name,
                "right": right.name,
                "unexamined": right.name,
            }
    is_written = any(span(each, inquiry.reading.text) for each in join.conditions)
    nodes = join.conditions if is_written else [join.right.node]  # as with USING and NATURAL
    entry["proof"] = inquiry.proof(nodes, probes, note=judgement.note, fix=judgement.fix)
    if cardinality:
        entry["sides"] = cardinality.sides
        if cardinality.status != "proved" or judgement.status == "undeclared":
            proof = inquiry.proof(nodes, cardinality.probes, note=cardinality.note)
            entry["measured_cardinality"] = {"status": cardinality.status, **proof}
    return entry


def _pair(*fields: Field) -> list[list[str]]:
    return sorted([field.table.name.lower(), field.spelling.lower()] for field in fields)
