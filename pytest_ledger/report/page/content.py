"""What the page shows of a run, as plain values. Numbers are text, so a browser rounds none."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pytest_ledger.checks.answers.expected import EXPECTED
from pytest_ledger.evidence.joins import JoinProbes
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import WEAKEST_FIRST, Grade, Part
from pytest_ledger.report.answers import answers
from pytest_ledger.report.edits import alternatives, as_written, rewritten
from pytest_ledger.report.faults import (
    changes_the_answer,
    faults,
    grouped,
    is_routine,
    size_in_words,
    via,
    weight,
)
from pytest_ledger.report.page.diagram import diagrams
from pytest_ledger.report.page.gaps import gap_content
from pytest_ledger.report.page.proofs import Proofs
from pytest_ledger.report.places import Listing, listing, place
from pytest_ledger.report.wording import ACCEPTED, advice, source
from pytest_ledger.text import Json

DIFFERS = "differs"  # the standing of a row with no defect, whose answers disagree
_ORDER = [Grade.QUERY_DEFECT, DIFFERS, ACCEPTED, *WEAKEST_FIRST[1:], Grade.NOTED]
_SHOWN_ELSEWHERE = {
    *("spans", "repeated_at", "probes", "declared", "prose", "prose_flags"),
    *("fix", "fixed", "size", "alternatives", "via"),
}
_COLUMN_VALUES = {"observed", "near_miss"}


def run_content(run: GradedRun) -> Json:
    ranked = sorted(map(_row, run.rows.values()), key=lambda each: each[0])
    findings = sorted(run.findings, key=lambda finding: -len(finding.evidence))
    return {
        "rows": [content for _, content in ranked],
        "findings": [gap_content(finding) for finding in findings],
        "problems": run.problems,
    }


def _row(row: GradedRow) -> tuple[tuple[int, float], Json]:
    """Its rank, and its content."""
    line, parts, verdict = row.line, row.ledger.parts, row.ledger.verdict
    groups = sorted(grouped(parts), key=lambda group: _urgency(group[0]))
    shown = listing(row, (part for part in parts if _stands_out(part)))
    labels = [part.id.partition(":")[2] for part in parts if part.family == "join"]
    plan = JoinProbes.read(row.directory) if labels else None
    if not isinstance(plan, JoinProbes) or plan.unreadable:
        plan = JoinProbes(joins=[])
    joins = dict(zip(labels, plan.joins, strict=False))  # graded in the order they are written
    proofs = Proofs(row.directory, plan, joins)
    given = answers(row)
    standing: str = DIFFERS if given.differ and verdict is not Grade.QUERY_DEFECT else verdict
    if row.accepted and not faults(row):
        standing = ACCEPTED
    lead = next((group[0] for group in groups if _stands_out(group[0])), None)
    return (_ORDER.index(standing), -weight(lead) if lead else 2), {
        "number": str(row.number),
        "verdict": standing,
        "name": line.name,
        "source": source(row),
        "question": line.question,
        "words": line.words,
        "sql": shown.text,
        "answer": asdict(given) | {"trouble": given.trouble},
        "citation": _facts(line.citation.as_json()) if line.citation else [],
        "diagrams": diagrams(joins, plan, parts),
        "fix": _change(row, row.fix) if row.fix else None,
        "parts": [_part(row, group, shown, proofs) for group in groups],
    }


def _stands_out(part: Part) -> bool:
    is_note = part.grade is Grade.NOTED
    return part.grade is Grade.QUERY_DEFECT or (is_note and changes_the_answer(part))


def _urgency(part: Part) -> tuple[bool, int, bool, bool]:
    """A join that drops no row is the least of what is noted."""
    uneventful = part.evidence.get("dropped") == 0
    return not _stands_out(part), _ORDER.index(part.grade), is_routine(part), uneventful


def _part(row: GradedRow, group: Sequence[Part], shown: Listing, proofs: Proofs) -> Json:
    """Parts that are one fault are shown as the first of them, with the proofs of all."""
    part = group[0]
    queries = {proof["sql"] or id(proof): proof for each in group for proof in proofs.of(each)}
    content = {
        "id": part.id,
        "also": [each.id for each in group[1:]],
        "grade": part.grade,
        "note": part.note,
        "proofs": list(queries.values()),
    }
    if part.grade is Grade.CONFIRMED:
        return content
    is_defect = part.grade is Grade.QUERY_DEFECT
    if is_defect and not queries and (part is row.ledger.parts[0] or part.id == EXPECTED):
        content["proofs"] = [{"sql": shown.sql, "counts": []}]  # running it shows the fault
    hidden = _SHOWN_ELSEWHERE | _COLUMN_VALUES
    evidence = {key: value for key, value in part.evidence.items() if key not in hidden}
    stands_out = _stands_out(part)
    return content | {
        "stands_out": stands_out,
        "accepted": (row.accepted[part.id] or "") if part.id in row.accepted else None,
        "routine": is_routine(part),
        "place": str(place(row, part) or "") if stands_out else None,
        "spans": [span for each in group for span in shown.spans(each)],
        "causes": shown.causes(part),
        "size": size_in_words(part),
        "weight": round(100 * weight(part)) if weight(part) >= 0 else None,
        "via": via(part),
        "advice": advice(part),
        "fixed": part.evidence.get("fixed") is True,
        "alternatives": [_change(row, sql) for sql in alternatives(part)],
        "declared": str(part.evidence.get("declared") or "") if is_defect else None,
        "facts": _facts(evidence | {"depends_on": list(part.depends_on)}),
        "prose": _prose(part),
    }


def _change(row: GradedRow, sql: str) -> Json:
    hunks = [[asdict(line) for line in hunk] for hunk in rewritten(row, sql)]
    return {"sql": as_written(row, sql), "hunks": hunks}


def _prose(part: Part) -> list[tuple[str, str]]:
    mentions = part.evidence.get("prose")
    remarks = [
        (str(mention.get("where") or mention.get("about") or ""), str(mention["text"]))
        for mention in (mentions if isinstance(mentions, list) else [])
        if isinstance(mention, dict) and "text" in mention
    ]
    return list(dict.fromkeys(remarks))


def _facts(values: Json) -> list[tuple[str, str]]:
    return [
        (key.replace("_", " "), _spelled(value))
        for key, value in values.items()
        if value not in (None, "", [], {})
    ]


def _spelled(value: Any) -> str:
    match value:
        case str():
            return value
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:,}"
        case [[str(table), str(column)], [str(other), str(other_column)]]:
            return f"{table}.{column} = {other}.{other_column}"
        case list():
            return "; ".join(map(_spelled, value))
    return json.dumps(value, ensure_ascii=False)
