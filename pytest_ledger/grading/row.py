"""Grading one row directory."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pluggy import HookRelay

from pytest_ledger.checks.answers.citation import grade_citation
from pytest_ledger.checks.answers.expected import grade_expected
from pytest_ledger.checks.grades import apply_rules
from pytest_ledger.checks.names import number_repeats
from pytest_ledger.checks.proof import with_fix
from pytest_ledger.evidence.fix import Fix
from pytest_ledger.evidence.mentions import Mentions
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.evidence.run import RowLine
from pytest_ledger.grading.added import added_parts, crashed_part
from pytest_ledger.grading.prose import attach_prose, wanting_prose
from pytest_ledger.ledger import Grade, Ledger


@dataclass(frozen=True, slots=True)
class GradedRow:
    number: int
    directory: Path  # the null device, for a row that was graded in memory
    line: RowLine  # all None for a directory that `rows.jsonl` does not list
    ledger: Ledger
    crash: Exception | None = None  # what a plugin raised while adding parts
    fix: str | None = None  # the statement with the defects that are marked `fixed` mended
    accepted: Mapping[str, str | None] = field(default_factory=dict)  # a baseline's reason, by part

    @property
    def name(self) -> str:
        return self.line.name or f"row {self.number}"

    @property
    def counted(self) -> Ledger:
        """The parts that can fail a run: all but the defects that a baseline accepts."""
        if not self.accepted:
            return self.ledger
        return Ledger(tuple(part for part in self.ledger.parts if part.id not in self.accepted))


def grade_directory(
    number: int,
    files: Path | Mapping[str, bytes],
    line: RowLine,
    evidence: RowEvidence,
    hooks: HookRelay,
) -> GradedRow:
    """Grade what was read of a row's directory, or of its files in memory."""
    parts = apply_rules(evidence, hooks)
    parts += grade_expected(line) + grade_citation(line)
    number_repeats(parts)
    fix = crash = None
    has_defect = Grade.QUERY_DEFECT in [part.grade for part in parts]
    if has_defect and isinstance(saved := Fix.read(evidence.files), Fix):
        fix = with_fix(parts, saved)
    if hooks.pytest_ledger_add_parts.get_hookimpls():
        try:
            with _on_disk(files) as directory:
                parts += added_parts(hooks.pytest_ledger_add_parts, number, directory, line, parts)
        except Exception as error:
            crash = error
            parts.append(crashed_part(error))
        number_repeats(parts)
    short = wanting_prose(parts)
    if short and isinstance(mentions := Mentions.read(evidence.files), Mentions):
        for part in short:
            attach_prose(part, mentions)
    home = files if isinstance(files, Path) else Path(os.devnull)
    return GradedRow(number, home, line, Ledger(tuple(parts)), crash, fix)


@contextmanager
def _on_disk(files: Path | Mapping[str, bytes]) -> Iterator[Path]:
    """A plugin that adds parts is promised a directory."""
    if isinstance(files, Path):
        yield files
        return
    with tempfile.TemporaryDirectory(prefix="ledger-") as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        yield Path(folder)
