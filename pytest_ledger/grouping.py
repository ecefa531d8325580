"""Putting things into lists."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def group_by(items: Iterable[T], key: Callable[[T], K]) -> defaultdict[K, list[T]]:
    """The groups and their items keep the order of `items`."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def listed(given: Any) -> list[Any]:
    """Where a file may give a list, one item or nothing."""
    return given if isinstance(given, list) else [given] if given else []
