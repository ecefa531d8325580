"""A JSON object with typed fields, and what is wrong with one that does not fit them."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any, NamedTuple, Self, get_args, get_origin, get_type_hints

from msgspec import Struct, ValidationError, convert, structs


class Record(Struct):
    """A JSON object. Unknown keys are ignored, and only `parse` checks types.

    A status is a plain string, so a value from a later writer opens one part and not the file.
    """

    @classmethod
    def parse(cls, content: Any) -> Self:
        """Raises msgspec's ValidationError, whose text may quote a value: say `describe`'s."""
        return convert(content, cls)

    def as_json(self) -> dict[str, Any]:
        """Its fields by their keys in a file. The values are not copied."""
        return dict(zip(self.__struct_encode_fields__, structs.astuple(self), strict=True))

    def only(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


class Misfit(NamedTuple):
    path: tuple[str | int, ...]
    missing_from: Any = None  # the object or array that lacks it, if that is the fault


def describe(content: Any, kind: type[Record]) -> str:
    """Why `content` is no `kind`, quoting none of its values: they may be an engine's text."""
    path, missing_from = next(misfits(content, kind))
    if not path:
        return "is JSON of another shape (not an object)"
    if missing_from and "error" in missing_from:
        return "holds an error from the program that wrote it"
    fault = "has a value it cannot take" if missing_from is None else "is missing"
    return f"is JSON of another shape ({'.'.join(map(str, path))} {fault})"


def misfits(value: Any, kind: Any, path: tuple[str | int, ...] = ()) -> Iterator[Misfit]:
    """The innermost places where `value` is not a `kind`, in the order of its fields."""
    try:
        convert(value, kind)
    except ValidationError:
        members = _members(value, kind)
    else:
        return
    if not members:
        yield Misfit(path)
    for key, inner, required in members:
        if key in (value if isinstance(value, dict) else range(len(value))):
            yield from misfits(value[key], inner, (*path, key))
        elif required:
            yield Misfit((*path, key), value)


def _members(value: Any, kind: Any) -> list[tuple[Any, Any, bool]]:
    """The key and type of each member, and whether it is required, if the outer shape fits."""
    origin, inner = get_origin(kind), get_args(kind)
    if type(None) in inner:
        return _members(value, inner[0])
    if hasattr(kind, "_fields"):  # a named tuple
        origin, inner = tuple, tuple(get_type_hints(kind).values())
    if isinstance(value, dict):
        if origin is dict:
            return [(key, inner[1], True) for key in value]
        if isinstance(kind, type) and issubclass(kind, Struct):
            return [(each.encode_name, each.type, each.required) for each in structs.fields(kind)]
        if is_dataclass(kind):
            return [(name, each, True) for name, each in get_type_hints(kind).items()]
    elif isinstance(value, list):
        if origin is list or inner[1:] == (...,):
            return [(index, inner[0], True) for index in range(len(value))]
        if origin is tuple and len(value) <= len(inner):
            return [(index, each, True) for index, each in enumerate(inner)]
    return []
