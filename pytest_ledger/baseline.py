"""The defects that a team has accepted for now: a small file to commit, holding no data."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.files import replace_file
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.grouping import group_by
from pytest_ledger.ledger import Grade
from pytest_ledger.options import option
from pytest_ledger.text import MEGABYTE, did_you_mean, json_errors, read_text

VERSION = 1
_FIELDS = ("statement", "file", "part", "reason", "expires")


@dataclass(frozen=True, slots=True)
class Entry:
    statement: str
    part: str
    file: str | None = None  # from the baseline's folder
    reason: str | None = None
    expires: str | None = None  # the last day on which it holds

    def __str__(self) -> str:
        return f"{self.part} in {self.statement}"

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and date.fromisoformat(self.expires) < date.today()


class Baseline:
    """Read before the check starts, so that a mistake in the file costs no query."""

    def __init__(self, path: str | Path, *, update: bool = False) -> None:
        self.path, self._update = Path(path), update
        self._written = ""  # what an update did
        if not update and not self.path.exists():
            raise LedgerError(f"There is no {path}; write it with {option('update-baseline')}.")
        self._entries = _read(self.path) if self.path.exists() else []

    def applied_to(self, run: GradedRun) -> GradedRun:
        """The run with its accepted defects marked. Updates the file first, if asked to."""
        matched, stale, unchecked = self._match(run)
        if self._update and not self._written:
            self._written = self._write(run, matched, len(stale), unchecked)
            matched, stale, _ = self._match(run)
        notes = [self._written] if self._written else []
        notes += [f"{each} is no longer a defect; remove it from {self.path}." for each in stale]
        accepted: dict[int, dict[str, str | None]] = defaultdict(dict)
        for (number, part_id), entry in matched.items():
            if entry.has_expired:
                notes.append(f"{entry} was accepted until {entry.expires}, and counts again.")
            else:
                accepted[number][part_id] = entry.reason
        rows = {n: replace(run.rows[n], accepted=reasons) for n, reasons in accepted.items()}
        return replace(run, rows=run.rows | rows, baseline=tuple(notes))

    def _match(
        self, run: GradedRun
    ) -> tuple[dict[tuple[int, str], Entry], list[Entry], list[Entry]]:
        """The entry of each defect, those that are stale, and those the run says nothing of."""
        by_name = group_by(run.rows.values(), lambda row: _short(row.name))
        files = {row.number: self._file(row) for row in run.rows.values()}
        read = {files[n] for n, row in run.rows.items() if not row.line.unreadable}
        matched: dict[tuple[int, str], Entry] = {}
        stale, unchecked = [], []
        for entry in self._entries:
            is_gone = entry.file is not None and not (self.path.parent / entry.file).exists()
            rows = [
                row
                for row in by_name[_short(entry.statement)]
                if is_gone or entry.file in (None, files[row.number])  # it may have moved
            ]
            grades = {(r.number, p.id): p.grade for r in rows for p in r.ledger.parts}
            grades = {key: grade for key, grade in grades.items() if key[1] == entry.part}
            # One entry accepts one defect, so a statement gains nothing by taking another's name.
            free = [k for k, grade in grades.items() if grade is Grade.QUERY_DEFECT]
            if free := [key for key in free if key not in matched]:
                matched[free[0]] = entry
            elif Grade.UNRESOLVED in grades.values() or not all(map(_ran, rows)):
                unchecked.append(entry)
            elif rows or is_gone or (entry.file and entry.file in read):
                stale.append(entry)
            else:
                unchecked.append(entry)
        return matched, stale, unchecked

    def _write(
        self, run: GradedRun, matched: dict[tuple[int, str], Entry], stale: int, kept: list[Entry]
    ) -> str:
        found = []
        for row, part in run.parts(Grade.QUERY_DEFECT):
            entry = matched.get((row.number, part.id)) or Entry(row.name, part.id)
            found.append(replace(entry, file=self._file(row)))
        self._entries = sorted(kept + found, key=lambda e: (e.statement, e.file or "", e.part))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(self.path.resolve(), _text(self._entries).encode(errors="backslashreplace"))
        return f"Wrote {self.path}: {len(found) - len(matched):,} added, {stale:,} removed."

    def _file(self, row: GradedRow) -> str | None:
        file = row.line.file
        return Path(os.path.relpath(file, self.path.parent)).as_posix() if file else None


def baseline_from(path: str | None, update: bool | None = False) -> Baseline | None:
    """From the values of the two options."""
    if not path and (update or path is not None):
        raise LedgerError(f"Name the baseline's file with {option('baseline')}.")
    return Baseline(os.path.expanduser(path), update=bool(update)) if path else None


def _short(name: str) -> str:
    """A file's statement is named with its folders only in a run with a file of the same name."""
    return name.rpartition("/")[2]


def _ran(row: GradedRow) -> bool:
    return any(part.id == "runs" and part.grade is Grade.CONFIRMED for part in row.ledger.parts)


def _text(entries: Iterable[Entry]) -> str:
    """One line for each entry, so that a change to it reads and merges well."""
    records = ({k: v for k in _FIELDS if (v := getattr(each, k)) is not None} for each in entries)
    lines = ",".join(f"\n    {json.dumps(record, ensure_ascii=False)}" for record in records)
    return f'{{\n  "version": {VERSION},\n  "accepted": [{lines}\n  ]\n}}\n'


def _read(path: Path) -> list[Entry]:
    text = read_text(path, 100 * MEGABYTE)
    with json_errors(path):
        data = json.loads(text) if text.strip() else {"accepted": []}
    if not isinstance(data, dict) or not isinstance(data.get("accepted"), list):
        raise LedgerError(f"{path} is not a baseline: it has no list named `accepted`.")
    if data.get("version", VERSION) != VERSION:
        raise LedgerError(f"{path} was written by a later version of pytest-ledger.")
    return [_entry(each, f"{path}: entry {n}") for n, each in enumerate(data["accepted"], 1)]


def _entry(given: Any, where: str) -> Entry:
    if not isinstance(given, dict) or not (given.get("statement") and given.get("part")):
        raise LedgerError(f"{where} needs a `statement` and a `part`.")
    for key, value in given.items():
        if key not in _FIELDS:
            raise LedgerError(f"{where} has the unknown key {key!r}{did_you_mean(key, _FIELDS)}")
        if not isinstance(value, str | None):
            raise LedgerError(f"{where}: `{key}` must be text.")
    try:
        if given.get("expires") is not None:
            date.fromisoformat(given["expires"])
    except ValueError:
        raise LedgerError(f"{where}: `expires` must be a date such as 2030-12-31.") from None
    return Entry(**given)
