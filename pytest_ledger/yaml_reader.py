"""YAML read as its author meant it.

PyYAML's own loader would let a repeated key win silently, read the state code 06 as 6 and the
country NO as false, and not bound what aliases expand to. So values are built from its events.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from pytest_ledger.errors import LedgerError
from pytest_ledger.text import did_you_mean, excerpt

NULLS = frozenset({"", "~", "null", "Null", "NULL"})
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
if not isinstance(LOADER("").get_event(), yaml.StreamStartEvent):
    # PyYAML was imported again, as pytester does, and its C half still has the first classes.
    LOADER = yaml.SafeLoader


def read_document(
    text: str, path: Path, unquoted: Callable[[str], Any], max_depth: int, max_aliased: int
) -> Any:
    """The one document in `text`. Keys are text, and `unquoted` reads each value without quotes."""
    try:
        return _Builder(path, LOADER(text).get_event, unquoted, max_depth, max_aliased).document()
    except yaml.MarkedYAMLError as error:
        raise LedgerError(_syntax_error(path, text, error)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise LedgerError(f"{path}:{line}: YAML cannot hold the control character here") from None


def _syntax_error(path: Path, text: str, error: yaml.MarkedYAMLError) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    message = f"{path}:{line + 1}: this is not YAML: {error.problem}"
    if error.context_mark and error.context_mark.line != line:
        message += f" {error.context} that starts on line {error.context_mark.line + 1}"
    near = text.split("\n")[max(line - 1, 0) : line + 1]
    if any(row.lstrip(" ").startswith("\t") for row in near):
        return f"{message}; indent with spaces, not tabs"
    if any("\xa0" in row for row in near):
        return f"{message}; replace the no-break spaces here with ordinary ones"
    return f"{message}; check the indentation, and quote text that holds a colon or a quote"


@dataclass
class _Builder:
    path: Path
    _next: Callable[[], Any]
    unquoted: Callable[[str], Any]
    max_depth: int
    max_aliased: int  # values that aliases may stand for, a long text counting as several
    _anchors: dict[str, tuple[Any, int]] = field(default_factory=dict)
    _size: int = 0
    _aliased: int = 0

    def document(self) -> Any:
        found = None
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, 0)) is not None:
                if found is not None:
                    raise self._error(event, "a second YAML document starts here; remove the ---")
                found = value
        return found

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event)
        before = self._size
        self._size += 1
        value: Any
        if kind is yaml.ScalarEvent:
            value = event.value
            self._size += len(value) // 16
            if event.implicit[0]:
                value = None if value in NULLS else self.unquoted(value)
        elif depth >= self.max_depth:
            raise self._error(event, f"this nests deeper than the limit of {self.max_depth} levels")
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self._next()) is not yaml.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            if type(event) is not yaml.ScalarEvent:
                raise self._error(event, "a key must be text; quote text that starts with { or [")
            key, value = event.value, self._value(self._next(), depth)
            if key == "<<" and event.implicit[0]:
                for parent in value if isinstance(value, list) else [value]:
                    if not isinstance(parent, dict):
                        raise self._error(event, "<< can only merge mappings")
                    inherited.update({k: v for k, v in parent.items() if k not in inherited})
            elif key in mapping:
                raise self._error(event, f"{excerpt(key)} is given twice")
            else:
                mapping[key] = value
        return inherited | mapping if inherited else mapping

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            hint = did_you_mean(event.anchor, self._anchors)
            raise self._error(event, f"no anchor &{event.anchor} is complete before here{hint}")
        value, size = self._anchors[event.anchor]
        self._size += size
        self._aliased += size
        if self._aliased > self.max_aliased:
            raise self._error(
                event, f"aliases repeat more than the limit of {self.max_aliased:,} values"
            )
        return value

    def _error(self, event: Any, problem: str) -> LedgerError:
        return LedgerError(f"{self.path}:{event.start_mark.line + 1}: {problem}")
