"""Finding a model's Jinja source in the SQL that dbt compiled from it, without rendering it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from jinja2 import Environment, TemplateSyntaxError

from pytest_ledger.text import Edit

Stretch = tuple[int, int, int]  # its start in the compiled SQL, its start in the source, its length

_LEXER = Environment()
_WITH_A_BODY = re.compile(r"(if|for|macro|call|filter|with|block)\b|set\b[^=]*$")
_INCREMENTAL = re.compile(r"(?:el)?if[ (]*(not )?[ (]*is_incremental ?\( ?\)(?!.*\bor\b)")


@dataclass(frozen=True, slots=True)
class _Text:
    start: int
    text: str


@dataclass(slots=True)
class _Branch:
    tag: str  # such as `if is_incremental()`, or `else`
    items: list[_Item] = field(default_factory=list)


@dataclass(slots=True)
class _Block:
    """With no branch, it is a `{{ }}`. Only an `if` is looked into: a loop's text repeats."""

    branches: list[_Branch]

    @property
    def is_if(self) -> bool:
        return bool(self.branches) and bool(re.match(r"if\b", self.branches[0].tag))


_Item = _Text | _Block


class Alignment:
    """The stretches of text that a source and its compiled SQL are sure to share."""

    def __init__(self, source: str, compiled: str) -> None:
        self._compiled = compiled
        self.kept: list[Stretch] = []
        # The edits to the compiled SQL that give what a full refresh would run. None if unsure.
        self.full_refresh: list[Edit] | None = []
        try:
            self._align(_parse(source), 0, len(compiled))
        except (TemplateSyntaxError, IndexError):  # dbt compiled it, so it is of a later Jinja
            self.full_refresh = None
        self.kept.sort()

    def _align(self, items: Sequence[_Item], low: int, high: int) -> None:
        """The text of `items` stands once each, in order. What lies between is aligned next."""
        between: list[_Item] = []
        for item, start in zip(items, self._starts(items, low, high) or (), strict=False):
            if isinstance(item, _Text) and start is not None:
                self._open(between, low, start)
                self.kept.append((start, item.start, len(item.text)))
                between, low = [], start + len(item.text)
            else:
                between.append(item)
        self._open(between, low, high)

    def _starts(self, items: Sequence[_Item], low: int, high: int) -> list[int | None] | None:
        """Where each text must be, or None for one that could be in two places."""
        texts = {n: item.text for n, item in enumerate(items) if isinstance(item, _Text)}
        earliest, position = {}, low
        for n, text in texts.items():
            earliest[n] = self._compiled.find(text, position, high)
            if earliest[n] < 0:
                return None
            position = earliest[n] + len(text)
        starts: list[int | None] = [None] * len(items)
        for n, text in reversed(texts.items()):
            high = self._compiled.rfind(text, low, high)
            opens = n == 0 and not self._compiled[low : earliest[n]].strip()
            starts[n] = earliest[n] if opens or earliest[n] == high else None
        return starts

    def _open(self, items: Sequence[_Item], low: int, high: int) -> None:
        """Put the branch that dbt took in the place of each `if`, and align again."""
        opened: list[_Item] = []
        for n, item in enumerate(items):
            if not (isinstance(item, _Block) and item.is_if):
                opened.append(item)
                continue
            fits = [self._fit(opened, branch, low, high) for branch in item.branches]
            taken = item.branches[fits.index(max(fits))] if any(fits) else None
            self._undo_increment(item, taken, (low, high), n == 0, n == len(items) - 1)
            opened += taken.items if taken else [_Block([])]
        if any(isinstance(item, _Block) and item.is_if for item in items):
            self._align(opened, low, high)

    def _fit(self, before: Sequence[_Item], branch: _Branch, low: int, high: int) -> int:
        """How much of a branch's text stands in the gap. A branch that was taken has it all."""
        if self._starts([*before, *branch.items], low, high) is None:
            return 0
        return _length(branch) + sum(
            max(self._fit(before, inner, low, high) for inner in item.branches)
            for item in branch.items
            if isinstance(item, _Block) and item.is_if
        )

    def _undo_increment(
        self, block: _Block, taken: _Branch | None, gap: tuple[int, int], first: bool, last: bool
    ) -> None:
        test = _INCREMENTAL.match(block.branches[0].tag)
        if not test or self.full_refresh is None:
            return
        branches = [*block.branches, _Branch("else")][:2]
        increment, whole = reversed(branches) if test[1] else branches
        if not increment.items or taken is whole or (not taken and _length(increment)):
            return  # the table did not exist yet, or dbt was given --full-refresh
        starts = self._starts(increment.items, *gap) or [None]
        start, end, final = starts[0], starts[-1], increment.items[-1]
        end = end + len(final.text) if end is not None and isinstance(final, _Text) else None
        start, end = gap[0] if first else start, gap[1] if last else end
        texts = [item.text for item in whole.items if isinstance(item, _Text)]
        is_written_out = branches[1].tag == "else" and len(texts) == len(whole.items)
        if start is None or end is None or not is_written_out:
            self.full_refresh = None
        elif any(other.start < end and start < other.end for other in self.full_refresh):
            self.full_refresh = None  # one such block inside another
        else:
            lines = "\n" if "\n" in self._compiled[start:end] else " "  # a comment may come before
            self.full_refresh.append(Edit(start, end, lines + "".join(texts) + lines * bool(texts)))


def _length(branch: _Branch) -> int:
    return sum(len(item.text) for item in branch.items if isinstance(item, _Text))


def _parse(source: str) -> list[_Item]:
    """Blank text is left out, since it could stand anywhere."""
    stack = [_Block([_Branch("")])]
    for kind, start, text in _pieces(source):
        items = stack[-1].branches[-1].items
        if kind == "data":
            items += [_Text(start, text)] if text.strip() else []
        elif kind == "variable":
            items += [] if text.startswith("config") else [_Block([])]
        elif _WITH_A_BODY.match(text):
            items.append(block := _Block([_Branch(text)]))
            stack.append(block)
        elif re.match(r"el(se|if)\b", text):
            stack[-1].branches.append(_Branch(text))
        elif text.startswith("end"):
            stack.pop()
    return stack[0].branches[0].items


def _pieces(source: str) -> Iterator[tuple[str, int, str]]:
    """Each `data`, `variable` and `block`, with its start and its text."""
    position, inside = 0, ""
    for _, token, text in _LEXER.lex(source):
        start = source.index(text, position)  # the lexer skips the blanks that `{%-` strips
        position = start + len(text)
        if token == "data":
            yield token, start, text
        elif token in ("variable_end", "block_end"):
            yield token.removesuffix("_end"), start, " ".join(inside.split())
        else:
            inside = "" if token.endswith("_begin") else inside + text
