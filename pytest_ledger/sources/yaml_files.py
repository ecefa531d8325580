"""Reading specs and manifests, and changing one value of a manifest.

Values are built from libyaml's events. PyYAML's own loader would let a repeated key win silently,
read the state code 06 as 6 and the country NO as false, and not bound what aliases expand to.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources import limits

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30}|[1-9][0-9]{0,2}(_[0-9]{3}){1,10})")
_FLOAT = re.compile(r"[-+]?([0-9]{1,30}\.[0-9]*|\.[0-9]+)([eE][-+][0-9]{1,2})?")
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}


def read_yaml_text(path: Path) -> str:
    if path.stat().st_size > limits.YAML_BYTES:
        raise LedgerError(limits.too_large(str(path), limits.YAML_BYTES))
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LedgerError(f"{path}, line {line}: not UTF-8; save the file as UTF-8") from None


def parse_yaml(text: str, path: Path) -> dict[str, Any]:
    """Parse one mapping. Every key is text."""
    try:
        document = _Builder(yaml.parse(text, _Loader)).document()
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        line = "".join(text.splitlines()[number : number + 1])
        hint = "; YAML needs plain spaces" if re.search("[\t\xa0]", line) else ""
        raise LedgerError(f"{path}, line {number + 1}: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise LedgerError(f"{path}: {str(error).splitlines()[0]}") from None
    if not isinstance(document, dict):
        raise LedgerError(f"{path} must hold a YAML mapping of keys to values")
    return document


def with_value(text: str, path: Path, keys: Sequence[str], value: Any) -> str:
    """Return `text` with `value` at `keys`, keeping its comments wherever its layout allows."""
    wanted = _updated(parse_yaml(text, path), keys, value)
    try:
        edited = _splice(text, keys, value)
        if parse_yaml(edited, path) == wanted:
            return edited
    except (LedgerError, yaml.YAMLError):
        pass  # flow style or anchors: the lines cannot be edited one by one
    return dump_yaml(wanted)


def dump_yaml(data: dict[str, Any]) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**16)


class _Dumper(yaml.SafeDumper):
    def represent_year_keys(self, data: dict[str, Any]) -> yaml.Node:
        return self.represent_dict(
            {int(key) if re.fullmatch("[1-9][0-9]{3}", key) else key: data[key] for key in data}
        )

    def represent_text(self, data: str) -> yaml.Node:
        style = None if data.isprintable() and _plain(data) is data else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(dict, _Dumper.represent_year_keys)
_Dumper.add_representer(str, _Dumper.represent_text)


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0

    def document(self) -> Any:
        next(self.events)
        if isinstance(next(self.events), yaml.StreamEndEvent):
            return None
        document = self.value(next(self.events), 0)
        next(self.events)
        if not isinstance(event := next(self.events), yaml.StreamEndEvent):
            raise _refusal(event, "a second YAML document starts here; keep one")
        return document

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event)
        before = self.size
        self.size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = _plain(event.value) if event.implicit[0] else event.value
        elif depth >= limits.YAML_DEPTH:
            raise _refusal(event, f"nested deeper than the limit of {limits.YAML_DEPTH} levels")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, depth + 1) for item in self.children()]
        else:
            value = self.mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before
        return value

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise _refusal(event, f"*{event.anchor} names no anchor above it")
        value, size = self.anchors[event.anchor]
        self.size += size
        if self.size > limits.YAML_VALUES:
            raise _refusal(event, f"aliases expand past the limit of {limits.YAML_VALUES:,} values")
        return value

    def mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key in self.children():
            if not isinstance(key, yaml.ScalarEvent):
                raise _refusal(key, "a key must be plain text; put quotes around a {year}")
            value = self.value(next(self.events), depth)
            if key.value == "<<":
                for parent in value if isinstance(value, list) else [value]:
                    if not isinstance(parent, dict):
                        raise _refusal(key, "<< merges only mappings")
                    merged = parent | merged
            elif key.value in own:
                raise _refusal(key, f"the key {key.value!r} is given twice")
            else:
                own[key.value] = value
        return merged | own

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event


def _plain(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return _WORDS.get(text, text)


def _refusal(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _updated(data: Any, keys: Sequence[str], value: Any) -> Any:
    if not keys:
        return value
    data = data or {}
    return data | {keys[0]: _updated(data.get(keys[0]), keys[1:], value)}


def _splice(text: str, keys: Sequence[str], value: Any) -> str:
    mapping: Any = yaml.compose(text, _Loader)
    while True:
        pair = next((pair for pair in mapping.value if pair[0].value == keys[0]), None)
        if not (pair and keys[1:] and isinstance(pair[1], yaml.MappingNode) and pair[1].value):
            break
        mapping, keys = pair[1], keys[1:]
    end = _line_after(pair[1] if pair else mapping)
    start = pair[0].start_mark.line if pair else end
    block = textwrap.indent(dump_yaml(_updated({}, keys, value)), " " * mapping.start_mark.column)
    lines = text.splitlines()
    lines[start:end] = block.splitlines()
    newline = "\r\n" if "\r\n" in text else "\n"
    return newline.join(lines) + newline


def _line_after(node: Any) -> int:
    """The first line past a node's text. A block's own end lies past the comments below it."""
    while isinstance(node, yaml.CollectionNode) and node.value and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.line + bool(node.end_mark.column))
