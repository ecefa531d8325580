"""Reading specs and manifests, and changing one value of a manifest."""

import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources import limits
from pytest_ledger.text import read_text
from pytest_ledger.yaml_reader import LOADER, NULLS, read_document

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30}|[1-9][0-9]{0,2}(_[0-9]{3}){1,10})")
_FLOAT = re.compile(r"[-+]?([0-9]{1,30}\.[0-9]*|\.[0-9]+)([eE][-+][0-9]{1,2})?")
_WORDS = {
    **dict.fromkeys(NULLS),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}


def read_yaml_text(path: Path) -> str:
    return read_text(path, limits.YAML_BYTES, newline="")


def parse_yaml(text: str, path: Path) -> dict[str, Any]:
    """Parse one mapping. Every key is text."""
    document = read_document(text, path, _plain, limits.YAML_DEPTH, limits.YAML_VALUES)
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


def _plain(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return _WORDS.get(text, text)


def _updated(data: Any, keys: Sequence[str], value: Any) -> Any:
    if not keys:
        return value
    data = data or {}
    return data | {keys[0]: _updated(data.get(keys[0]), keys[1:], value)}


def _splice(text: str, keys: Sequence[str], value: Any) -> str:
    mapping: Any = yaml.compose(text, LOADER)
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
