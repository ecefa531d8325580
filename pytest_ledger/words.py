"""Which words differ between two texts."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher
from itertools import accumulate, takewhile

from pytest_ledger.text import Span

_MANY_WORDS = 1_000


def words(text: str, whole: Collection[str] = ()) -> list[str]:
    """Words, runs of spaces and single marks. Each of `whole`, such as `shop.orders`, is one."""
    names = (rf"(?<![\w.]){re.escape(each)}(?!\w)" for each in sorted(whole, key=len, reverse=True))
    return re.findall("|".join([*names, r"\w+|[^\S\n]+|."]), text, re.DOTALL)


def changes(before: str, after: str, whole: Collection[str] = ()) -> list[tuple[Span, Span]]:
    """Each stretch of whole words that differs, in the one text and in the other."""
    old, new = (words(text, whole) for text in (before, after))
    left, right = ([0, *accumulate(map(len, own))] for own in (old, new))
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    # Comparing takes time that grows as the square, unless the commonest words are passed over.
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _MANY_WORDS)
    found: list[tuple[Span, Span]] = []
    for tag, *places in matcher.get_opcodes():
        start, end, new_start, new_end = (head + each for each in places)
        if tag == "equal":
            continue
        gone, come = (left[start], left[end]), (right[new_start], right[new_end])
        if found and before[found[-1][0][1] : gone[0]] == " ":  # a space alone is no likeness
            (earlier, _), (new_earlier, _) = found.pop()
            gone, come = (earlier, gone[1]), (new_earlier, come[1])
        found.append((gone, come))
    return found


def _alike(old: list[str], new: list[str]) -> int:
    """How many words the two start with in common."""
    return sum(1 for _ in takewhile(bool, map(str.__eq__, old, new)))
