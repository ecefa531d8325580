"""A run in brief: rows by verdict, then defects, findings, open parts and notes."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import Any

from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import WEAKEST_FIRST, Grade
from pytest_ledger.plural import how_many
from pytest_ledger.report.text import printable, shortened

MAX_ENTRIES = 20
MAX_ROWS_NAMED = 8
MAX_ENTRY_LENGTH = 400
NOTHING_CHECKED = "Nothing in this run could be checked."

Shown = Container[tuple[int, str]]


def summary(run: GradedRun, *, only: Shown | None = None, complete: bool = False) -> str:
    """The verdicts are the whole run's. `only` narrows the lists to some (row, part id) pairs.

    Unless `complete` is set, a long list is cut short and a join that drops no row is left out.
    """
    verdicts = rows_by_verdict(run)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items() if count)
    blocks = {
        "Defects": _parts(run, Grade.QUERY_DEFECT, only),
        "Findings": _findings(run, only),
        "Answers that do not match": _answers(run, only),
        "Open parts": _parts(run, Grade.UNRESOLVED, only),
        "Noted": _parts(run, Grade.NOTED, only, complete),
        "Not read": run.problems,
    }
    lines = [f"{how_many(len(run.rows), 'row')}: {tally}"]
    for title, entries in blocks.items():
        listed = entries if complete else entries[:MAX_ENTRIES]
        if listed:
            lines += ["", f"{title}:"]
            lines += [f"  {printable(shortened(entry, MAX_ENTRY_LENGTH))}" for entry in listed]
        if len(listed) < len(entries):
            lines.append(f"  ... and {len(entries) - len(listed)} more")
    if run.checked_nothing:
        lines += ["", NOTHING_CHECKED]
    return "\n".join(lines)


def summary_json(run: GradedRun) -> dict[str, Any]:
    grades = Counter(part.grade for row in run.rows.values() for part in row.ledger.parts)
    return {
        "run_dir": str(run.directory),
        "rows": rows_by_verdict(run),
        "parts": {str(grade): grades[grade] for grade in Grade},
        "verdicts": {str(number): str(row.ledger.verdict) for number, row in run.rows.items()},
        "findings": [finding.key for finding in run.findings],
        "problems": run.problems,
    }


def rows_by_verdict(run: GradedRun) -> dict[str, int]:
    verdicts = Counter(row.ledger.verdict for row in run.rows.values())
    return {str(verdict): verdicts[verdict] for verdict in reversed(WEAKEST_FIRST)}


def _parts(run: GradedRun, grade: Grade, only: Shown | None, complete: bool = True) -> list[str]:
    """One entry for each distinct part and note, so that a common cause is said once."""
    rows: dict[tuple[str, str], list[int]] = {}
    for row, part in run.parts(grade):
        uneventful = not complete and part.evidence.get("dropped") == 0
        if not uneventful and (only is None or (row.number, part.id) in only):
            rows.setdefault((part.id, part.note), []).append(row.number)
    return [f"{part} ({_rows(numbers)}): {note}" for (part, note), numbers in rows.items()]


def _answers(run: GradedRun, only: Shown | None) -> list[str]:
    entries = []
    for number, row in run.rows.items():
        line = row.line
        compared = "match" in line.model_fields_set and not line.match
        if compared and (only is None or (number, "runs") in only):
            known = line.expected is not None and line.actual is not None
            expected, actual = (str(n).removesuffix(".0") for n in (line.expected, line.actual))
            detail = f"expected {expected}, got {actual}" if known else "they differ"
            detail = "they could not be compared" if line.match is None else detail
            entries.append(f"{line.status} (row {number}): {detail}.")
    return entries


def _findings(run: GradedRun, only: Shown | None) -> list[str]:
    return [
        f"{finding.key} ({_rows(finding.rows)}): {finding.evidence[0]['note']}"
        for finding in run.findings
        # An example belongs to no part, so it goes with its row's first.
        if only is None or any((e["row"], e["part"] or "runs") in only for e in finding.evidence)
    ]


def _rows(numbers: Sequence[int]) -> str:
    named = ", ".join(map(str, numbers[:MAX_ROWS_NAMED]))
    others = f" and {len(numbers) - MAX_ROWS_NAMED} more" if len(numbers) > MAX_ROWS_NAMED else ""
    return f"{'row' if len(numbers) == 1 else 'rows'} {named}{others}"
