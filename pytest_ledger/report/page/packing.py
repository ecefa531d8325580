"""JSON in which every distinct value is written once. `unpack` in page.js reverses it."""

from typing import Any

_LIST = 0  # the place of None, which is never a list of keys


def packed(content: Any) -> list[Any]:
    """A table of values that ends with `content`.

    An entry is text, an integer or null; or a list, as 0 and its items' places; or an object, as
    the place of its list of keys and its values' places. Entries refer only to earlier ones.
    """
    places: dict[Any, int] = {None: _LIST}

    def place(value: Any) -> int:
        if isinstance(value, dict):
            value = (place(list(value)), *map(place, value.values()))
        elif isinstance(value, list | tuple):
            value = (_LIST, *map(place, value))
        elif isinstance(value, bool):
            value = int(value)  # as a key, True is 1
        return places.setdefault(value, len(places))

    place(content)
    return list(places)
