"""What the page shows of a run, as plain values. Numbers are text, so a browser rounds none."""

import json
from typing import Any

from pytest_ledger.evidence.joins import JoinProbes
from pytest_ledger.evidence.run import RowLine
from pytest_ledger.grading.advice import what_to_do
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import WEAKEST_FIRST, Finding, Grade, Part
from pytest_ledger.report.page.diagram import diagrams
from pytest_ledger.report.page.proofs import Proofs
from pytest_ledger.report.places import spans
from pytest_ledger.report.row_files import statement_of
from pytest_ledger.report.wording import source

Json = dict[str, Any]

_ORDER = {grade: place for place, grade in enumerate((*WEAKEST_FIRST, Grade.NOTED))}
_SHOWN_ELSEWHERE = {"spans", "probes", "fix", "prose", "prose_flags"}
_COLUMN_VALUES = {"observed", "near_miss"}


def run_content(run: GradedRun) -> Json:
    rows = sorted(run.rows.values(), key=lambda row: _ORDER[row.ledger.verdict])
    findings = sorted(run.findings, key=lambda finding: -len(finding.evidence))
    return {
        "rows": [_row(row) for row in rows],
        "findings": [_finding(finding) for finding in findings],
        "problems": run.problems,
    }


def _row(row: GradedRow) -> Json:
    line, parts = row.line, row.ledger.parts
    sql = statement_of(row)
    labels = [part.id.partition(":")[2] for part in parts if part.family == "join"]
    plan = JoinProbes.read(row.directory) if labels else None
    if not isinstance(plan, JoinProbes) or plan.unreadable:
        plan = JoinProbes(joins=[])
    joins = dict(zip(labels, plan.joins, strict=False))  # graded in the order they are written
    proofs = Proofs(row.directory, plan, joins)
    return {
        "number": str(row.number),
        "verdict": row.ledger.verdict,
        "name": line.name,
        "source": source(row),
        "question": line.question,
        "words": line.words,
        "sql": sql,
        "answer": _answer(line),
        "citation": _facts(line.citation.model_dump()) if line.citation else [],
        "diagrams": diagrams(joins, plan, parts),
        "parts": [_part(part, sql, proofs) for part in sorted(parts, key=_urgency)],
    }


def _urgency(part: Part) -> tuple[int, bool]:
    """A join that drops no row is the least of what is noted."""
    return _ORDER[part.grade], part.evidence.get("dropped") == 0


def _answer(line: RowLine) -> list[tuple[str, str]]:
    """Of the result only a number: another writer may have put anything in `actual`."""
    actual = line.actual if isinstance(line.actual, int | float) else None
    status = line.status and line.status.replace("_", " ")
    return _facts({"expected": line.expected, "actual": actual, "status": status})


def _part(part: Part, sql: str, proofs: Proofs) -> Json:
    content = {"id": part.id, "grade": part.grade, "note": part.note, "proofs": proofs.of(part)}
    if part.grade is Grade.CONFIRMED:
        return content
    hidden = _SHOWN_ELSEWHERE | _COLUMN_VALUES
    evidence = {key: value for key, value in part.evidence.items() if key not in hidden}
    return content | {
        "spans": spans(part, sql),
        "fix": what_to_do(part) if part.grade is Grade.QUERY_DEFECT else None,
        "facts": _facts(evidence | {"depends_on": list(part.depends_on)}),
        "prose": _prose(part),
    }


def _prose(part: Part) -> list[tuple[str, str]]:
    mentions = part.evidence.get("prose")
    remarks = [
        (str(mention.get("where") or mention.get("about") or ""), str(mention["text"]))
        for mention in (mentions if isinstance(mentions, list) else [])
        if isinstance(mention, dict) and "text" in mention
    ]
    return list(dict.fromkeys(remarks))


def _finding(finding: Finding) -> Json:
    return {
        "key": finding.key,
        "notes": list(dict.fromkeys(entry["note"] for entry in finding.evidence)),
        "rows": [str(number) for number in finding.rows],
        "words": finding.words,
    }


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
