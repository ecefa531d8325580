"""Working something out once for an object."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

Owner = TypeVar("Owner")
T = TypeVar("T")


def remembered(work: Callable[[Owner], T]) -> Callable[[Owner], T]:
    """Keep the result on the argument, so that it is freed with it.

    A global cache would keep old statements alive in a server. And unlike Python 3.11's
    `cached_property` this takes no lock, which a check must not hold while it waits for a probe.
    """
    name = f"{work.__module__}.{work.__qualname__}"

    @wraps(work)
    def recall(owner: Owner) -> T:
        known: dict[str, T] = vars(owner)
        if name not in known:
            known[name] = work(owner)
        return known[name]

    return recall
