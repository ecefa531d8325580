"""A model as YAML that is pleasant to review: one line for a column or a relationship."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pytest_ledger.semantic.model import Model
from pytest_ledger.text import SURROGATE

Place = tuple[str, ...]
WIDTH = 100

_PLAIN_IN_BRACES = re.compile(r"[^\W\d][\w .()'/+*<>=;-]*")
_PLAIN = re.compile(r"[^\W\d][\w .()'/+*<>=;,?!%\"|&-]*")
# Other tools read these as flags or null, though we would not.
_RESERVED = re.compile(r"(?i)y|n|yes|no|on|off|true|false|null")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def model_yaml(model: Model, comments: Mapping[Place, str] | None = None) -> str:
    """`comments` go at the ends of lines, by place: `("tables", "orders", "key")`."""
    sections = model.model_dump(by_alias=True, exclude_defaults=True)
    for relationship in sections.get("relationships", []):
        for end in "from", "to":
            if len(relationship[end]) == 1:
                (relationship[end],) = relationship[end]
    blocks = (entry_lines((name,), value, "", comments or {}) for name, value in sections.items())
    return "\n\n".join("\n".join(lines) for lines in blocks) + "\n"


def entry_lines(
    place: Place, value: Any, indent: str, comments: Mapping[Place, str]
) -> Iterator[str]:
    """The last key of `place` and its value, in block style."""
    head = f"{indent}{_scalar(place[-1], _PLAIN_IN_BRACES)}:"
    comment = _comment([place], comments)
    if isinstance(value, str):
        yield from _text(head, value, indent)
    elif not isinstance(value, dict | list) or _is_inline(place, head, value):
        inside = [(*place, key) for key in value] if isinstance(value, dict) else []
        yield f"{head} {inline(value)}{comment or _comment(inside, comments)}"
    elif isinstance(value, dict):
        yield head + comment
        for position, (key, inner) in enumerate(value.items()):
            if position and place == ("tables",):
                yield ""
            yield from entry_lines((*place, key), inner, f"{indent}  ", comments)
    else:
        yield head + comment
        for position, item in enumerate(value):
            first, *rest = _item(place, item, f"{indent}  ")
            yield from (first + _comment([(*place, str(position))], comments), *rest)


def _comment(places: list[Place], comments: Mapping[Place, str]) -> str:
    return next((f"  # {comments[place]}" for place in places if place in comments), "")


def _is_inline(place: Place, head: str, value: Any) -> bool:
    is_column = len(place) == 4 and place[2] == "columns"
    is_list = isinstance(value, list) and len(place) > 1 and place[-1] != "default_filters"
    if not value or (is_list and place[-1] == "values"):
        return True
    return (is_column or is_list) and len(head) + len(inline(value)) < WIDTH


def _item(place: Place, item: Any, indent: str) -> Iterator[str]:
    if isinstance(item, str):
        yield from _text(f"{indent}-", item, indent)
    elif isinstance(item, list) or (place == ("relationships",) and len(inline(item)) < WIDTH - 4):
        yield f"{indent}- {inline(item)}"
    else:
        first, *rest = (
            line for k, v in item.items() for line in entry_lines((*place, k), v, f"{indent}  ", {})
        )
        yield f"{indent}- {first.lstrip()}"
        yield from rest


def _text(head: str, text: str, indent: str) -> Iterator[str]:
    lines = text.split("\n")
    if len(lines) > 1 and text == text.strip() and all(line.isprintable() for line in lines):
        yield f"{head} |-"
        yield from (f"{indent}  {line}" if line else "" for line in lines)
    else:
        yield f"{head} {_scalar(text, _PLAIN)}"


def inline(value: Any) -> str:
    """`value` on one line, in flow style."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {inline(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    return _scalar(value, _PLAIN_IN_BRACES) if isinstance(value, str) else json.dumps(value)


def _scalar(text: str, plain: re.Pattern[str]) -> str:
    if plain.fullmatch(text) and not text.endswith(" ") and not _RESERVED.fullmatch(text):
        return text
    quoted = json.dumps(SURROGATE.sub("\ufffd", text), ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
