"""YAML read as its author meant it.

Every scalar stays text, so `on`, `NO`, `01` and `2024-01-01` survive; the model's own types say
what is a flag or a number. The document is built from libyaml's events, which lets depth and the
reach of aliases be refused before they cost anything.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic.model import Unquoted
from pytest_ledger.semantic.text import MEGABYTE, did_you_mean, excerpt, read_text

MAX_BYTES = 20 * MEGABYTE
MAX_ALIASED = 500_000  # values that aliases may stand for, a long text counting as several
MAX_DEPTH = 32
NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True, slots=True)
class YamlFile:
    path: Path
    text: str
    data: Any

    def line_of(self, place: Sequence[str | int]) -> int:
        """The line of the entry at `place`, or of the nearest entry around it."""
        node = yaml.compose(self.text, _LOADER)
        line = 0
        for step in place:
            entries: dict[object, tuple[yaml.Node, yaml.Node]] = {}
            if isinstance(node, yaml.MappingNode):
                entries = {key.value: (key, value) for key, value in node.value}
            elif isinstance(node, yaml.SequenceNode):
                entries = {index: (item, item) for index, item in enumerate(node.value)}
            if step not in entries:
                break
            start, node = entries[step]
            line = start.start_mark.line
        return line + 1


def read_yaml(path: Path) -> YamlFile:
    text = read_text(path, MAX_BYTES)
    try:
        return YamlFile(path, text, _Builder(path, text).document())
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


class _Builder:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._next: Any = _LOADER(text).get_event
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._aliased = 0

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
                value = None if value in NULLS else Unquoted(value)
        elif depth >= MAX_DEPTH:
            raise self._error(event, f"this nests deeper than the limit of {MAX_DEPTH} levels")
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
        if self._aliased > MAX_ALIASED:
            raise self._error(
                event, f"aliases repeat more than the limit of {MAX_ALIASED:,} values"
            )
        return value

    def _error(self, event: Any, problem: str) -> LedgerError:
        return LedgerError(f"{self._path}:{event.start_mark.line + 1}: {problem}")
