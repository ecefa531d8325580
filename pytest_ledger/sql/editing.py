"""Edits to a statement's text that read as its author would have written them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from sqlglot import exp, parse_one

from pytest_ledger.sql.positions import STRIDE
from pytest_ledger.sql.relations import Block, BoundQuery, Source, UnreadableError
from pytest_ledger.text import Edit, edited

_RESERVED = ("order", "group", "user", "from", "to", "end", "table", "key", "index", "references")
_NAMES_AN_OUTPUT = exp.Column | exp.Literal
_OPERATORS = exp.Binary | exp.Unary | exp.Predicate
# From the loosest to the tightest.
_BINDING = (exp.Or, exp.And, exp.Not, exp.Predicate, exp.Add | exp.Sub, exp.Mul | exp.Div | exp.Mod)


@cache
def template(sql: str) -> exp.Expr:
    """Our own SQL, in DuckDB's dialect, with `_1`, `_2` and so on for the pieces to put in."""
    return parse_one(sql, dialect="duckdb")


def slots(tree: exp.Expr) -> list[tuple[exp.Column, int]]:
    found = (c for c in tree.find_all(exp.Column) if re.fullmatch(r"_\d+", c.name))
    return [(column, int(column.name[1:]) - 1) for column in found]


def needs_brackets(node: exp.Expr, place: exp.Expr) -> bool:
    """Whether the operator around `place` would take `node` apart if it stood there."""
    parent = place.parent
    if not isinstance(node, _OPERATORS) or isinstance(node, exp.Paren | exp.Dot | exp.Neg):
        return False
    if not isinstance(parent, _OPERATORS) or isinstance(parent, exp.Paren):
        return False
    inner, outer = (
        next((n for n, kind in enumerate(_BINDING) if isinstance(each, kind)), None)
        for each in (node, parent)
    )
    if inner is None or outer is None:
        return not isinstance(parent, exp.Connector | exp.Not | exp.Predicate)
    chains = isinstance(node, exp.Connector) or (place.arg_key == "this" and inner > 3)
    return inner < outer or (inner == outer and not chains)


