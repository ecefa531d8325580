"""Where each entry of a YAML text stands. PyYAML's own nodes forget where an alias was."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from pytest_ledger.yaml_reader import LOADER


@dataclass(slots=True)
class Node:
    event: Any  # the one that starts it
    end: int  # the offset after its last character; a block ends with its last entry
    items: list["Node"] = field(default_factory=list)  # of a mapping: its values
    keys: dict[str, "Node"] = field(default_factory=dict)
    values: dict[str, "Node"] = field(default_factory=dict)

    @property
    def start(self) -> int:
        return int(self.event.start_mark.index)

    @property
    def column(self) -> int:
        return int(self.event.start_mark.column)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, yaml.MappingStartEvent)

    @property
    def is_list(self) -> bool:
        return isinstance(self.event, yaml.SequenceStartEvent)

    @property
    def is_alias(self) -> bool:
        return isinstance(self.event, yaml.AliasEvent)

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    @property
    def is_block(self) -> bool:
        return (self.is_mapping or self.is_list) and not self.is_flow

    @property
    def style(self) -> str:
        """A scalar's quote, `|` or `>`."""
        return getattr(self.event, "style", None) or ""


class Layout:
    """Of a text that is known to load as a model."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.anchors: dict[str, Node] = {}
        self.aliased: set[str] = set()
        events = iter(yaml.parse(text, LOADER))
        first = next(event for event in events if isinstance(event, yaml.MappingStartEvent))
        self.root = self._node(first, events)

    def _node(self, event: Any, events: Iterator[Any]) -> Node:
        node = Node(event, event.end_mark.index)
        if node.is_alias:
            self.aliased.add(event.anchor)
        elif event.anchor:
            self.anchors[event.anchor] = node
        if node.is_mapping or node.is_list:
            while not isinstance(inner := next(events), yaml.CollectionEndEvent):
                item = self._node(inner, events)
                if node.is_mapping:
                    node.keys[inner.value] = item
                    item = node.values[inner.value] = self._node(next(events), events)
                node.items.append(item)
            closing: Any = inner
            node.end = closing.end_mark.index if node.is_flow else node.items[-1].end
        elif node.style in ("|", ">"):
            # Its mark takes in the blank lines after it, which only `|+` makes part of the text.
            body = self.text[node.start : node.end]
            kept = event.value.endswith("\n\n")
            body = body.removesuffix("\n").removesuffix("\r") if kept else body.rstrip()
            node.end = node.start + len(body)
        return node

    def lender(self, node: Node, key: str) -> str | None:
        """The anchor from which a mapping has `key`, by an alias or a `<<`."""
        if node.is_alias:
            target = self.anchors[node.event.anchor]
            return node.event.anchor if key in target.keys or self.lender(target, key) else None
        merged = node.values.get("<<")
        parents = [] if merged is None else merged.items if merged.is_list else [merged]
        return next(filter(None, (self.lender(parent, key) for parent in parents)), None)
