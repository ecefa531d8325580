"""Finding the places in a statement that a driver or a template would fill."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Literal, NamedTuple

from pytest_ledger.statements.splitting import masked

_NAME = r"[^\W\d]\w*"
_TEMPLATE = (
    rf"\{{\{{-?\s*(?P<jinja>{_NAME}(?:[^{{}},][^{{}}]*)?)\}}\}}"
    rf"|\$\{{(?P<shell>{_NAME}[\w.:-]*)\}}|%\((?P<python>{_NAME})\)s"
)
_SQLCMD = rf"|\$\((?P<sqlcmd>{_NAME})\)"
_IN_CODE = (
    r"|(?P<block>\{%.*?%\})|(?P<mark>\?\d*|%s\b)"
    r"|(?<![:\w]):(?P<colon>\w+|'\w+'|\"\w+\")"
    r"|(?<![\w$.])\$(?P<dollar>\w+)|(?<![\w@])@(?P<at>\w+)"
)
_ANYWHERE = re.compile(_TEMPLATE + _SQLCMD + _IN_CODE, re.DOTALL)
_IN_QUOTES = re.compile(_TEMPLATE)
_IN_TSQL_QUOTES = re.compile(_TEMPLATE + _SQLCMD)
_JINJA_NAME = re.compile(r"""(?:var\(\s*['"]|params\.)?([\w.]+)(?:['"]\s*\))?[\s-]*""")
_BEFORE_A_VALUE = re.compile(
    r"(?i)(?:[-+*/%=<>(,|&^~?\[:]|\b(?:select|distinct|top|from|join|on|where|having|by|limit"
    r"|offset|first|next|and|or|not|in|is|i?like|r?like|regexp|glob|to|escape|between|case|when"
    r"|then|else|interval|date|timestamp|zone|of|for|qualify))\Z"
)
_SUBSCRIPT = re.compile(r"(?i)[\w\])\"](?<!\barray)\[(?:[^\[\]]*:)?\Z")
_ARRAY_CAST = re.compile(r"\s*::\s*[\w ]+\[")
_QUESTION_MARK_OPERATORS = {"postgres", "redshift", "clickhouse", "databricks"}
_AT_VARIABLES = {"tsql", "fabric", "mysql", "sqlite", "bigquery"}
_LOOK_BACK = 200


class Placeholder(NamedTuple):
    start: int
    end: int
    name: str  # the first `?` or `%s` is 1
    # "sql" where no value could stand: in a quoted name, or for a template's own logic.
    place: Literal["value", "list", "bare list", "string", "sql"]


def placeholders(sql: str, dialect: str) -> list[Placeholder]:
    """In the order in which they are written."""
    if not _ANYWHERE.search(sql):
        return []
    code, quoted = masked(sql, dialect)
    found = list(_in_code(sql, code, dialect))
    for start, end in quoted:
        if not any(each.start < start < each.end for each in found):
            found += _in_quotes(sql, start, end, dialect)
    return sorted(found)


def _in_code(sql: str, code: str, dialect: str) -> Iterator[Placeholder]:
    positions = count(1)
    for match in _ANYWHERE.finditer(code):
        kind, (start, end) = match.lastgroup or "", match.span()
        before = code[max(0, start - _LOOK_BACK) : start].rstrip()
        if not _is_placeholder(match, before, dialect):
            continue
        name = sql[slice(*match.span(kind))].strip("'\"")
        if kind == "mark":
            name = name.strip("?%s") or str(next(positions))
        named = _template_name(name) if kind in ("jinja", "block") else name
        glued = bool(re.search(r"[\w.]", code[end : end + 1])) or before.endswith(".")
        glued = glued or (kind != "mark" and bool(re.search(r"\w", code[start - 1 : start])))
        if not named or glued or match[0].startswith(':"') or _names_a_table(before):
            yield Placeholder(start, end, name, "sql")
        elif re.search(r"(?i)\bin\Z", before):
            yield Placeholder(start, end, named, "bare list")
        elif re.search(r"(?i)\bin\s*\(\Z", before) and code[end:].lstrip().startswith(")"):
            yield Placeholder(start, end, named, "list")
        else:
            yield Placeholder(start, end, named, "value")


def _is_placeholder(match: re.Match[str], before: str, dialect: str) -> bool:
    """The same marks are operators, slices and paths when they follow a value."""
    awaits_value = not before or bool(_BEFORE_A_VALUE.search(before))
    match match.lastgroup:
        case "colon":
            return awaits_value and not _SUBSCRIPT.search(before)
        case "mark" if match[0] == "%s" or dialect in _QUESTION_MARK_OPERATORS:
            return awaits_value
        case "dollar":  # $1 is a column on Snowflake, and money in T-SQL
            return dialect != "tsql" and not (dialect == "snowflake" and match["dollar"].isdigit())
        case "at":
            return dialect in _AT_VARIABLES
    return True


def _names_a_table(before: str) -> bool:
    """`FROM` also comes before a value, in `IS DISTINCT FROM` and `EXTRACT(year FROM`."""
    found = re.search(r"(?i)(\bdistinct\s+|\(\s*\w+\s+)?\b(?:from|join)\Z", before)
    return bool(found and not found[1])


def _in_quotes(sql: str, start: int, end: int, dialect: str) -> Iterator[Placeholder]:
    if _ARRAY_CAST.match(sql, end):  # '{{a}}'::text[]
        return
    # Other kinds of string have other escapes.
    prefix = sql[start - 1 : start].lower()
    plain = re.match(r"'(?!'')", sql[start:end]) and prefix not in ("r", "&")
    for match in (_IN_TSQL_QUOTES if dialect == "tsql" else _IN_QUOTES).finditer(sql, start, end):
        text = match[match.lastgroup or 0]
        name = _template_name(text) if match.lastgroup == "jinja" else text
        fits = name and plain and sql[match.start() - 1] != "\\"
        yield Placeholder(*match.span(), name or text, "string" if fits else "sql")


def _template_name(expression: str) -> str | None:
    """`x` for `{{ x }}`, `{{ params.x }}` and `{{ var('x') }}`."""
    found = _JINJA_NAME.fullmatch(expression)
    return found[1] if found else None
