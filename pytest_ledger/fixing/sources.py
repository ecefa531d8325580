"""Carrying a fix from the SQL that was run back to the file that its author wrote."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.written import Written
from pytest_ledger.patching import EditedFile
from pytest_ledger.text import LINE_END, Edit
from pytest_ledger.words import changes, words

_RELATION = re.compile(r"\{\{-?\s*(ref|source)\s*\([^{}]*\)\s*-?\}\}")
_BRANCH = re.compile(r"\{%-?\s*(if|else|elif)\b")
_CLAUSE = re.compile(r"(?i)\b(select|join|where)\b")
_NOT_ONE_TO_ONE = "it changes text that a template or a placeholder fills in"


def source_edits(sql: str, fix: str, written: Written | None) -> list[Edit]:
    """The fix as edits to the statement as written. Raises LedgerError if it is no such thing."""
    if written is None:
        return list(_changes(sql, fix, {}))
    filled = list(_filled_in(sql, written))
    relations = {run: own for run, own in filled if run and _RELATION.fullmatch(own)}
    values = [run for run, _ in filled if run and run not in relations]

    def as_written(text: str) -> str:
        return "".join(relations.get(word, word) for word in words(text, relations))

    edits = []
    for start, end, new in _changes(sql, fix, relations):
        span = written.span(start, end)
        if span is None or written.text[slice(*span)] != as_written(sql[start:end]):
            raise LedgerError(_NOT_ONE_TO_ONE)
        if any(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", new) for value in values):
            raise LedgerError(_NOT_ONE_TO_ONE)
        if _BRANCH.search(written.text) and _CLAUSE.search(f"{sql[start:end]} {new}"):
            raise LedgerError("it rearranges a query of which only one {% if %} branch was run")
        edits.append(Edit(*span, as_written(new)))
    return edits


def file_edits(file: EditedFile, line: int, column: int, own: str, edits: list[Edit]) -> list[Edit]:
    """The same edits in a file's own characters. `own` was read from it with plain line ends."""
    raw, plain = file.text, LINE_END.sub("\n", file.text.removeprefix("\ufeff"))
    starts = [0, *(found.end() for found in re.finditer("\n", plain))]
    raw_starts = [int(raw.startswith("\ufeff")), *(f.end() for f in LINE_END.finditer(raw))]
    origin = starts[min(line, len(starts)) - 1] + column - 1
    if not plain.startswith(own, origin):
        raise LedgerError("the file does not hold the statement as it was checked")

    def place(offset: int) -> int:
        above = plain.count("\n", 0, origin + offset)
        return raw_starts[above] + origin + offset - starts[above]

    ending = found[0] if (found := LINE_END.search(raw)) else "\n"
    return [Edit(place(start), place(end), new.replace("\n", ending)) for start, end, new in edits]


def _filled_in(sql: str, written: Written) -> Iterator[tuple[str, str]]:
    """Each stretch that the two texts do not share: as it was run, and as it is written."""
    ends = ((0, 0, 0), *written.kept, (len(sql), len(written.text), 0))
    for (run, own, length), (next_run, next_own, _) in pairwise(ends):
        yield sql[run + length : next_run].strip(), written.text[own + length : next_own].strip()


def _changes(old: str, new: str, whole: Mapping[str, str]) -> Iterator[Edit]:
    return (Edit(*gone, new[slice(*come)]) for gone, come in changes(old, new, whole))
