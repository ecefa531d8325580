"""Where each statement of a script ends, as psql, sqlite3, mysql and sqlcmd would have it."""

import re
from collections.abc import Iterator
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.statements.splitting import Piece, blanked, comment_at, next_statement, outermost

MAX_UNCLOSED = 100  # each may cost a scan to the end of the file

_SPACE = re.compile(r"[\s\ufeff]*")  # files that were joined end to end each bring a mark
_CLIENT_COMMAND = re.compile(
    r"(?im)(?:\\|\.[a-z]|![a-z]|:(?:setvar|r|connect|on\s+error)\b|(?:source|prompt|spool)[ \t]"
    r"|delimiter[ \t]+(?P<delimiter>\S+)|(?:/|go(?:[ \t]+\d+)?;?)[ \t]*(?=--|$)).*"
    r"|begin(?:\s+(?:try|catch))?(?=\s+(?:select|with|insert|create)\b)"
)
_VERBS = (
    "select|with|create|insert|update|delete|merge|drop|alter|truncate|set|use|declare|begin"
    "|commit|rollback|grant|print|exec|execute|if|else|end"
)
_BATCH_END = r"\n[ \t]*{}(?:[ \t]+\d+)?;?[ \t]*(?=--|\n|\Z)"
_OTHER_ENDS = (
    r"(?P<send>\\(?:g|G|gx|gset|gexec|gdesc|watch|crosstabview)\b[^\n]*)"
    rf"|(?P<soft>\n(?=[ \t]*(?:(?P<verb>(?i:{_VERBS}))\b|\\)))"
)
_GO = {"tsql": "(?i:go)", "oracle": "/"}
# These hold no query, so one on the next line is the next statement even with no semicolon.
_SIMPLE = re.compile(
    r"(?is)\s*(?:begin|start|commit|rollback|end|use|set|drop|truncate|print|pragma)\b"
    r"|\s*(?:grant|revoke)\b.*\b(?:to|from)\b"
)
_UNFINISHED = re.compile(r"(?i)(?:[,=]|\b(?:as|union|all|except|intersect|for|then))\s*\Z")
ROUTINE = re.compile(
    r"(?is)\s*(?:create|alter)\s+(?:(?!table\b|view\b)[^\s(]+\s+){0,6}?"
    r"(?:proc|procedure|function|trigger|event|macro)\b"
)
_RULE = re.compile(r"(?i)create\s+(?:or\s+replace\s+)?rule\b")
_BLOCK_EDGE = re.compile(
    r"(?i)(?<![.\w])(?:(end)(?:\s+(?:case|(if|loop|while|repeat|for)))?|begin|case)\b"
)
_COPIES_LINES = re.compile(r"(?is)\\?copy\b.*\bfrom\s+stdin\b")
_END_OF_LINES = re.compile(r"(?m)^\\\.[ \t]*$")


def script_pieces(path: Path, text: str, dialect: str) -> Iterator[Piece]:
    """A client's command is a statement of its own, and any end of one is a `semicolon`."""
    position, unclosed, delimiter = 0, 0, ";"
    while (space := _SPACE.match(text, position)) and (start := space.end()) < len(text):
        if comment := comment_at(text, start, dialect):
            found = [comment]
        elif command := _CLIENT_COMMAND.match(text, start):
            delimiter = command["delimiter"] or delimiter
            found = [Piece("code", *command.span()), Piece("semicolon", *[command.end()] * 2)]
        else:
            batch_end = _BATCH_END.format(_GO.get(dialect, "GO"))
            marks = f"(?P<delimiter>{re.escape(delimiter)})|{batch_end}|{_OTHER_ENDS}"
            found, broken = next_statement(
                text, start, dialect, marks, lambda so_far, mark: _ends(so_far, mark, dialect)
            )
            if (unclosed := unclosed + broken) > MAX_UNCLOSED:
                raise LedgerError(
                    f"{path} has more than {MAX_UNCLOSED} unclosed quotes or comments"
                )
        yield from found
        position = found[-1].end
        if _COPIES_LINES.match(text, start, position):
            last = _END_OF_LINES.search(text, position)
            position = last.end() if last else position


def is_open_block(code: str) -> bool:
    """Whether a BEGIN in the body of a routine still lacks its END."""
    return sum(1 if not end else 0 if other else -1 for end, other in _BLOCK_EDGE.findall(code)) > 0


def _ends(so_far: list[Piece], mark: re.Match[str], dialect: str) -> bool:
    text, start = mark.string, so_far[0].start
    if mark["delimiter"] != ";" and not mark["soft"]:
        return True
    is_routine = ROUTINE.match(text, start, mark.start())
    if mark["delimiter"] and _RULE.match(text, start):  # its actions are listed in brackets
        code = blanked(text, so_far)
        return code.count("(") <= code.count(")")
    if mark["delimiter"]:
        return not is_routine or not (dialect == "tsql" or is_open_block(blanked(text, so_far)))
    is_simple = _SIMPLE.match(text, start, mark.start())
    if is_routine or not (is_simple or dialect == "tsql"):
        return False
    code = outermost(blanked(text, so_far)).lower()
    if code.count("(") > code.count(")") or _UNFINISHED.search(code[-200:]):
        return False
    return bool(is_simple) or _starts_another(code, (mark["verb"] or "").lower(), mark)


def _starts_another(code: str, verb: str, mark: re.Match[str]) -> bool:
    """T-SQL needs no semicolons, so a verb starts a statement unless this one awaits it."""
    words = re.findall(r"\w+", code) or [""]
    if words[0] == "merge" or words.count("case") > words.count("end"):
        return False
    awaits_query = words[0] in ("with", "insert", "grant", "revoke") and not (
        {"select", "values", "exec", "execute", "update", "delete"} & set(words)
    )
    if verb == "with":  # also a table hint, and an option of CREATE
        after = mark.string[mark.end() : mark.end() + 200]
        is_cte = re.match(r"(?i)\s*with\s+(?!schemabinding)\S+\s+as\s*\(", after)
        return bool(is_cte) and not awaits_query
    if verb == "set":
        return "update" not in words or "set" in words
    return not awaits_query
