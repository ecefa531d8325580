"""Editing a user's file: as a unified diff, or in place."""

import difflib
import json
import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.files import replace_file
from pytest_ledger.text import Edit, edited

MARGIN = 6  # lines: the context, and room for difflib to place a repeated line its own way
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_HEADER = re.compile(r"@@ -(\d+)(,\d+|) \+(\d+)(,\d+|) @@\n")


class EditedFile:
    """A UTF-8 file as it is now. Edits come in order, and count in its own characters."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_bytes().decode()  # with its line endings and byte-order mark
        self._lines = _LINE.findall(self.text)
        self._starts = [0, *accumulate(map(len, self._lines[:-1]))]

    def with_edits(self, edits: Sequence[Edit]) -> bytes:
        return edited(self.text, edits).encode()

    def diff(self, edits: Sequence[Edit]) -> bytes:
        """A unified diff. With `./`, both `patch -p0` and `git apply` find the file."""
        target = self.path.resolve()
        inside = target.is_relative_to(here := Path.cwd())
        name = f"./{target.relative_to(here).as_posix()}" if inside else target.as_posix()
        if any(character.isspace() or character in '"\\' for character in name):
            name = json.dumps(name, ensure_ascii=False)
        lines = self.hunks(edits, context=3)
        unended = "\n\\ No newline at end of file\n"
        hunks = "".join(line if line.endswith("\n") else line + unended for line in lines)
        return os.fsencode(f"--- {name}\n+++ {name}\n") + hunks.encode()

    def replace(self, data: bytes) -> None:
        """Keeps the file's mode, and any link to it."""
        target = self.path.resolve()
        if not target.stat().st_mode & 0o222 or not os.access(target, os.W_OK):
            raise LedgerError(f"{self.path} is read-only, so it was left as it is")
        if target.read_bytes() != self.text.encode():
            raise LedgerError(f"{self.path} changed while this ran; run it again")
        replace_file(target, data)

    def hunks(self, edits: Sequence[Edit], context: int) -> Iterator[str]:
        """Only the lines near an edit are compared."""
        grown = 0
        for first, end, nearby in self._regions(edits):
            old, above = self._lines[first:end], self._starts[first]
            own = [(start - above, stop - above, text) for start, stop, text in nearby]
            new = _LINE.findall(edited("".join(old), own))
            for line in islice(difflib.unified_diff(old, new, n=context), 2, None):
                if at := _HEADER.fullmatch(line):
                    before, after = int(at[1]) + first, int(at[3]) + first + grown
                    yield f"@@ -{before}{at[2]} +{after}{at[4]} @@\n"
                else:
                    yield line
            grown += len(new) - len(old)

    def _regions(self, edits: Sequence[Edit]) -> list[tuple[int, int, list[Edit]]]:
        regions: list[tuple[int, int, list[Edit]]] = []
        for edit in edits:
            first = max(bisect_right(self._starts, edit[0]) - 1 - MARGIN, 0)
            nearby: list[Edit] = []
            if regions and first < regions[-1][1]:
                first, _, nearby = regions.pop()
            nearby.append(edit)
            regions.append((first, bisect_right(self._starts, edit[1]) + MARGIN, nearby))
        return regions
