"""What one statement of a script is, and where the query in it lies."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from pytest_ledger.statements.boundaries import ROUTINE, is_open_block
from pytest_ledger.statements.splitting import masked, outermost

_PART = r"""(?:"[^"]*"|`[^`]*`|\[[^\]]*\]|(?:[\w$#]|\{\{[^{}]*\}\}|(?<=\$)\{\w+\})+)"""
NAME = rf"{_PART}(?:\.+{_PART})*"
_TARGET = rf"(?P<name>{NAME})"


class Action(Enum):
    QUERY = auto()  # or anything else that the guard should judge
    CREATE = auto()  # a table or a view
    WRITE = auto()
    RESHAPE = auto()
    DROP = auto()
    FUNCTION = auto()  # or a type
    SETTING = auto()
    COMMIT = auto()
    OPAQUE = auto()  # may make any table
    NOTHING = auto()


_ACTIONS = [
    (action, re.compile(pattern, re.IGNORECASE | re.DOTALL))
    for action, pattern in (
        (
            Action.CREATE,
            r"(?:create|alter(?=\s+view\s+\S+\s+(?:as\b|\(|with\b)))\s+"
            r"(?P<how>(?:(?!function\b|macro\b|trigger\b|publication\b|as\b)[^\s(]+\s+){0,12}?)"
            rf"(?P<kind>table|view)\s+(?P<unless>if\s+not\s+exists\s+)?{_TARGET}",
        ),
        (
            Action.FUNCTION,
            r"create\s+(?:[^\s(]+\s+){0,6}?(?:function|macro|aggregate|type|domain)\s+"
            rf"(?:if\s+not\s+exists\s+)?{_TARGET}",
        ),
        (
            Action.WRITE,
            r"(?:(?:insert|replace|merge|update|delete|truncate)"
            r"(?:\s+(?:or\s+\w+|ignore|into|overwrite|from|table|only))*\s+"
            rf"|\\?copy\s+(?:into\s+)?(?={NAME}\s*(?:\([^)]*\)\s*)?from\b)){_TARGET}",
        ),
        (
            Action.RESHAPE,
            rf"alter\s+(?:table|view)\s+(?:if\s+exists\s+)?(?:only\s+)?{_TARGET}\s+"
            r"(?:rename|modify|change|alter\b.*\btype\b|(?:add|drop)\s+(?!\s|constraint\b|primary\b"
            r"|foreign\b|unique\b|check\b|index\b|key\b))",
        ),
        (
            Action.DROP,
            r"drop\s+(?:\w+\s+)?(?:table|view)\s+(?:if\s+exists\s+)?"
            rf"(?P<name>{NAME}(?:\s*,\s*{NAME})*)",
        ),
        (
            Action.SETTING,
            r"(?:set|reset|use|pragma|alter\s+session|\\c|\\connect|\.open)\b"
            r"|select\s+(?:pg_catalog\.)?set_config\s*\([^()]*\)\s*\Z",
        ),
        (Action.COMMIT, r"(?:commit|end|rollback(?!\s+to))\b"),
        (
            Action.OPAQUE,
            r"(?:call|do|exec|execute|attach|import|rename|source|if|else|\\ir?|\\include\w*|:r"
            r"|\.read|\.import|\.restore)\b",
        ),
        (
            Action.NOTHING,
            r"[\\.!/]|:(?:setvar|connect|on)\b|select\s+(?:pg_catalog\.)?setval\s*\(|copy\s+[^\s(]"
            r"|(?:abort|alter|analyze|begin|checkpoint|close|cluster|comment|create|deallocate"
            r"|declare|delimiter|deny|desc|describe|detach|discard|drop|explain|flush|go|grant"
            r"|install|load|lock|optimize|print|prompt|refresh|reindex|release|revoke|rollback"
            r"|savepoint|show|spool|start|unlock|vacuum)\b",
        ),
    )
]
_PLAIN_QUERY = re.compile(r"(?i)(?:select|with|from)\b(?!\s+(?:pg_catalog\.)?set(?:_config|val))")
_INSERTS_VALUES = re.compile(rf"(?i)insert\s+into\s+{_TARGET}\s*(?:\([^()]*\)\s*)?values\b")
_QUERY_START = re.compile(
    r"(?i)\b(?:select|from|values|with(?=\s+(?:recursive\b|(?!schemabinding\b)[^\s(]+\s*"
    r"(?:\(\s*\)\s*)?as\s*(?:not\s+)?(?:materialized\s*)?\()))\b|\("
)
_IN_BRACKETS = re.compile(r"(?i)[(\s]*(?:select|with|from)\b")
_AFTER_QUERY = re.compile(
    r"(?i)\bon\s+(?:conflict|duplicate\s+key)\b|\breturning\b|\bdistributed\s+(?:by|randomly)\b"
    r"|\bwith\s+(?:(?:no\s+)?data|(?:cascaded\s+|local\s+)?check\s+option|read\s+only"
    r"|no\s+schema\s+binding)\s*\Z"
)
_INSERT = re.compile(r"(?i)(?<=\))\s*(?=insert\b)")
_SELECT_INTO = re.compile(
    rf"(?i)\binto\s+(?P<how>(?:(?:temp|temporary|unlogged|table)\s+)*){_TARGET}\s+(?=from\b)"
)


