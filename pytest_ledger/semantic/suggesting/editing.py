"""Adding to a YAML text in the style of what stands around each addition."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pytest_ledger.semantic.model import Unquoted
from pytest_ledger.semantic.suggesting.layout import Layout, Node
from pytest_ledger.semantic.suggesting.suggestion import Addition
from pytest_ledger.semantic.writing import Place, entry_lines, inline
from pytest_ledger.text import LINE_END, Edit
from pytest_ledger.yaml_reader import NULLS

_REST_OF_LINE = re.compile(r"[^\r\n]*")
_COMMA = re.compile(r"[ \t]*,")
_DASH = re.compile(r" *- +(?=[^\s#])")
_UNCHOMPED = re.compile(r"[^|>]*[|>]\d?(?=\s)")


class SharedEntry(Exception):
    """The addition would reach other entries through an anchor, or cut one loose from it."""


class Editor:
    def __init__(self, text: str) -> None:
        self._text = text.removeprefix("\ufeff")  # which YAML's offsets do not count
        self._shift = len(text) - len(self._text)
        self._layout = Layout(self._text)
        self.has_aliases = bool(self._layout.aliased)
        self._newline = found[0] if (found := LINE_END.search(text)) else "\n"
        root = self._layout.root
        self._is_json = root.is_flow and root.keys["tables"].style == '"'
        blocks = [node for node in root.items if node.is_block]
        steps = (len(self._indent(node)) - root.column for node in blocks if node.is_mapping)
        self._step = " " * next(steps, 2)
        dashes = (self._dash(node) for node in blocks if node.is_list)
        self._section_dash = next(dashes, f"{' ' * root.column}{self._step}- ")

    def edits(self, addition: Addition) -> list[Edit]:
        """In the order of the text."""
        edits = list(self._add_entries(self._layout.root, (), addition))
        if any(edit.start == len(self._text) for edit in edits):
            edits += self._keep_last_text()
        return [
            Edit(start + self._shift, end + self._shift, text.replace("\n", self._newline))
            for start, end, text in sorted(edits, key=lambda edit: edit.start)
        ]

    def _add(self, parent: Node, place: Place, addition: Any) -> Iterator[Edit]:
        key, node = parent.keys[place[-1]], parent.values[place[-1]]
        if node.is_alias:
            yield self._merge_into_alias(node, addition)
        elif node.event.anchor in self._layout.aliased:
            raise SharedEntry(node.event.anchor)
        elif node.is_mapping and node.items:
            yield from self._add_entries(node, place, addition)
        elif node.is_list and node.items and isinstance(addition, dict):
            yield from self._add_to_names(key, node, addition)
        elif node.is_list and node.items:
            yield from self._add_items(node, place, addition)
        elif node.is_flow or (not node.style and node.event.value in NULLS):
            yield from self._fill(parent, place, addition)
        else:  # one value, standing for a list of one
            value = node.event.value if node.style else Unquoted(node.event.value).meaning()
            items = (self._inline(item, node.style) for item in [value, *addition])
            yield Edit(node.start, node.end, f"[{', '.join(items)}]")

    def _merge_into_alias(self, node: Node, addition: Any) -> Edit:
        if isinstance(addition, list) or any(self._layout.lender(node, key) for key in addition):
            raise SharedEntry(node.event.anchor)
        entries = ", ".join(self._flow_entries(addition))
        return Edit(node.start, node.end, f"{{<<: *{node.event.anchor}, {entries}}}")

    def _add_entries(self, node: Node, place: Place, addition: Addition) -> Iterator[Edit]:
        new = {}
        for key, value in addition.items():
            if key in node.keys:
                yield from self._add(node, (*place, key), value)
            elif anchor := self._layout.lender(node, key):
                raise SharedEntry(anchor)
            else:
                new[key] = value
        if not new:
            return
        last_key = next(reversed(node.keys.values()))
        if node.is_flow:
            yield from self._append_flow(node, last_key, self._flow_entries(new))
            return
        indent = self._indent(node)
        inline = bool(place) and _mostly(item.is_flow for item in node.items)
        entries = [self._entry((*place, key), value, indent, inline) for key, value in new.items()]
        yield from self._append_block(node, last_key, entries)

    def _add_items(self, node: Node, place: Place, items: list[Any]) -> Iterator[Edit]:
        last = node.items[-1]
        quote = last.style if all(item.style == last.style for item in node.items) else ""
        if node.is_flow:
            yield from self._append_flow(node, last, [self._inline(item, quote) for item in items])
            return
        dash, in_blocks = self._dash(node), _mostly(item.is_block for item in node.items)
        entries = [
            self._item(place, item, dash)
            if in_blocks or (isinstance(item, dict) and "\n" in item.get("sql", ""))
            else [dash + self._inline(item, quote)]
            for item in items
        ]
        yield from self._append_block(node, last, entries)

    def _add_to_names(self, key: Node, node: Node, columns: Addition) -> Iterator[Edit]:
        """`columns: [a, b]` takes another name as it is, and becomes a mapping to take more."""
        if not any(columns.values()):
            yield from self._add_items(node, (), list(columns))
            return
        new = dict(columns)
        indent = " " * key.column + self._step
        if node.is_flow:
            yield Edit(node.event.end_mark.index - 1, node.event.end_mark.index, "{")
        for item in node.items:
            name = (self._layout.anchors[item.event.anchor] if item.is_alias else item).event.value
            if node.is_block:
                yield Edit(item.start - item.column, item.start, indent)
            yield Edit(item.end, item.end, f": {self._inline(new.pop(name, {}))}")
        entries, last = self._flow_entries(new), node.items[-1]
        if node.is_flow:
            yield from self._append_flow(node, last, entries)
            yield Edit(node.end - 1, node.end, "}")
        else:
            yield from self._append_block(node, last, [[indent + entry] for entry in entries])

    def _fill(self, parent: Node, place: Place, addition: Any) -> Iterator[Edit]:
        """In the place of nothing, `~`, `[]` or `{}`."""
        key, node = parent.keys[place[-1]], parent.values[place[-1]]
        before = self._text[key.end : node.start]
        if parent.is_block and len(place) == 1 and "#" not in before + self._source(node):
            yield Edit(key.end, node.end, ":")
            _, *lines = self._entry(place, addition, " " * key.column, inline=False)
            end = self._entry_end(node.end, key.column)
            yield Edit(end, end, "".join(f"\n{line}" for line in lines))
        elif node.is_flow and node.is_list == isinstance(addition, list):
            opened = node.event.end_mark.index
            yield Edit(opened, opened, self._inline(addition)[1:-1])
        elif ":" not in before:  # `{id, status}`
            yield Edit(key.end, key.end, f": {self._inline(addition)}")
        else:
            space = " " if before.endswith(":") else ""
            yield Edit(node.start, node.end, space + self._inline(addition))

    def _append_flow(self, node: Node, last: Node, entries: Sequence[str]) -> Iterator[Edit]:
        """`last` starts the last entry. When that starts its line, so does each new entry."""
        if not entries:
            return
        final = node.items[-1]
        end = len(self._text[last.start : final.end].rstrip()) + last.start
        indent = self._text[last.start - last.column : last.start]
        comma = ",\n" + indent if not indent.strip() else ", "
        if self._text[end - 1] == ":":  # `{a: }` has no value for a comma to follow
            end = final.end
        line_end = self._line_end(end)
        if indent.strip() or node.end <= line_end or "#" not in self._text[end:line_end]:
            yield Edit(end, end, "".join(comma + entry for entry in entries))
        else:  # the comment stays beside its own entry
            trailing = _COMMA.match(self._text, end)
            yield Edit(end, end, "" if trailing else ",")
            yield Edit(line_end, line_end, comma[1:] + comma.join(entries) + "," * bool(trailing))

    def _append_block(self, node: Node, last: Node, entries: list[list[str]]) -> Iterator[Edit]:
        if not entries:
            return
        end = self._entry_end(node.end, len(self._indent(node)))
        above = self._text[max(last.start - last.column - 4, 0) : last.start - last.column]
        spaced = above.endswith(self._newline * 2) or list(node.keys) == ["tables"]
        gap = "\n\n" if spaced else "\n"
        yield Edit(end, end, "".join(gap + "\n".join(lines) for lines in entries))

    def _keep_last_text(self) -> Iterator[Edit]:
        """A `|` text that ends the file has no final newline, and must not gain one."""
        node = self._layout.root
        while node.is_block:
            node = node.items[-1]
        unended = node.style in ("|", ">") and not node.event.value.endswith("\n")
        if unended and (header := _UNCHOMPED.match(self._text, node.start)):
            yield Edit(header.end(), header.end(), "-")

    def _entry(self, place: Place, value: Any, indent: str, inline: bool) -> list[str]:
        head = f"{indent}{self._inline(place[-1])}:"
        if isinstance(value, str):
            return list(entry_lines(place, value, indent, {}))
        if len(place) == 1 and isinstance(value, list):
            dash, flow = self._section_dash, place == ("relationships",)
            items = (
                [dash + self._inline(v)] if flow else self._item(place, v, dash) for v in value
            )
            return [head, *(line for lines in items for line in lines)]
        if inline or not value or not isinstance(value, dict):
            return [f"{head} {self._inline(value)}"]
        inner = (self._entry((*place, k), v, indent + self._step, False) for k, v in value.items())
        return [head, *(line for lines in inner for line in lines)]

    def _item(self, place: Place, item: Addition, dash: str) -> list[str]:
        indent = " " * len(dash)
        first, *rest = (
            line for k, v in item.items() for line in self._entry((*place, k), v, indent, False)
        )
        return [dash + first.lstrip(), *rest]

    def _flow_entries(self, entries: Addition) -> list[str]:
        return [f"{self._inline(key)}: {self._inline(value)}" for key, value in entries.items()]

    def _inline(self, value: Any, quote: str = "") -> str:
        if isinstance(value, dict):
            return f"{{{', '.join(self._flow_entries(value))}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(self._inline, value))}]"
        written = inline(value)
        if not isinstance(value, str):
            return written
        if quote == "'" and value.isprintable():
            return "'{}'".format(value.replace("'", "''"))
        if (quote == '"' or self._is_json) and written == value:
            return json.dumps(value, ensure_ascii=False)
        return written

    def _indent(self, block: Node) -> str:
        if block.is_mapping:
            return " " * next(iter(block.keys.values())).column
        return self._dash(block).partition("-")[0]

    def _dash(self, block: Node) -> str:
        """What starts an item of a block list, up to the item itself."""
        mark = block.event.end_mark
        start = mark.index - mark.column
        if found := _DASH.match(self._text, start):
            return found[0]
        return self._text[start : self._text.index("-", start)] + "- "

    def _source(self, node: Node) -> str:
        return self._text[node.start : node.end]

    def _entry_end(self, offset: int, column: int) -> int:
        """Past the comments that are indented under the entry that ends at `offset`."""
        deeper = rf"(?:\s*?[\r\n] {{{column + 1},}}(?:#[^\r\n]*|(?=[\r\n]|$)))*"
        found = re.compile(deeper).match(self._text, self._line_end(offset))
        return found.end() if found else offset

    def _line_end(self, offset: int) -> int:
        found = _REST_OF_LINE.match(self._text, offset)
        return found.end() if found else offset


def _mostly(answers: Iterable[bool]) -> bool:
    return sum(1 if answer else -1 for answer in answers) > 0
