"""A run in a terminal: defects, worst first, then the notes that change an answer, then counts."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import Grade, Part, fails
from pytest_ledger.report.answers import untold_troubles
from pytest_ledger.report.faults import Fault, changes_the_answer, is_routine, ranked
from pytest_ledger.report.paragraph import GRADES, block, sentence
from pytest_ledger.report.places import first_line, place
from pytest_ledger.report.styled import Line, plain
from pytest_ledger.report.wording import ACCEPTED, nothing_checked, rows_by_verdict
from pytest_ledger.text import how_many

MAX_BLOCKS = 50
MAX_NOTES = 10
MAX_ENTRIES = 20
MAX_ENTRY_LENGTH = 400

Shown = Container[tuple[int, str]]

_VERDICTS = {
    Grade.QUERY_DEFECT: "with a defect",
    Grade.UNRESOLVED: "not fully checked",
    Grade.MODEL_GAP: "with a gap in the model",
    Grade.CONFIRMED: "confirmed",
}


def summary(run: GradedRun) -> str:
    return plain(summary_lines(run))


def summary_lines(
    run: GradedRun,
    *,
    verbose: bool = False,
    fail_on: Grade = Grade.QUERY_DEFECT,
    only: Shown | None = None,
    with_failures: bool = True,
    with_gaps: bool = False,
    width: int | None = None,
) -> list[Line]:
    """Whatever fails the run is always told, unless the caller has shown the failures itself.

    The counts are the whole run's. `only` narrows the rest to some (row, part id) pairs.
    """
    screen = _Screen(run, verbose, only, width)
    told = [grade for grade in _VERDICTS if with_failures or not fails(grade, fail_on)]
    defects = screen.faults(Grade.QUERY_DEFECT) if Grade.QUERY_DEFECT in told else []
    notes = screen.faults(Grade.NOTED)
    sized = [fault for fault in notes if changes_the_answer(fault.part)]
    screen.blocks(defects, MAX_BLOCKS, "defect")
    screen.blocks(sized, MAX_NOTES, "note")
    screen.entries("Answers that differ", screen.differing_answers(), "bold red")
    screen.other_notes([fault for fault in notes if not changes_the_answer(fault.part)])
    if Grade.UNRESOLVED in told:
        screen.unchecked(whole=fails(Grade.UNRESOLVED, fail_on) or run.checked_nothing)
    if Grade.MODEL_GAP in told:
        screen.gaps(whole=with_gaps or fail_on is Grade.MODEL_GAP)
    screen.entries("Baseline", [("", note) for note in run.baseline or ()], "yellow")
    screen.entries("Could not be read", [("", problem) for problem in run.problems], "bold red")
    if fixed := sum(1 for f in defects if f.part.evidence.get("fixed") and first_line(f.row)):
        have = f"{how_many(fixed, 'defect')} {'has' if fixed == 1 else 'have'}"
        screen.say(f"{have} a fix. For a patch, run `ledger fix` on the same files.")
    if explained := defects or sized:
        screen.say(
            f"To learn what a check looks for, run `ledger explain {explained[0].part.family}`."
        )
    if run.checked_nothing:
        screen.say(nothing_checked(run), "bold red")
    return [*screen.lines, _counts(run, screen.left_out)]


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


def blocks(
    faults: Iterable[Fault], *, width: int | None, titled: bool = True
) -> Iterator[list[Line]]:
    """A block for each fault. A row's fix is shown once, with the first fault that it mends."""
    fix_shown = set()
    for fault in faults:
        row = fault.row.directory
        yield block(fault, width=width, titled=titled, with_fix=row not in fix_shown)
        if fault.part.evidence.get("fixed"):
            fix_shown.add(row)