@dataclass(frozen=True, slots=True)
class Command:
    action: Action
    target: str = ""  # the name of what it makes or changes, as written
    query: tuple[int, int] | None = None  # the span of the query that it holds
    skip: tuple[int, int] | None = None  # what stands inside that span and is not the query
    columns: str = ""  # what a CREATE has in brackets after the name
    words: frozenset[str] = frozenset()  # of a CREATE: `view`, `temp`, `exists` and the like


def command_in(text: str, dialect: str) -> Command:
    if _PLAIN_QUERY.match(text) and not re.search(r"(?i)\b(?:into|insert)\b", text):
        return Command(Action.QUERY)
    if values := _INSERTS_VALUES.match(text):  # a dump is little else, so it is not scanned
        return Command(Action.WRITE, values["name"])
    code = masked(text, dialect)[0]
    top = outermost(code)
    if (ROUTINE.match(code) and is_open_block(code)) or (
        ";" in code and top.count("(") > top.count(")")
    ):
        return Command(Action.QUERY)  # it ran on to the end of the file, which must not go unsaid
    if _PLAIN_QUERY.match(code):
        return _query_that_writes(text, code, top)
    for action, pattern in _ACTIONS:
        if found := pattern.match(code):
            return _command(action, found, text, top)
    return Command(Action.QUERY)


def parts_of(name: str) -> list[str]:
    """The parts of a dotted name, unquoted and in lower case."""
    parts = re.findall(_PART, name.lower())
    return [each for part in parts for each in part.strip('"`[]').split(".")]


def _command(action: Action, found: re.Match[str], text: str, top: str) -> Command:
    code = found.string
    target = text[slice(*found.span("name"))] if "name" in found.groupdict() else ""
    if action is Action.WRITE and re.match(r"(?i)update|delete|merge", code):
        return Command(action, target, (0, len(text)))  # unchecked logic: the guard will say so
    if action is Action.WRITE and re.match(r"(?i)insert|replace", code):
        return Command(action, target, _query_after(found.end(), code, top, values=False))
    if action is not Action.CREATE:
        return Command(action, target)
    query = _query_after(found.end(), code, top, values=True)
    words = f"{found['how']} {found['kind']} {found['unless'] or ''}".lower().split()
    if re.search(r"(?i)\bwith\s+no\s+data\s*\Z", top):
        words.append("empty")
    listed = re.compile(r"\s*\((\s*)\)").match(top, found.end(), query[0] if query else len(top))
    columns = text[slice(*listed.span(1))] if listed else ""
    return Command(action, target, query, columns=columns, words=frozenset(words))


def _query_that_writes(text: str, code: str, top: str) -> Command:
    """`WITH ... INSERT INTO t SELECT`, or `SELECT ... INTO t FROM`."""
    if gap := _INSERT.search(top):
        insert = dict(_ACTIONS)[Action.WRITE].match(code, gap.end())
        query = insert and _query_after(insert.end(), code, top, values=False)
        if insert and query:
            target = text[slice(*insert.span("name"))]
            return Command(Action.WRITE, target, (0, query[1]), (gap.end(), query[0]))
    elif (into := _SELECT_INTO.search(top)) and not re.search(r"(?i)\binsert\b", top):
        words = frozenset(into["how"].lower().split())
        target = text[slice(*into.span("name"))]
        return Command(Action.CREATE, target, (0, len(text)), into.span(), words=words)
    return Command(Action.QUERY)


def _query_after(position: int, code: str, top: str, *, values: bool) -> tuple[int, int] | None:
    for found in _QUERY_START.finditer(top, position):
        word, start = found[0].lower(), found.start()
        follows_as = re.search(r"(?i)\bas\s*\Z", top[position:start])
        if word == "values" and not (values and follows_as):
            return None
        if word == "(" and not _IN_BRACKETS.match(code, start):
            continue
        if word == "from" and values and not follows_as:
            continue
        after = _AFTER_QUERY.search(top, start)
        return start, len(code[: after.start() if after else None].rstrip())
    return None
