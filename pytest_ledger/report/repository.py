"""What annotations and SARIF share: a fault's words, and its place in the repository."""

import os
from dataclasses import replace
from pathlib import Path

from pytest_ledger.evidence.row import STATEMENT_FILE
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import Grade
from pytest_ledger.report.faults import Fault, ranked, size_in_words, weight
from pytest_ledger.report.places import Place, place
from pytest_ledger.report.wording import advice, path_in_words


def from_root(file: str | Path) -> str:
    """A forge counts paths from the top of the repository, wherever the check was run."""
    here = Path.cwd()
    root = next((each for each in (here, *here.parents) if (each / ".git").exists()), here)
    return Path(os.path.relpath(os.path.realpath(file), root)).as_posix()


def place_in_repository(fault: Fault) -> Place:
    found = place(fault.row, fault.part) or Place(str(fault.row.directory / STATEMENT_FILE))
    return replace(found, file=from_root(found.file))


def sized_notes(run: GradedRun) -> list[Fault]:
    """The notes that are known to change an answer."""
    return [fault for fault in ranked(run, Grade.NOTED) if weight(fault.part) >= 0]


def sentences(fault: Fault) -> list[str]:
    """How far off the answer is, what is wrong, and what to do."""
    part = fault.part
    said = (size_in_words(part), part.note, path_in_words(part), advice(part))
    return list(dict.fromkeys(filter(None, said)))
