"""A statement as its author wrote it, and the way back to it from the SQL that was run."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from pytest_ledger.text import Edit


@dataclass(frozen=True, slots=True)
class Written:
    text: str
    # What the two texts share, in order: its start in the run SQL, its start here, its length.
    # An empty stretch marks the edge of a replacement.
    kept: tuple[tuple[int, int, int], ...]

    @classmethod
    def unchanged(cls, text: str) -> Written:
        return cls(text, ((0, 0, len(text)),))

    def after(self, edits: Iterable[Edit]) -> Written:
        """The map once the run SQL has had these edits, which come in order and do not overlap."""
        last = max((start + length for start, _, length in self.kept), default=0)
        untouched, position, shift = [], 0, 0
        for start, end, new in edits:
            untouched.append((position, start, shift))
            position, shift = end, shift + len(new) - (end - start)
        untouched.append((position, last, shift))
        kept = (
            (start + shift, source + start - run, end - start)
            for low, high, shift in untouched
            for run, source, length in self.kept
            if (start := max(low, run)) <= (end := min(high, run + length))
        )
        return Written(self.text, tuple(kept))

    def span(self, start: int, end: int) -> tuple[int, int] | None:
        """Where a [start, end) span of the run SQL stands in `text`.

        None if the span begins or ends inside something that was put in. A span over a whole
        replacement, such as a filled placeholder, gives what was replaced, so compare the two
        texts before carrying an edit from one to the other.
        """
        firsts, lasts = self._places(start), self._places(end)
        if not firsts or not lasts:
            return None
        if start == end:
            return firsts[0], firsts[0]
        return (firsts[-1], lasts[0]) if firsts[-1] < lasts[0] else None

    def around(self, start: int, end: int) -> tuple[int, int]:
        """As `span`, but widened to the whole of any replacement that it begins or ends in."""
        before = (at + min(start - run, n) for run, at, n in self.kept if run <= start)
        after = (at + max(end - run, 0) for run, at, n in self.kept if end <= run + n)
        first, last = max(before, default=0), min(after, default=len(self.text))
        text = self.text[first:last]
        return first + len(text) - len(text.lstrip()), first + len(text.rstrip())

    def _places(self, position: int) -> list[int]:
        """There are two where some of the written text was left out."""
        return [
            source + position - run
            for run, source, length in self.kept
            if run <= position <= run + length
        ]
