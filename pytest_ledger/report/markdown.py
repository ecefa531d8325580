"""A run as a pull-request comment: a few entries of each kind, however large the run."""

import re
from collections.abc import Sequence

from pytest_ledger.grading.advice import what_to_do
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import WEAKEST_FIRST, Grade, Part
from pytest_ledger.plural import how_many
from pytest_ledger.report.text import printable, shortened
from pytest_ledger.report.wording import headline, label, rows_by_verdict

MAX_DEFECTS = 10
MAX_OTHERS = 5
MAX_TEXT_LENGTH = 240

Cause = tuple[Part, list[GradedRow]]


def markdown(run: GradedRun) -> str:
    verdicts = rows_by_verdict(run)
    findings = sorted(run.findings, key=lambda finding: -len(finding.evidence))
    open_parts = sorted(_causes(run, Grade.UNRESOLVED), key=lambda cause: -len(cause[1]))
    lines = [
        f"## {headline(run)}",
        "",
        "| Defect | Unresolved | Model gap | Confirmed |",
        "|--:|--:|--:|--:|",
        f"| {' | '.join(f'{verdicts[grade]:,}' for grade in WEAKEST_FIRST)} |",
        *_section("Defects", [*map(_defect, _causes(run, Grade.QUERY_DEFECT))], MAX_DEFECTS),
        *_section(
            "What the model lacks",
            [
                f"{_code(each.key)} in {how_many(len(each.evidence), 'row')}: "
                f"{_code(each.evidence[0]['note'])}"
                for each in findings
            ],
            MAX_OTHERS,
        ),
        *_section(
            "Not settled",
            [f"{_places(rows)}: {_code(part.note)}" for part, rows in open_parts],
            MAX_OTHERS,
        ),
        *_section("Not read", [*map(_code, run.problems)], MAX_OTHERS),
    ]
    return "\n".join(lines) + "\n"


def _causes(run: GradedRun, grade: Grade) -> list[Cause]:
    """Each distinct part and note once, with the rows that have it."""
    causes: dict[tuple[str, str], Cause] = {}
    for row, part in run.parts(grade):
        causes.setdefault((part.id, part.note), (part, []))[1].append(row)
    return list(causes.values())


def _defect(cause: Cause) -> str:
    part, rows = cause
    entry = f"{_places(rows)}: {_code(part.note)}"
    return f"{entry}\n  - To do: {_code(advice)}" if (advice := what_to_do(part)) else entry


def _section(title: str, entries: Sequence[str], limit: int) -> list[str]:
    if not entries:
        return []
    lines = ["", f"### {title}", "", *(f"- {entry}" for entry in entries[:limit])]
    if len(entries) > limit:
        lines.append(f"- and {len(entries) - limit:,} more, which the HTML report lists")
    return lines


def _places(rows: Sequence[GradedRow]) -> str:
    first = _code(label(rows[0]))
    return f"{first} and {how_many(len(rows) - 1, 'row')} more" if rows[1:] else first


def _code(text: str) -> str:
    """A code span: forges find mentions and links even in escaped text, but never in code."""
    text = shortened(printable(" ".join(text.split())), MAX_TEXT_LENGTH)
    text = re.sub("`{9,}", "```...", text)  # parsers give up on a very long fence
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
