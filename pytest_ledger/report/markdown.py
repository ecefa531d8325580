"""A run as a pull-request comment: a few entries of each kind, however large the run."""

import re
from collections.abc import Sequence

from pytest_ledger.grading.run import GradedRun
from pytest_ledger.grouping import group_by
from pytest_ledger.ledger import Grade
from pytest_ledger.report.answers import untold_troubles
from pytest_ledger.report.edits import diff_text, fix_diff
from pytest_ledger.report.faults import Fault, ranked, size_in_words
from pytest_ledger.report.places import place
from pytest_ledger.report.repository import sized_notes
from pytest_ledger.report.wording import (
    ACCEPTED,
    advice,
    headline,
    label,
    path_in_words,
    rows_by_verdict,
)
from pytest_ledger.text import how_many, printable, shortened

MAX_DEFECTS = 10
MAX_OTHERS = 5
MAX_TEXT_LENGTH = 240
MAX_FIX_LINES = 14

_HEADINGS = {
    Grade.QUERY_DEFECT: "Defect",
    ACCEPTED: "Accepted",
    Grade.UNRESOLVED: "Unresolved",
    Grade.MODEL_GAP: "Model gap",
    Grade.CONFIRMED: "Confirmed",
}


def markdown(run: GradedRun) -> str:
    verdicts = rows_by_verdict(run)
    shown = [verdict for verdict in _HEADINGS if verdict in verdicts]
    defects = ranked(run)
    wrong = [fault for fault in defects if fault.part.family == "expected"]
    others = [fault for fault in defects if fault.part.family != "expected"]
    findings = sorted(run.findings, key=lambda finding: -len(finding.evidence))
    open_parts = sorted(_causes(ranked(run, Grade.UNRESOLVED)), key=lambda cause: -len(cause))
    accepted = sum(len(row.accepted) for row in run.rows.values())
    lines = [
        f"## {headline(run)}",
        "",
        f"| {' | '.join(_HEADINGS[verdict] for verdict in shown)} |",
        f"|{'--:|' * len(shown)}",
        f"| {' | '.join(f'{verdicts[verdict]:,}' for verdict in shown)} |",
        *_section(
            "Wrong answers",
            [f"**{_places([fault])}**: {_code(fault.part.note)}" for fault in wrong]
            + [f"**{_code(label(row))}**: {_code(said)}" for row, said in untold_troubles(run)],
            MAX_DEFECTS,
        ),
        *_section(
            "Defects" if run.baseline is None else "New defects",
            [*map(_defect, _causes(others))],
            MAX_DEFECTS,
        ),
        *_section("Notes that change an answer", [*map(_defect, _causes(sized_notes(run)))]),
        *_section("Not read", [*map(_code, run.problems)]),
        *_section("Not settled", [f"{_places(c)}: {_code(c[0].part.note)}" for c in open_parts]),
        *_section(
            "Baseline",
            [f"It accepts {how_many(accepted, 'defect')} of this run."] * bool(accepted)
            + [*map(_code, run.baseline or ())],
        ),
        *_section(
            "What the model lacks",
            [
                f"{_code(each.key)} in {how_many(len(each.evidence), 'row')}: "
                f"{_code(each.evidence[0]['note'])}"
                for each in findings
            ],
        ),
    ]
    return "\n".join(lines) + "\n"


def _causes(faults: Sequence[Fault]) -> list[list[Fault]]:
    """Faults that say the same are told once."""
    causes = group_by(faults, lambda f: (f.part.id, f.part.note, size_in_words(f.part)))
    return list(causes.values())


def _defect(cause: Sequence[Fault]) -> str:
    row, part = cause[0].row, cause[0].part
    said = size_in_words(part), part.note, path_in_words(part)
    first, *rest = dict.fromkeys(filter(None, said))
    lines = [f"{_places(cause)}: {_code(first)}", *(f"  - Why: {_code(each)}" for each in rest)]
    if fix := diff_text(fix_diff(row, part, context=0)):
        lines += ["  - This fix was run and checked:", *(f"    {each}" for each in _diff(fix))]
    elif to_do := advice(part):
        lines.append(f"  - To do: {_code(to_do)}")
    return "\n".join(lines)


def _section(title: str, entries: Sequence[str], limit: int = MAX_OTHERS) -> list[str]:
    if not entries:
        return []
    lines = ["", f"### {title}", "", *(f"- {entry}" for entry in entries[:limit])]
    if len(entries) > limit:
        lines.append(f"- and {len(entries) - limit:,} more, which the HTML report lists")
    return lines


def _places(faults: Sequence[Fault]) -> str:
    row = faults[0].row
    where = place(row, faults[0].part)
    first = _code(f"{row.name} ({where})" if where else row.name)
    others = len({fault.row.number for fault in faults}) - 1
    return f"{first} and {how_many(others, 'row')} more" if others else first


def _diff(text: str) -> list[str]:
    """Each line starts with its sign, so none can end the block."""
    lines = [printable(line.expandtabs(4)) for line in text.split("\n")]
    shown = [shortened(line, MAX_TEXT_LENGTH // 2) for line in lines[:MAX_FIX_LINES]]
    return ["```diff", *shown, *["..."] * (len(shown) < len(lines)), "```"]


def _code(text: str) -> str:
    """A code span: forges find mentions and links even in escaped text, but never in code."""
    text = shortened(printable(" ".join(text.split())), MAX_TEXT_LENGTH)
    text = re.sub("`{9,}", "```...", text)  # parsers give up on a very long fence
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
