"""Edits as the hunks of a unified diff. Only the lines near an edit are compared."""

import difflib
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

from pytest_ledger.semantic.suggesting.editing import Edit
from pytest_ledger.text import edited

MARGIN = 6  # lines: the context, and room for difflib to place a repeated line its own way
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_HEADER = re.compile(r"@@ -(\d+)(,\d+|) \+(\d+)(,\d+|) @@\n")


class Lines:
    def __init__(self, text: str) -> None:
        self._lines = _LINE.findall(text)
        self._starts = [0, *accumulate(map(len, self._lines[:-1]))]

    def hunks(self, edits: Sequence[Edit], context: int) -> Iterator[str]:
        grown = 0
        for first, end, nearby in self._regions(edits):
            old = self._lines[first:end]
            new = _LINE.findall(edited("".join(old), nearby, self._starts[first]))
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
            first = max(bisect_right(self._starts, edit.start) - 1 - MARGIN, 0)
            nearby: list[Edit] = []
            if regions and first < regions[-1][1]:
                first, _, nearby = regions.pop()
            nearby.append(edit)
            regions.append((first, bisect_right(self._starts, edit.end) + MARGIN, nearby))
        return regions