class _Screen:
    def __init__(self, run: GradedRun, verbose: bool, only: Shown | None, width: int | None):
        self.run, self.verbose, self.only, self.width = run, verbose, only, width
        self.lines: list[Line] = []
        self.left_out = False  # whether --verbose would show more

    def say(self, text: str, style: str = "") -> None:
        self.lines += sentence([], text, self.width, style)

    def faults(self, grade: Grade) -> list[Fault]:
        found = ranked(self.run, grade)
        if self.only is None:
            return found
        return [f for f in found if any(self._selected(f.row.number, p.id) for p in f.parts)]

    def blocks(self, faults: Sequence[Fault], limit: int, noun: str) -> None:
        shown = faults if self.verbose else faults[:limit]
        for lines in blocks(shown, width=self.width):
            self.lines += [*lines, []]
        if len(shown) < len(faults):
            self.left_out = True
            self.say(f"... and {how_many(len(faults) - len(shown), f'more {noun}')}.")
            self.lines.append([])

    def entries(
        self, title: str, entries: Sequence[tuple[str, str]], style: str, limit: int = MAX_ENTRIES
    ) -> None:
        """Each entry is where, and what."""
        shown = entries if self.verbose else entries[:limit]
        if not shown:
            return
        self.say(f"{title}:", style)
        for where, what in shown:
            text = f"{where}: {what}" if where else what
            self.lines += sentence([("  ", "")], text, self.width, indent=4)
        if len(shown) < len(entries):
            self.left_out = True
            self.say(f"  ... and {len(entries) - len(shown):,} more")
        self.lines.append([])

    def differing_answers(self) -> list[tuple[str, str]]:
        found = untold_troubles(self.run)
        return [(_where(1, row), said) for row, said in found if self._selected(row.number, "runs")]

    def other_notes(self, notes: Sequence[Fault]) -> None:
        """A statement with a defect is to be mended first, so its notes wait."""
        rows = {fault.row.number: fault.row for fault in notes}
        wrong = {n for n, row in rows.items() if row.ledger.verdict is Grade.QUERY_DEFECT}
        pressing = [f for f in notes if not (is_routine(f.part) or f.row.number in wrong)]
        kept = notes if self.verbose else pressing
        self.left_out |= len(kept) < len(notes)
        self.entries("Notes", _by_cause(kept), GRADES[Grade.NOTED][1], limit=5)

    def unchecked(self, *, whole: bool) -> None:
        """A statement that did not run at all is never passed over in silence."""
        found = [f for f in self.faults(Grade.UNRESOLVED) if not f.row.line.unreadable]
        stopped = [f for f in found if f.part is f.row.ledger.parts[0]]
        kept = found if self.verbose or whole else stopped
        self.left_out |= len(kept) < len(found)
        self.entries("Could not be checked", _by_cause(kept), GRADES[Grade.UNRESOLVED][1])

    def gaps(self, *, whole: bool) -> None:
        found = [
            (_where(len(each.rows), self.run.rows[each.rows[0]]), each.evidence[0]["note"])
            for each in self.run.findings
            # An example belongs to no part, so it goes with its row's first.
            if any(self._selected(e["row"], e["part"] or "runs") for e in each.evidence)
        ]
        if self.verbose or whole:
            title = "Gaps in the model, which `ledger model suggest` helps to fill"
            self.entries(title, found, GRADES[Grade.MODEL_GAP][1])
        else:
            self.left_out |= bool(found)

    def _selected(self, number: int, part_id: str) -> bool:
        return self.only is None or (number, part_id) in self.only


def _by_cause(faults: Iterable[Fault]) -> list[tuple[str, str]]:
    """One entry for each distinct note, so that a common cause is said once."""
    causes: dict[str, dict[int, tuple[GradedRow, Part]]] = {}
    for fault in faults:
        causes.setdefault(fault.part.note, {}).setdefault(fault.row.number, (fault.row, fault.part))
    return [(_where(len(by_row), *by_row[min(by_row)]), note) for note, by_row in causes.items()]


def _where(rows: int, row: GradedRow, part: Part | None = None) -> str:
    """The first of some rows."""
    first = str(place(row, part) or f"row {row.number}")
    return f"{first} and {rows - 1:,} more" if rows > 1 else first


def _counts(run: GradedRun, left_out: bool) -> Line:
    verdicts = rows_by_verdict(run)
    line = [(f"{how_many(len(run.rows), 'statement')}: ", "bold")]
    for grade, words in _VERDICTS.items():
        if verdicts[grade]:
            line += [(f"{verdicts[grade]:,} {words}", GRADES[grade][1]), (", ", "")]
    if accepted := verdicts.get(ACCEPTED):
        line += [(f"{accepted:,} with only accepted defects", ""), (", ", "")]
    return [*line[:-1], (". Add --verbose for the rest." if left_out else ".", "")]