class Editor:
    """Each method takes bound nodes, or the nodes that `written` gives."""

    def __init__(self, statement: BoundQuery) -> None:
        self.statement = statement

    def written(self, node: exp.Expr) -> exp.Expr:
        """The node as its author wrote it: with no qualifier added, and no alias written out."""
        twin = self.statement.positions_of(node).written(node)
        if twin is None:
            raise UnreadableError("its place in the text is not known")
        return twin

    def span(self, node: exp.Expr) -> tuple[int, int]:
        if isinstance(node, exp.Identifier) and node.meta_get("start") is not None:
            return node.meta["start"], node.meta["end"] + 1
        span = self.statement.positions_of(node).span(node)
        if span is None:
            raise UnreadableError("its place in the text is not known")
        return span

    def text(self, node: exp.Expr) -> str:
        start, end = self.span(node)
        return self.statement.positions_of(node).text[start % STRIDE : end % STRIDE]

    def name(self, name: str) -> str:
        """A bound name as an identifier, as the author spells it, or quoted only if it must be."""
        dialect = self.statement.catalog.dialect
        for each in self.statement.positions.tree.find_all(exp.Identifier):
            alike = each.name.lower() == name.lower() and each.meta_get("start") is not None
            if alike and dialect.normalize_identifier(each.copy()).name == name:
                return self.text(each)
        bare = dialect.normalize_identifier(exp.Identifier(this=name, quoted=False)).name == name
        plain = bare and name.isidentifier() and name.isascii() and name.lower() not in _RESERVED
        return dialect.generate(exp.Identifier(this=name, quoted=not plain))

    def alias(self, source: Source) -> str:
        """What the author calls a source."""
        node = self.written(source.node)
        alias = node.args.get("alias") or node.this.args.get("alias")
        name = alias.this if alias else node.this
        if not isinstance(name, exp.Identifier):
            raise UnreadableError("a source in it has no name")
        return self.text(name)

    def column(self, source: Source, inner_name: str) -> str:
        """One of a source's columns, qualified where its block has other sources."""
        name = self.name(source.column(inner_name).name)
        is_alone = isinstance(source.owner, Block) and len(source.owner.sources) == 1
        return name if is_alone else f"{self.alias(source)}.{name}"

    def keywords(self, sql: str) -> str:
        """SQL of ours in the author's case. Only upper-case words outside quotes change."""
        if self.statement.positions.tokens[0].text.islower():
            return re.sub(
                r"""('[^']*'|"[^"]*")|\b[A-Z][A-Z_\d]+\b""", lambda m: m[1] or m[0].lower(), sql
            )
        return sql

    def write(self, sql: str, *pieces: exp.Expr | str) -> str:
        """A `template` in the warehouse's dialect, around nodes as they are written, or text."""
        tree = exp.Paren(this=template(sql).copy())
        for slot, place in slots(tree):
            piece = pieces[place]
            if not isinstance(piece, str) and needs_brackets(self.written(piece), slot):
                slot.replace(exp.Paren(this=slot.copy()))
        texts = [piece if isinstance(piece, str) else self.text(piece) for piece in pieces]
        own = self.keywords(self.statement.catalog.dialect.generate(tree.this, copy=False))
        own = re.sub(r"(?i)\b(not) (_\d+|\(_\d+\)) (is|in|between|like)\b", _infix_not, own)
        return re.sub(r"\b_(\d+)\b", lambda slot: texts[int(slot[1]) - 1], own)

    def rewrite(self, node: exp.Expr, sql: str, *pieces: exp.Expr | str) -> Edit:
        """Put a `template` in the node's place, as in `rewrite(test, "_1 IS NULL", test.left)`."""
        text = self.write(sql, *pieces)
        bracketed = needs_brackets(template(sql), self.written(node))
        return self.replace(node, f"({text})" if bracketed else text)

    def replace(self, node: exp.Expr, text: str) -> Edit:
        return Edit(*self.span(node), text)

    def before(self, node: exp.Expr, text: str) -> Edit:
        return Edit(self.span(node)[0], self.span(node)[0], text)

    def after(self, node: exp.Expr, text: str) -> Edit:
        return Edit(self.span(node)[1], self.span(node)[1], text)

    def cut(self, start: int, end: int) -> Edit:
        """Delete a stretch with the space before it. Its comments stay."""
        inside = (t.start for t in self.statement.positions.tokens if start < t.start < end)
        comments = "".join(gap for gap in map(self._gap, inside) if gap.strip())
        gap = self._gap(start)
        if "\n" in gap and re.match(r"\r?\n|\Z", self.statement.positions.text[end:]):
            comments = comments.rstrip()  # whole lines go, so a line end follows
        return Edit(start - len(gap) if gap.isspace() else start, end, comments)

    def without(self, terms: Sequence[exp.Expr], leaving: Sequence[exp.Expr]) -> list[Edit]:
        """Delete some of the terms that AND joins. With the last, its WHERE or ON goes too."""
        spans, tokens = [self.span(term) for term in terms], self.statement.positions.tokens
        gone = [any(term is each for each in leaving) for term in terms]
        first = gone.index(False) if False in gone else 0
        edits = (
            [self.cut(spans[0][0], spans[first][0])._replace(start=spans[0][0])] if first else []
        )
        for (start, end), goes in list(zip(spans, gone, strict=True))[first:]:
            if goes:
                word = max(token.start for token in tokens if token.start < start)
                edits.append(self.cut(word, end))
        return edits

    def with_order_by(self, edits: Sequence[Edit]) -> list[Edit]:
        """Where ORDER BY spells out an output that is edited, edit it there too.

        Binding turns such a key into the output's name, so no check sees it.
        """
        found = list(edits)
        for block in self.statement.blocks:
            order = block.query.args.get("order")
            for key in order.expressions if order and not block.view else ():
                output = block.sorted_by(key.this)
                if output is key.this or isinstance(output, exp.Column):
                    continue
                if key.this.this.meta_get("start") is not None:  # the author wrote that name
                    continue
                written = self.statement.positions.written(key)
                if not written or isinstance(written.this, _NAMES_AN_OUTPUT):
                    continue
                (start, end), (first, last) = self.span(output), self.span(written.this)
                own = [(a - start, b - start, new) for a, b, new in edits if start <= a <= b <= end]
                if own and not any(first <= a < last for a, _, _ in edits):
                    found.append(Edit(first, last, edited(self.text(output), own)))
        return found

    def gap_before(self, node: exp.Expr) -> str:
        """A new line, indented as the node is, if it starts one; else a space."""
        found = re.search(r"\r?\n[ \t]*\Z", self._gap(self.span(node)[0]))
        return found[0] if found else " "

    def _gap(self, start: int) -> str:
        """The space and the comments before a token."""
        positions = self.statement.positions
        end = max((token.end + 1 for token in positions.tokens if token.start < start), default=0)
        return positions.text[end:start]


def _infix_not(found: re.Match[str]) -> str:
    """sqlglot writes `NOT x IS NULL`, and people `x IS NOT NULL`."""
    negation, subject, test = found.groups()
    return (
        f"{subject} {test} {negation}" if test.lower() == "is" else f"{subject} {negation} {test}"
    )
