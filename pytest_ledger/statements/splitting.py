"""Cutting a script into code, comments and semicolons, by the quoting rules of its dialect.

sqlglot's tokenizer gives up on a whole script at one unclosed quote, and here that must cost only
the statement it is in. So the rules are sqlglot's, and the scan is ours.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from sqlglot import Dialect

MAX_UNCLOSED = 100  # each may cost a scan to the end of the file
_LINE_END = re.compile(r";(?=[ \t]*(?:--[^\n]*)?(?:\n|\Z))")
_COMMENT_EDGE = re.compile(r"/\*|\*/")


class Piece(NamedTuple):
    kind: Literal["code", "quoted", "comment", "semicolon"]
    start: int
    end: int


class TooBroken(Exception):
    """More quotes are unclosed than a file of SQL would have."""


class _Rules(NamedTuple):
    opener: re.Pattern[str]
    closers: dict[str, re.Pattern[str]]
    nested_comments: bool


def pieces(text: str, dialect: str) -> Iterator[Piece]:
    rules = _rules(dialect)
    position = unclosed = 0
    while position < len(text):
        found, broken = _statement(text, position, rules)
        if (unclosed := unclosed + broken) > MAX_UNCLOSED:
            raise TooBroken
        yield from found
        position = found[-1].end


def masked(sql: str, dialect: str) -> tuple[str, list[tuple[int, int]]]:
    """`sql` with comments blanked and `x` for all that is quoted, and the spans that are quoted."""
    code, quoted = [], []
    try:
        for kind, start, end in pieces(sql, dialect):
            text = sql[start:end]
            if kind == "quoted":
                quoted.append((start, end))
                mark = "'" if text[0] in "'$eE" else '"'
                text = mark + "x" * (len(text) - 2) + mark
            code.append(" " * len(text) if kind == "comment" else text)
    except TooBroken:
        return sql, []
    return "".join(code), quoted


def _statement(text: str, position: int, rules: _Rules) -> tuple[list[Piece], bool]:
    """The pieces up to the next semicolon, and whether a quote among them was left open."""
    found: list[Piece] = []
    swallowed: tuple[int, int] | None = None  # the first quoted `;` that ends a line, and its piece
    while opener := rules.opener.search(text, position):
        start = opener.start()
        found.append(Piece("code", position, start))
        if opener[0] == ";":
            return [*found, Piece("semicolon", start, start + 1)], False
        is_comment = opener.lastgroup in ("line", "block")
        end = _end_of(opener, text, rules)
        if not swallowed and not (is_comment and end):
            inside = _LINE_END.search(text, start, end or len(text))
            swallowed = (inside.start(), len(found)) if inside else None
        # A closing quote with a word right after it is really the next statement's opening quote.
        if not end or (swallowed and not is_comment and text[end : end + 1].isalnum()):
            cut, index = swallowed or (text.find(";", start), len(found))
            start = found[index - 1].end
            if cut < 0:
                return [*found, Piece("code", start, len(text))], True
            return [
                *found[:index],
                Piece("code", start, cut),
                Piece("semicolon", cut, cut + 1),
            ], True
        found.append(Piece("comment" if is_comment else "quoted", start, end))
        position = end
    return [*found, Piece("code", position, len(text))], False


def _end_of(opener: re.Match[str], text: str, rules: _Rules) -> int | None:
    if opener.lastgroup == "line":
        return opener.end()
    if opener.lastgroup == "dollar":
        close = text.find(opener[0], opener.end())
        return close + len(opener[0]) if close >= 0 else None
    if opener.lastgroup == "block":
        if not rules.nested_comments:
            close = text.find("*/", opener.end())
            return close + 2 if close >= 0 else None
        depth = 0
        for edge in _COMMENT_EDGE.finditer(text, opener.start()):
            depth += 1 if edge[0] == "/*" else -1
            if not depth:
                return edge.end()
        return None
    rest = rules.closers[opener[0].lower()].match(text, opener.end())
    return rest.end() if rest else None


@cache
def _rules(dialect: str) -> _Rules:
    tokenizer = Dialect.get_or_raise(dialect).tokenizer_class
    closers = {}
    for quotes, escapes in (
        (tokenizer.QUOTES, tokenizer.STRING_ESCAPES),
        (tokenizer.IDENTIFIERS, tokenizer.IDENTIFIER_ESCAPES),
    ):
        for quote in quotes:
            opening, closing = (quote, quote) if isinstance(quote, str) else quote
            closers[opening] = _closer(closing, backslash="\\" in escapes)
    openers = [re.escape(opening) for opening in sorted(closers, key=len, reverse=True)]
    if ("e'", "'") in tokenizer.BYTE_STRINGS:
        closers["e'"] = _closer("'", backslash=True)
        openers.append(r"(?<!\w)[eE]'")
    if tokenizer.HEREDOC_STRINGS or "$$" in tokenizer.RAW_STRINGS:
        openers.append(r"(?P<dollar>(?<![\w$])\$(?:[^\W\d]\w{0,62})?\$)")
    marks = "|".join(re.escape(mark) for mark in tokenizer.COMMENTS if isinstance(mark, str))
    opener = "|".join([";", rf"(?P<line>(?:{marks})[^\n]*)", r"(?P<block>/\*)", *openers])
    return _Rules(re.compile(opener), closers, tokenizer.NESTED_COMMENTS)


def _closer(quote: str, *, backslash: bool) -> re.Pattern[str]:
    end = re.escape(quote)
    escaped = r"\\.|" if backslash else ""
    return re.compile(rf"(?:{escaped}{end}{end}|(?!{end}).)*+{end}", re.DOTALL)
