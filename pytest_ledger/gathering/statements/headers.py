"""Finding a sheet's header row, and which of its columns holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.gathering.statements.options import SheetOptions, option
from pytest_ledger.semantic.text import did_you_mean, excerpt, some_of

Row = tuple[int, Sequence[Any]]  # its line and its cells

ROWS_SEARCHED = 100
# Whole headers, with everything but letters, digits and # taken out.
_SPELLINGS = {
    "row": "row|rowno|rownum|rownumber",
    "question": "questions?|questiontext|prompt|nlq|nlquery|naturallanguage(query|question)?",
    "statement": "statements?|sql|query|queries|sql(statement|query|text|code)|query(sql|text)",
    "expected": "expected(value|result|answer|number|total|amount|output)?|expect|expectation",
    "ai_statement": "(ai|llm|generated|predicted)(statement|sql|query)",
    "fit": "fit|questionfit",
    "fit_reason": "fitreason|reason",
    "words": "words",
}
# A word within a header, for when no header is spelled as above. Earlier fields choose first.
_MENTIONS = {
    "expected": r"expected|^(answer|result|value)$",
    "question": r"question",
    "words": r"^(comment|note)s?$",
}
_ABOUT = re.compile(r"(id|no|number|type|date|by|rows|count|#)$")
_SQL = re.compile(r"(?is)(?:[\s(]|--[^\n]*|/\*.*?\*/)*+(?:select|with|from|values)\b")


@dataclass(frozen=True, slots=True)
class Header:
    index: int  # among the rows
    labels: list[str]
    known: int  # how many of them are ours


def looks_like_sql(cell: Any) -> bool:
    """A question may open with "From" or "With" too, but it ends as a question does."""
    if not isinstance(cell, str) or not _SQL.match(cell):
        return False
    return bool(re.search(r"(?i)\bselect\b", cell)) and not cell.rstrip().endswith("?")


def find_header(rows: Sequence[Row], options: SheetOptions) -> Header | None:
    """The row above the first statement with the most of our headers; titles have fewer."""
    chosen = {_letters(label) for label in _chosen(options).values()}
    best = None
    for index, (_, cells) in enumerate(rows[:ROWS_SEARCHED]):
        if any(map(looks_like_sql, cells)) and (best or sum(map(bool, cells)) > 1):
            break
        labels = [" ".join(str(cell).split()) for cell in cells]
        known = sum(bool(_spelled(label)) or _letters(label) in chosen for label in labels)
        if known > (best.known if best else 0):
            best = Header(index, labels, known)
    return best or _unfamiliar_header(rows)


def _unfamiliar_header(rows: Sequence[Row]) -> Header | None:
    for index, (_, cells) in enumerate(rows[:ROWS_SEARCHED]):
        if any(map(looks_like_sql, cells)):
            above = [" ".join(str(cell).split()) for cell in rows[index - 1][1]] if index else []
            return Header(index - 1, above, 0) if any(above) else None
    return None


def assign_columns(
    header: Header, below: Sequence[Row], options: SheetOptions, where: str
) -> dict[str, int]:
    """The position of each field that the sheet has."""
    columns = {
        field: _position(label, header, where) for field, label in _chosen(options).items() if label
    }
    settled = set(_chosen(options))
    with_sql = {
        position
        for _, cells in below[:ROWS_SEARCHED]
        for position, cell in enumerate(cells[: len(header.labels)])
        if looks_like_sql(cell)
    }

    def take(field: str, positions: list[int]) -> None:
        free = [position for position in positions if position not in columns.values()]
        if field in settled or not free:
            return
        if len(free) > 1:
            labels = [f"{header.labels[p]!r} ({_letter(p)})" for p in free]
            raise LedgerError(
                f"{where}: the {field} could be in {' or '.join(labels)}; choose with "
                f"{option('columns', f'{field}=HEADER')}"
            )
        columns[field] = free[0]
        settled.add(field)

    spelled = [_spelled(label) for label in header.labels]
    for field in _SPELLINGS:
        positions = [position for position, found in enumerate(spelled) if found == field]
        if field == "statement":  # beside `sql`, a column called `query` may be the question
            take(field, [p for p in positions if p in with_sql] or ([] if with_sql else positions))
        elif field == "expected":  # and `expected` may be the expected SQL
            take(field, [p for p in positions if p not in with_sql])
        else:
            take(field, positions)
    take("statement", sorted(with_sql))
    take("statement", [p for p, found in enumerate(spelled) if found == "statement"])
    others = {p: _letters(text) for p, text in enumerate(header.labels) if p not in with_sql}
    take("question", [p for p, text in others.items() if text == "query"])
    for field, word in _MENTIONS.items():
        take(field, [p for p, t in others.items() if re.search(word, t) and not _ABOUT.search(t)])
    if "statement" not in columns:
        raise LedgerError(
            f"{where}: none of the headers ({some_of([h for h in header.labels if h])}) is "
            f"statement, sql or query; name it with {option('columns', 'statement=HEADER')}"
        )
    return columns


def _chosen(options: SheetOptions) -> dict[str, str]:
    """What `--columns` says. A field with nothing after its = is not read."""
    chosen = {}
    for pair in re.split(r",(?=\s*\w+\s*=)", options.columns) if options.columns else []:
        field, equals, label = (part.strip() for part in pair.partition("="))
        if not equals or field not in _SPELLINGS:
            raise LedgerError(
                f"{option('columns')} takes FIELD=HEADER, where FIELD is one of "
                f"{', '.join(_SPELLINGS)}, not {excerpt(pair)}"
            )
        chosen[field] = label
    return chosen


def _position(label: str, header: Header, where: str) -> int:
    """By its header, or failing that by its letter."""
    places = range(len(header.labels))
    found = (
        [p for p in places if header.labels[p] == label]
        or [p for p in places if _letters(header.labels[p]) == _letters(label) != ""]
        or [p for p in places if _letter(p) == label]
    )
    if not found:
        hint = did_you_mean(label, header.labels)
        raise LedgerError(f"{where}: there is no header {excerpt(label)}{hint}")
    if len(found) > 1:
        letters = " or ".join(map(_letter, found))
        raise LedgerError(
            f"{where}: {excerpt(label)} heads several columns; give its letter, {letters}"
        )
    return found[0]


def _spelled(label: str) -> str | None:
    letters = _letters(re.sub(r"\([^()]*\)$", "", label[:100]))  # `Expected (USD)`
    return next(
        (f for f, spellings in _SPELLINGS.items() if re.fullmatch(spellings, letters)), None
    )


def _letters(label: str) -> str:
    return re.sub(r"[^\w#]|_", "", label).casefold()


def _letter(position: int) -> str:
    """A column's name in a spreadsheet."""
    rest, last = divmod(position, 26)
    return (_letter(rest - 1) if rest else "") + chr(ord("A") + last)
