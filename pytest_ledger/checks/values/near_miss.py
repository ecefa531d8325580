"""The value that a mistyped one was probably meant to be."""

from collections.abc import Iterable
from difflib import get_close_matches


def fold(value: str) -> str:
    return value.strip().lower()


def same_but_for_case(value: str, held: Iterable[str]) -> str | None:
    return next((each for each in held if each != value and fold(each) == fold(value)), None)


def closest(value: str, held: Iterable[str]) -> str | None:
    """A value to suggest, once the one written is known to be wrong."""
    by_fold = {fold(each): each for each in held if each != value}
    matches = get_close_matches(fold(value), by_fold, n=1, cutoff=0.55)
    return by_fold[matches[0]] if matches else None


def misspelling(value: str, held: Iterable[str]) -> str | None:
    """A value so close that the one written can only be a slip for it.

    `unpaid` is no slip for `paid`, nor `tier 4` for `tier 3`, though they are as close.
    """
    folded = fold(value)
    by_fold = {fold(each): each for each in held if each != value}
    for candidate in get_close_matches(folded, by_fold, cutoff=0.75):
        prefixed = candidate != folded and (
            folded.endswith(candidate) or candidate.endswith(folded)
        )
        same_start = candidate[:2] == folded[:2] or sorted(candidate) == sorted(folded)
        if same_start and not prefixed and _digits(candidate) == _digits(folded):
            return by_fold[candidate]
    return None


def _digits(value: str) -> list[str]:
    return [character for character in value if character.isdigit()]
