"""Replacing a run directory's evidence, and deleting nothing that we did not write."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.run import LINES_FILE, ROW_NUMBER, ROWS_FOLDER
from pytest_ledger.files import DRAFT_SUFFIX, locked, remove_drafts, replace_file

MARKER = ".ledger-run"
_MARKER_TEXT = b"A check wrote this directory, and the next check will replace its rows.\n"
_INVENTORY = ".written.json"  # inside rows/, so that it is replaced together with them
NEW_ROWS, OLD_ROWS = ".rows-new", ".rows-old"
_WRITTEN_LATER = {"ledger.json", "question_fit.json"}
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


class Staging:
    """The next run's rows. They take the place of the last run's only once all are written."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._rows = directory / NEW_ROWS
        self._written: dict[str, list[str]] = {}

    def write_row(self, number: int, files: Mapping[str, bytes]) -> None:
        row = f"{self._rows}/{number}"
        os.mkdir(row)
        for name, data in files.items():
            with open(f"{row}/{name}", "wb") as file:  # unbuffered, a short write raises nothing
                file.write(data)
        self._written[str(number)] = list(files)

    def commit(self, lines: bytes) -> None:
        directory, rows = self.directory, self.directory / ROWS_FOLDER
        (self._rows / _INVENTORY).write_text(json.dumps(self._written, sort_keys=True))
        _refuse_strangers(rows)  # again: gathering can take a while
        draft = self._rows / LINES_FILE  # written first, so that a full disk changes nothing
        draft.write_bytes(lines)
        if rows.exists():
            rows.rename(directory / OLD_ROWS)
        self._rows.rename(rows)
        (rows / LINES_FILE).replace(directory / LINES_FILE)

    def append(self, files: Mapping[str, bytes], line: Callable[[int], bytes]) -> None:
        """Add one row after those that the run has. `line` is given its number."""
        rows, lines = self.directory / ROWS_FOLDER, self.directory / LINES_FILE
        rows.mkdir(exist_ok=True)
        self._written = _inventory(rows)
        number = max(map(int, filter(ROW_NUMBER.fullmatch, os.listdir(rows))), default=0) + 1
        self.write_row(number, files)
        replace_file(rows / _INVENTORY, json.dumps(self._written).encode())
        (self._rows / str(number)).rename(rows / str(number))
        with open(lines, "ab") as file:
            file.write(line(number))


@contextmanager
def staging(directory: Path, *, replacing: bool = True) -> Iterator[Staging]:
    """Lock the run directory, making it if need be, and clear up after any way out."""
    if directory.exists() and not directory.is_dir():
        raise LedgerError(f"The run directory {directory} is not a directory.")
    directory.mkdir(parents=True, exist_ok=True)
    if not os.access(directory, os.W_OK | os.X_OK):
        raise LedgerError(f"The run directory {directory} is not writable.")
    with locked(directory):
        _claim(directory)
        _clear_leftovers(directory)
        if replacing:
            _refuse_strangers(directory / ROWS_FOLDER)
        (directory / NEW_ROWS).mkdir()
        try:
            yield Staging(directory)
        finally:
            _clear_leftovers(directory)


def _claim(directory: Path) -> None:
    if (directory / MARKER).exists():
        return
    if present := sorted(name for name in os.listdir(directory) if not name.startswith(".")):
        raise LedgerError(
            f"{directory} holds {present[0]}, which a check did not write: "
            "name a new or empty run directory."
        )
    if not os.path.lexists(directory / ".gitignore"):  # result rows belong in no repository
        replace_file(directory / ".gitignore", b"*\n")
    replace_file(directory / MARKER, _MARKER_TEXT)


def _clear_leftovers(directory: Path) -> None:
    for name in (NEW_ROWS, OLD_ROWS):
        if (directory / name).is_dir():
            with ThreadPoolExecutor(2) as pool:  # deleting is the system's time, not Python's
                pool.map(partial(shutil.rmtree, ignore_errors=True), (directory / name).iterdir())
            shutil.rmtree(directory / name, ignore_errors=True)
    for name in (MARKER, LINES_FILE):
        remove_drafts(directory / name)


def _refuse_strangers(rows: Path) -> None:
    if not os.path.lexists(rows):
        return
    stranger = rows if rows.is_symlink() or not rows.is_dir() else next(_strangers(rows), None)
    if stranger:
        raise LedgerError(
            f"A check did not write {stranger}, so the run directory was not cleared: "
            "move it, or name another run directory."
        )


def _inventory(rows: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads((rows / _INVENTORY).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _strangers(rows: Path) -> Iterator[Path]:
    written = _inventory(rows)
    for name in sorted(set(os.listdir(rows)) - _LITTER - {_INVENTORY, LINES_FILE}):
        if name not in written or not (rows / name).is_dir():
            yield rows / name
            continue
        others = set(os.listdir(rows / name)).difference(written[name], _WRITTEN_LATER, _LITTER)
        yield from (
            rows / name / other for other in sorted(others) if not other.endswith(DRAFT_SUFFIX)
        )
