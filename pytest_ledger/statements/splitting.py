"""Cutting a script into code, comments and semicolons, by the quoting rules of its dialect.

sqlglot's tokenizer gives up on a whole script at one unclosed quote, and here that must cost only
the statement it is in. So the rules are sqlglot's, and the scan is ours.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Literal, NamedTuple

from sqlglot import Dialect

_LINE_END = re.compile(r";(?=[ \t]*(?:--[^\n]*)?(?:\n|\Z))")
_COMMENT_EDGE = re.compile(r"/\*|\*/")


class Piece(NamedTuple):
    kind: Literal["code", "quoted", "comment", "semicolon"]
    start: int
    end: int


class _Rules(NamedTuple):
    opener: re.Pattern[str]
    closers: dict[str, re.Pattern[str]]
    nested_comments: bool


def masked(sql: str, dialect: str) -> tuple[str, list[tuple[int, int]]]:
    """`sql` as `blanked` gives it, and the spans that are quoted."""
    found, _ = next_statement(sql, 0, dialect, "(?!)", lambda *_: False)
    rest = sql[found[-1].end :]  # after a quote that was left open
    return blanked(sql, found) + rest, [(a, b) for kind, a, b in found if kind == "quoted"]


def blanked(text: str, found: Iterable[Piece]) -> str:
    """The pieces' text at its own length, with spaces for comments and `x` inside quotes."""
    code = []
    for kind, start, end in found:
        if kind == "quoted":
            mark = "'" if text[start] in "'$eE" else '"'
            code.append(mark + "x" * (end - start - 2) + mark)
        else:
            code.append(" " * (end - start) if kind == "comment" else text[start:end])
    return "".join(code)


def outermost(code: str) -> str:
    """Blanked code with spaces for all that stands inside brackets."""
    kept, depth = [], 0
    for each in re.split(r"([()])", code):
        depth -= each == ")" and depth > 0
        kept.append(" " * len(each) if depth else each)
        depth += each == "("
    return "".join(kept)


def comment_at(text: str, position: int, dialect: str) -> Piece | None:
    rules = _rules(dialect, "(?!)")
    opener = rules.opener.match(text, position)
    if opener and opener.lastgroup in ("line", "block") and (end := _end_of(opener, text, rules)):
        return Piece("comment", position, end)
    return None


def next_statement(
    text: str,
    position: int,
    dialect: str,
    marks: str,
    ends: Callable[[list[Piece], re.Match[str]], bool],
) -> tuple[list[Piece], bool]:
    """The pieces up to the first of `marks` that `ends` them, and whether a quote was left open."""
    rules = _rules(dialect, marks)
    found: list[Piece] = []
    swallowed: tuple[int, int] | None = None  # the first quoted `;` that ends a line, and its piece
    while opener := rules.opener.search(text, position):
        start = opener.start()
        found.append(Piece("code", position, start))
        if opener.lastgroup == "mark":
            position = opener.end()
            if ends(found, opener):
                return [*found, Piece("semicolon", start, position)], False
            found.append(Piece("code", start, position))
            continue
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
            last = [Piece("code", start, cut), Piece("semicolon", cut, cut + 1)]
            return found[:index] + last, True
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
def _rules(dialect: str, ends: str) -> _Rules:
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
    opener = "|".join(
        [f"(?P<mark>{ends})", rf"(?P<line>(?:{marks})[^\n]*)", r"(?P<block>/\*)", *openers]
    )
    return _Rules(re.compile(opener), closers, tokenizer.NESTED_COMMENTS)


def _closer(quote: str, *, backslash: bool) -> re.Pattern[str]:
    end = re.escape(quote)
    escaped = r"\\.|" if backslash else ""
    return re.compile(rf"(?:{escaped}{end}{end}|(?!{end}).)*+{end}", re.DOTALL)
