"""SQL in a terminal: numbered lines with a fault underlined, and the lines that a fix changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from unicodedata import combining, east_asian_width

from pytest_ledger.report.edits import Hunk
from pytest_ledger.report.places import within
from pytest_ledger.report.styled import Line
from pytest_ledger.text import LINE_END, Span, printable

FRAME = "bold blue"
CONTEXT = 2
MAX_MARKED_LINES = 8
MAX_UNMARKED_LINES = 6
MAX_DIFF_LINES = 40

_SIGN_STYLES = {" ": "", "-": "red", "+": "green"}


@dataclass(frozen=True, slots=True)
class _ScreenLine:
    """As much of a line as fits the screen."""

    number: int
    text: str
    marks: tuple[Span, ...]
    causes: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Frame:
    """Lays out one statement, whose first line is numbered `first`."""

    first: int
    gutter: int
    width: int

    def bar(self) -> Line:
        return [(f"{'':>{self.gutter}} |", FRAME)]

    def underlined(
        self, sql: str, marked: Sequence[Span], causes: Sequence[Span], style: str
    ) -> Iterator[Line]:
        """The lines around the marks, or the first few when there is none."""
        folds = list(self._statement(sql.rstrip(), marked, causes))
        joins = [n for n, fold in enumerate(folds) if fold.causes][:MAX_MARKED_LINES]
        hits = [n for n, fold in enumerate(folds) if fold.marks][:MAX_MARKED_LINES] + joins
        near = {n for hit in hits for n in range(hit - CONTEXT, hit + CONTEXT + 1)}
        shown = [n for n in sorted(near or range(MAX_UNMARKED_LINES)) if 0 <= n < len(folds)]
        for n, before in zip(shown, [None, *shown], strict=False):
            fold, follows = folds[n], before == n - 1
            continues = n > 0 and folds[n - 1].number == fold.number
            if not follows and (before is not None or continues):
                yield self._gap()
            number = "" if continues and follows else fold.number
            yield [(f"{number:>{self.gutter}} | ", FRAME), (_shown(fold.text), "")]
            if fold.marks:
                yield [*self.bar(), (" " + _underline(fold.text, fold.marks, "^"), style)]
            if fold.causes:
                dashes = _underline(fold.text, fold.causes, "-")
                said = " this join repeats the rows" if n + 1 not in joins else ""
                if said and self.gutter + 3 + len(dashes + said) > self.width:
                    yield [*self.bar(), (f" {dashes}", FRAME)]
                    dashes, said = "", said.rjust(len(dashes))
                yield [*self.bar(), (f" {dashes}{said}", FRAME)]
        after = folds[shown[-1] + 1 :][:1]
        if after and (not hits or after[0].number == folds[shown[-1]].number):
            yield self._gap()

    def diff(self, hunks: Sequence[Hunk]) -> list[Line]:
        lines: list[Line] = []
        for hunk in hunks:
            lines += [self._gap()] if lines else []
            for line in hunk:
                folds = list(self._folded(line.number, line.text, line.changed))
                lines += self._changed(line.sign, folds)
        return lines if len(lines) <= MAX_DIFF_LINES else [*lines[:MAX_DIFF_LINES], self._gap()]

    def _changed(self, sign: str, folds: list[_ScreenLine]) -> Iterator[Line]:
        """Of a line that is several screens wide, only where it changes."""
        style = _SIGN_STYLES[sign]
        kept = [fold for fold in folds if fold.marks or len(folds) <= 3] or folds[:1]
        for n, fold in enumerate(kept):
            margin = f"{'' if n else fold.number:>{self.gutter}} "
            line = [(margin, FRAME), (f"{sign} ", style) if style else ("| ", FRAME)]
            position = folds.index(fold)
            if position and folds[position - 1] not in kept:
                line.append(("... ", FRAME))
            line += [
                (_shown(text), f"bold {style}" if on else style)
                for on, text in _runs(fold.text, fold.marks)
            ]
            if fold is kept[-1] and fold is not folds[-1]:
                line.append(("...", FRAME))
            yield line

    def _gap(self) -> Line:
        return [("...", FRAME)]

    def _statement(
        self, sql: str, marked: Sequence[Span], causes: Sequence[Span]
    ) -> Iterator[_ScreenLine]:
        starts = [0, *(found.end() for found in LINE_END.finditer(sql))]
        for n, (start, text) in enumerate(zip(starts, LINE_END.split(sql), strict=True)):
            indent = len(text) - len(text.lstrip())  # which is never underlined
            own = (
                [(max(a, indent), b) for a, b in within(each, start, start + len(text))]
                for each in (marked, causes)
            )
            yield from self._folded(self.first + n, text, *own)

    def _folded(
        self, number: int, text: str, marks: Sequence[Span], causes: Sequence[Span] = ()
    ) -> Iterator[_ScreenLine]:
        room, cuts = max(20, self.width - self.gutter - 3), [0]
        while len(text) - (start := cuts[-1]) > room:
            cuts.append(text.rfind(" ", start + room // 2, start + room) + 1 or start + room)
        for start, end in pairwise([*cuts, len(text)]):
            yield _ScreenLine(
                number, text[start:end], within(marks, start, end), within(causes, start, end)
            )


def _runs(text: str, marks: Sequence[Span]) -> Iterator[tuple[bool, str]]:
    """The text in stretches, each with whether it is marked."""
    marked = {n for start, end in marks for n in range(start, end)}
    for on, run in groupby(enumerate(text), key=lambda each: each[0] in marked):
        yield on, "".join(character for _, character in run)


def _underline(text: str, marks: Sequence[Span], sign: str) -> str:
    runs = _runs(text.rstrip(), marks)
    return "".join((sign if on else " ") * _cells(_shown(run)) for on, run in runs).rstrip()


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _cells(text: str) -> int:
    return sum(0 if combining(each) else 1 + (east_asian_width(each) in "WF") for each in text)
