"""A model's YAML file.

Every scalar stays text, so `on`, `NO`, `01` and `2024-01-01` survive; the model's own types say
what is a flag or a number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from pytest_ledger.semantic.model import Unquoted
from pytest_ledger.text import MEGABYTE, read_text
from pytest_ledger.yaml_reader import LOADER, read_document

MAX_BYTES = 20 * MEGABYTE
MAX_ALIASED = 500_000
MAX_DEPTH = 32


@dataclass(frozen=True, slots=True)
class YamlFile:
    path: Path
    text: str
    data: Any

    def line_of(self, place: Sequence[str | int]) -> int:
        """The line of the entry at `place`, or of the nearest entry around it."""
        node = yaml.compose(self.text, LOADER)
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
    return YamlFile(path, text, read_document(text, path, Unquoted, MAX_DEPTH, MAX_ALIASED))
