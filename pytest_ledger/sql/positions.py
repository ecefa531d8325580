"""Exactly where each node of a statement is written, so that its text can be edited.

sqlglot places only names and literals. The first time that more is needed, the text is parsed again
by a parser that notes which tokens each rule consumed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from importlib.machinery import EXTENSION_SUFFIXES
from inspect import getfile
from typing import Any

from sqlglot import Dialect, Parser, TokenType, exp
from sqlglot.tokenizer_core import Token

from pytest_ledger.errors import LedgerError
from pytest_ledger.sql.tables import Shared

# The rules that begin at the first token of the node they return, or are handed that node's start.
_RULES = """
    alias assignment atom bitwise column column_ops comparison conjunction cte disjunction equality
    exponent expression factor field from function function_call group having id_var join lambda
    lateral limit offset order ordered paren primary qualify query_modifiers range select
    set_operations string table table_alias term type types unary unnest where window with
"""
STRIDE = 10_000_000  # longer than any statement
_DEPTH = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}


def require_plain_parser() -> None:
    """A compiled parser cannot be subclassed."""
    if getfile(Parser).endswith(tuple(EXTENSION_SUFFIXES)):
        raise LedgerError(
            "sqlglot's compiled build (sqlglotc) cannot tell where a fault is written. Run "
            "`pip uninstall sqlglotc`, or install pytest-ledger in an environment of its own."
        )


class Positions(Shared):
    """Make it from a tree that was just parsed from `text`, before anything rewrites the tree."""

    def __init__(self, query: exp.Expr, text: str, dialect: Dialect, offset: int = 0) -> None:
        self.text, self._dialect, self.offset = text, dialect, offset
        self._originals = self._shifted(query)

    def written(self, node: exp.Expr) -> exp.Expr | None:
        """The node as its author wrote it: with no qualifier added, and no alias written out."""
        if (twin := self._twins.get(id(node))) is not None:
            return twin
        key = _likeness(node)  # binding copies nodes, as for GROUP BY 1
        return self._by_likeness.get(key) if key[1] else None

    def span(self, node: exp.Expr) -> tuple[int, int] | None:
        """Of a bound node or a written one. The test in `x NOT IN (...)` spans its NOT too."""
        twin = self.written(node)
        marked = [each.meta_get("tokens") for each in twin.dfs()] if twin else []
        places = [place for each in marked for place in each or ()]
        if twin is None or not places:
            return None
        tokens, first, last = self.tokens, min(places), max(places)
        if isinstance(twin, exp.Select) and not twin.args.get("with_"):
            while first and tokens[first].token_type not in (TokenType.SELECT, TokenType.FROM):
                first -= 1
        if isinstance(twin.parent, exp.SetOperation) and twin.arg_key == "expression":
            clauses = filter(None, map(twin.parent.args.get, ("order", "limit", "offset")))
            after = [n for clause in clauses for n in clause.meta_get("tokens") or ()]
            last = min([last + 1, *after]) - 1  # they are parsed as the last arm's own
        depth = 0
        for token in tokens[first : last + 1]:
            depth += _DEPTH.get(token.token_type, 0)
            while depth < 0 and first:
                first -= 1
                depth += _DEPTH.get(tokens[first].token_type, 0)
        while depth > 0 and last + 1 < len(tokens):
            last += 1
            depth += _DEPTH.get(tokens[last].token_type, 0)
        return self.offset + tokens[first].start, self.offset + tokens[last].end + 1

    @cached_property
    def tokens(self) -> list[Token]:
        return self._dialect.tokenize(self.text)

    @cached_property
    def tree(self) -> exp.Expr:
        """The whole statement as it is written."""
        parser = _recording(self._dialect.parser_class)(dialect=self._dialect)
        return self._shifted(next(filter(None, parser.parse(self.tokens, self.text))))[0]

    def _shifted(self, tree: exp.Expr) -> list[exp.Expr]:
        nodes = list(tree.dfs())
        for node in nodes if self.offset else ():
            if (start := node.meta_get("start")) is not None:
                node.meta.update(start=start + self.offset, end=node.meta["end"] + self.offset)
        return nodes

    @cached_property
    def _twins(self) -> dict[int, exp.Expr]:
        written = list(self.tree.dfs())
        pairs: Iterable[tuple[exp.Expr, exp.Expr]] = zip(written, written, strict=True)
        if len(written) == len(self._originals):
            pairs = [*pairs, *zip(self._originals, written, strict=True)]
        return {id(node): twin for node, twin in pairs}

    @cached_property
    def _by_likeness(self) -> dict[tuple[type, frozenset[int]], exp.Expr]:
        return {_likeness(node): node for node in self.tree.dfs()}


def _likeness(node: exp.Expr) -> tuple[type, frozenset[int]]:
    own = (n for n in node.dfs() if not (n.arg_key == "table" and isinstance(n.parent, exp.Column)))
    kind = exp.Column if node.meta_get("quoted_word") else type(node)
    return kind, frozenset(p for n in own if (p := n.meta_get("start")) is not None)


@cache
def _recording(base: type[Parser]) -> type[Parser]:
    def mark(node: object, places: Sequence[int]) -> None:
        if isinstance(node, exp.Expr):
            node.meta.setdefault("tokens", []).extend(places)

    def rule(parse: Callable[..., Any], is_window: bool) -> Callable[..., Any]:
        def recorded(parser: Parser, *args: Any, **options: Any) -> Any:
            first = parser._index
            if is_window and args and isinstance(args[0], exp.Func):  # the call ends before OVER
                mark(args[0], [first - 1, _name_of_call(parser._tokens, first - 1)])
            node = parse(parser, *args, **options)
            if parser._index > first:
                mark(node, [first, parser._index - 1])
            return node

        return recorded

    def expression(parser: Parser, node: exp.Expr, *args: Any, **options: Any) -> Any:
        if isinstance(node, exp.Binary | exp.Predicate | exp.Not | exp.Cast | exp.Filter):
            mark(node, [parser._index - 1])  # an inner link of a chain is returned by no rule
        return base.expression(parser, node, *args, **options)

    names = (f"_parse_{name}" for name in _RULES.split())
    rules = {name: rule(getattr(base, name), name == "_parse_window") for name in names}
    return type("RecordingParser", (base,), {**rules, "expression": expression})


def _name_of_call(tokens: list[Token], place: int) -> int:
    """Given the place of its closing bracket."""
    if tokens[place].token_type is not TokenType.R_PAREN:
        return place
    depth = -1
    while depth and place:
        place -= 1
        depth += _DEPTH.get(tokens[place].token_type, 0)
    return max(place - 1, 0)
