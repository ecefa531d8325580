"""Parts to findings: each place where the semantic model fell short, with the rows that show it."""

from collections.abc import Iterable, Iterator
from typing import Any

from pytest_ledger.checks.answers.claims import CLAIM_PARTS
from pytest_ledger.checks.names import fold
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.ledger import SHORTFALLS, Finding, Kind

_EXAMPLE_NOTE = "Every part of the statement held, and the AI's answer differs from it."


def collect_findings(rows: Iterable[GradedRow]) -> list[Finding]:
    """The findings by key. Each lists a row once, in the order of `rows`."""
    findings: dict[str, Finding] = {}
    words: dict[str, dict[str, None]] = {}
    for row in rows:
        for kind, subject, evidence in _shown_by(row):
            key = f"{kind}:{fold(subject)}"
            finding = findings.get(key) or findings.setdefault(key, Finding(key, kind))
            if not finding.evidence or finding.evidence[-1]["row"] != row.number:
                finding.evidence.append(evidence)
            if row.line.words:
                words.setdefault(key, {})[row.line.words] = None
    for key, comments in words.items():
        findings[key].words = "\n".join(comments)
    return [findings[key] for key in sorted(findings)]


def _shown_by(row: GradedRow) -> Iterator[tuple[Kind, str, dict[str, Any]]]:
    parts = row.ledger.parts
    for part in parts:
        if part.kind:
            yield part.kind, part.subject, _evidence(row, part.id, part.note, part.evidence)
    question = row.line.question
    if row.line.status == "mismatch" and question and question.strip() and _held(row):
        claims = {part.id: part.evidence for part in parts if part.id in CLAIM_PARTS}
        yield Kind.EXAMPLE, question, _evidence(row, None, _EXAMPLE_NOTE, claims)


def _held(row: GradedRow) -> bool:
    """Whether the statement's own parts all stand, its fit to the question among them."""
    own = [part for part in row.ledger.parts if part.id not in CLAIM_PARTS]
    return not any(part.grade in SHORTFALLS for part in own) and any(
        part.id == "question_fit" for part in own
    )


def _evidence(
    row: GradedRow, part: str | None, note: str, ledger: dict[str, Any]
) -> dict[str, Any]:
    return {
        "row": row.number,
        "part": part,
        "question": row.line.question,
        "statement": row.line.statement,
        "expected": row.line.expected,
        "claims": row.line.claims,
        "note": note,
        "ledger": ledger,
    }
