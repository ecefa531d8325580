"""Two runs' defects and findings: new, mended, unchanged, or no longer shown but not mended."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import Finding, Grade, Part
from pytest_ledger.report.diff.parts import Comparison, Fate
from pytest_ledger.report.diff.rows import DiffRow, match_rows
from pytest_ledger.report.summary import MAX_ENTRIES, MAX_ENTRY_LENGTH
from pytest_ledger.report.wording import label
from pytest_ledger.text import printable, shortened


class Snapshot:
    """A run with its statements read, so that comparing it touches no file."""

    def __init__(self, run: GradedRun) -> None:
        self.run = run
        self.rows = {number: DiffRow(row) for number, row in run.rows.items()}


@dataclass
class Changes:
    """Each entry is a heading and a note."""

    new: list[tuple[str, str]] = field(default_factory=list)
    mended: list[tuple[str, str]] = field(default_factory=list)
    not_mended: list[tuple[str, str]] = field(default_factory=list)
    unchanged: list[tuple[str, str]] = field(default_factory=list)

    def lose(self, heading: str, note: str, fates: list[Fate]) -> None:
        """It is mended if every row that is still there shows so."""
        doubts = [fate for fate in Fate if fate in set(fates) - {Fate.MENDED, Fate.GONE}]
        if Fate.MENDED in fates and not doubts:
            self.mended.append((heading, note))
        else:
            why = "; ".join(fate.value for fate in doubts or [Fate.GONE])
            self.not_mended.append((f"{heading}: {why}", note))

    @property
    def tally(self) -> str:
        counts = f"{len(self.new)} new, {len(self.mended)} mended, {len(self.unchanged)} unchanged"
        lost = f", {len(self.not_mended)} no longer shown but not mended"
        return counts + lost if self.not_mended else counts


class Diff:
    def __init__(self, old: Snapshot, new: Snapshot) -> None:
        self._old, self._new = old, new
        self._became = match_rows(list(old.rows.values()), list(new.rows.values()))
        self.defects = self._compare_defects()
        self.findings = self._compare_findings()

    def _compare_defects(self) -> Changes:
        changes = Changes()
        was = {new: old for old, new in self._became.items()}
        for row in self._new.rows.values():
            if row not in was:
                defects = row.graded.ledger.with_grade(Grade.QUERY_DEFECT)
                changes.new += [_entry(row.graded, part) for part in defects]
                continue
            parts = Comparison(was[row], row, Grade.QUERY_DEFECT)
            changes.new += [_entry(row.graded, part) for part in parts.added]
            changes.unchanged += [_entry(row.graded, part) for _, part in parts.kept]
            for part in parts.lost:
                changes.lose(*_entry(row.graded, part), [parts.fate(part)])
        for row in self._old.rows.values():
            if row not in self._became:
                for part in row.graded.ledger.with_grade(Grade.QUERY_DEFECT):
                    changes.lose(*_entry(row.graded, part), [Fate.GONE])
        return changes

    def _compare_findings(self) -> Changes:
        changes = Changes()
        old, new = ({f.key: f for f in side.run.findings} for side in (self._old, self._new))
        key_of = {(e["row"], e["part"]): key for key, each in new.items() for e in each.evidence}
        carried = set(old)
        for key, finding in old.items():
            if key in new:
                continue
            outcomes = list(self._follow(finding))
            # A metric's key is its output's name, so the same gap can come back under another.
            if heirs := {key_of[each] for each in outcomes if each in key_of}:
                carried |= heirs
            else:
                fates = [each if isinstance(each, Fate) else Fate.REPLACED for each in outcomes]
                changes.lose(*_finding_entry(finding, self._old), fates)
        for key, finding in new.items():
            listed = changes.unchanged if key in carried else changes.new
            listed.append(_finding_entry(finding, self._new))
        return changes

    def _follow(self, finding: Finding) -> Iterator[Fate | tuple[int, str]]:
        """For each gap behind a finding, its fate, or the row and the part that it now is."""
        for evidence in finding.evidence:
            old = self._old.rows[evidence["row"]]
            if (new := self._became.get(old)) is None:
                yield Fate.GONE
            elif evidence["part"] is None:  # an example, mended once the answers agree
                agrees = new.graded.line.status in ("match", "match_unverified")
                yield Fate.MENDED if agrees else Fate.UNRESOLVED
            else:
                gaps = Comparison(old, new, Grade.MODEL_GAP)
                yield from (gaps.fate(part) for part in gaps.lost if part.id == evidence["part"])
                for before, after in gaps.kept:
                    if before.id == evidence["part"]:
                        yield new.graded.number, after.id

    def text(self, *, complete: bool) -> str:
        """What is new comes last, beside the totals, where a log is read. It is never cut short."""
        unread = [
            (f"{side} run: {problem}", "")
            for side, snapshot in (("old", self._old), ("new", self._new))
            for problem in snapshot.run.problems
        ]
        blocks = {
            "Unchanged findings": self.findings.unchanged,
            "Unchanged defects": self.defects.unchanged,
            "Mended findings": self.findings.mended,
            "Mended defects": self.defects.mended,
            "Findings no longer shown, but not mended": self.findings.not_mended,
            "Defects no longer shown, but not mended": self.defects.not_mended,
            "Not read": unread,
            "New findings": self.findings.new,
            "New defects": self.defects.new,
        }
        lines: list[str] = []
        for title, entries in blocks.items():
            limit = len(entries) if complete or title.startswith("New") else MAX_ENTRIES
            lines += _block(title, entries, limit) if entries else []
        lines += [f"Defects: {self.defects.tally}.", f"Findings: {self.findings.tally}."]
        return "\n".join(lines)


def _block(title: str, entries: list[tuple[str, str]], limit: int) -> Iterator[str]:
    yield f"{title}:"
    for heading, note in entries[:limit]:
        yield f"  {printable(heading)}"
        if note:
            yield f"    {printable(shortened(note, MAX_ENTRY_LENGTH))}"
    if len(entries) > limit:
        yield f"  ... and {len(entries) - limit} more (--all lists them)"
    yield ""


def _entry(row: GradedRow, part: Part) -> tuple[str, str]:
    return f"{shortened(part.id, MAX_ENTRY_LENGTH)} in {label(row)}", part.note


def _finding_entry(finding: Finding, snapshot: Snapshot) -> tuple[str, str]:
    first, *others = finding.rows
    where = label(snapshot.run.rows[first]) + (f" and {len(others)} more" if others else "")
    return f"{shortened(finding.key, MAX_ENTRY_LENGTH)} in {where}", finding.evidence[0]["note"]
