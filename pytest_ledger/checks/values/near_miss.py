"""The value that a mistyped one was meant to be. Another real word is never one."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from pytest_ledger.semantic.personal import squashed

# Each is the way that one column writes true and false.
_FLAGS = (("1", "0"), ("t", "f"), ("true", "false"), ("y", "n"), ("yes", "no"))
_SOUND_ALIKE = ("aeiouy", "csz", "ck")
_ENDINGS = ("ed", "es", "ful", "al", "ly")
_LONG_WORD = 8  # so long that two real words seldom differ by one letter


def twins(value: str, held: Iterable[str]) -> list[str]:
    """The same but for case and spacing. Those that differ only in case come alone."""
    found = [each for each in held if each != value and squashed(each) == squashed(value)]
    return [each for each in found if each.lower() == value.lower()] or found


def misspelling(value: str, held: Iterable[str]) -> str | None:
    """A value so close that the one written can only be a slip for it.

    `unpaid` is no slip for `paid`, nor `tier 4` for `tier 3`, nor `Iraq` for `Iran`.
    """
    held = sorted(held)
    return next(iter(twins(value, held) or typos(value, held)), None)


def typos(value: str, held: Iterable[str]) -> list[str]:
    words = _words(value)
    return [each for each in held if each != value and _is_slip(words, _words(each))]


def other_width(value: str, held: Collection[str]) -> list[str]:
    """For a code of another length than all of the column's, as 'USA' among 'US', 'CA' and 'FR'."""
    widths = set(map(len, held))
    if len(held) < 3 or len(widths) > 1 or {len(value), *widths} != {2, 3} or not value.isupper():
        return []
    return [each for each in held if each[:2] == value[:2]]


def other_flag(value: str, held: Collection[str]) -> list[str] | None:
    """For a flag that the column writes another way, as 1 for 'T': that way, if a row has it."""
    stored = {each.lower() for each in held}
    theirs = next((pair for pair in _FLAGS if stored and stored <= set(pair)), None)
    ours = next((pair for pair in _FLAGS if value.lower() in pair), None)
    if theirs is None or ours is None or theirs == ours:
        return None
    return [each for each in held if each.lower() == theirs[ours.index(value.lower())]]


def inflections(value: str, held: Iterable[str]) -> list[str]:
    """The same word with another ending, as 'success' is for 'successful'."""

    def is_inflected(short: str, long: str) -> bool:
        return len(short) >= 5 and long.startswith(short) and long[len(short) :] in _ENDINGS

    return [each for each in held if is_inflected(*sorted((value.lower(), each.lower()), key=len))]


def other_forms(value: str, held: Collection[str]) -> list[str]:
    """For a value that is known to be wrong: its words in another order, or its initials."""
    words = _words(value)
    if all(len(each) == 1 for each in held):
        return [each for each in held if value.isalpha() and each.lower() == value[0].lower()]
    return [
        each
        for each in held
        if sorted(_words(each)) == sorted(words)
        or _are_initials(value, each)
        or (len(words) > 1 and _are_initials(each, value))
    ]


def respelt_pattern(pattern: str, stored: str) -> str | None:
    """The LIKE pattern with its letters in the case that a value it should match has."""
    pieces = re.split("([%_]+)", pattern)
    wild = {"%": ".*?", "_": "."}
    source = "".join(
        f"({''.join(map(wild.__getitem__, piece))})" if n % 2 else f"({re.escape(piece)})"
        for n, piece in enumerate(pieces)
    )
    found = re.fullmatch(source, stored, re.IGNORECASE | re.DOTALL)
    return found and "".join(p if n % 2 else found[n + 1] for n, p in enumerate(pieces))


def _are_initials(short: str, long: str) -> bool:
    return short.isupper() and short.lower() == "".join(word[0] for word in _words(long))


def _words(value: str) -> list[str]:
    """In lower case and without accents. A sign that is not between words is a word."""
    plain = unicodedata.normalize("NFKD", value.casefold().replace("&", " and "))
    plain = re.sub(r"[\u0300-\u036f']|(?<=[a-z])\.", "", plain)
    return re.findall(r"[^\W_]+|\S", re.sub(r"(?<=[^\W_])[-_/,]+(?=\s*[^\W_])", " ", plain))


def _is_slip(ours: list[str], theirs: list[str]) -> bool:
    if len(ours) != len(theirs):
        return False
    differing = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
    return not differing or (len(differing) == 1 and _is_typo(*differing[0]))


def _is_typo(one: str, other: str) -> bool:
    """One letter swapped, dropped or changed. The shorter the word, the fewer ways count."""
    short, long = sorted((one, other), key=len)
    at = next((n for n, letter in enumerate(short) if letter != long[n]), len(short))
    if not (short + long).isalpha() or not at or len(short) < 3:
        return False
    if len(short) < len(long):
        letter, is_last = long[at], at == len(short)
        habitual = letter == long[at - 1] or letter in ("s" if is_last else "aeiou")
        return short[at:] == long[at + 1 :] and (habitual or len(short) >= 5)
    if short[at + 1 :] == long[at + 1 :]:
        alike = any(short[at] in sounds and long[at] in sounds for sounds in _SOUND_ALIKE)
        return len(short) >= (6 if alike else _LONG_WORD)
    return short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
