"""Finding a sheet's header row, and which of its columns holds what."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.grouping import group_by
from pytest_ledger.options import option
from pytest_ledger.sources.grid import column_name
from pytest_ledger.statements.options import SheetOptions
from pytest_ledger.text import did_you_mean, excerpt, some_of

SheetRow = tuple[int, Sequence[Any]]  # its line and its cells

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
_ABOUT = re.compile(r"(id|type|date|by|rows|#|question(no|number))$")
_FIGURE = re.compile(r"fact:|\W*\d|[A-Z]{1,3}[ $]*\d")
_SQL = re.compile(r"(?is)(?:[\s(]|--[^\n]*|/\*.*?\*/)*+(?:select|with|from|values)\b")


@dataclass(frozen=True, slots=True)
class Header:
    index: int  # among the rows
    labels: list[str]
    known: int  # how many of them are ours

    @property
    def rank(self) -> tuple[int, int]:
        return self.known, sum(map(bool, self.labels))


def looks_like_sql(cell: Any) -> bool:
    """A question may open with "From" or "With" too, but it ends as a question does."""
    if not isinstance(cell, str) or not _SQL.match(cell):
        return False
    return bool(re.search(r"(?i)\bselect\b", cell)) and not cell.rstrip().endswith("?")


def find_header(rows: Sequence[SheetRow], options: SheetOptions) -> Header | None:
    """The row above the first statement with the most of our headers; titles have fewer."""
    chosen = {_letters(label) for label in _chosen(options).values()}
    best = None
    for index, (_, cells) in enumerate(rows[:ROWS_SEARCHED]):
        # Alone, it may be a title.
        if any(map(looks_like_sql, cells)) and sum(map(bool, cells)) > 1:
            break
        labels = [" ".join(str(cell).split()) for cell in cells]
        known = sum(bool(_spelled(label)) or _letters(label) in chosen for label in labels)
        header = Header(index, labels, known)
        if known and (not best or header.rank > best.rank):
            best = header
    return best or _unfamiliar_header(rows)


def _unfamiliar_header(rows: Sequence[SheetRow]) -> Header | None:
    for index, (_, cells) in enumerate(rows[:ROWS_SEARCHED]):
        if any(map(looks_like_sql, cells)):
            above = [" ".join(str(cell).split()) for cell in rows[index - 1][1]] if index else []
            return Header(index - 1, above, 0) if any(above) else None
    return None


def assign_columns(
    header: Header, below: Sequence[SheetRow], options: SheetOptions, where: str
) -> dict[str, int]:
    """The position of each field that the sheet has."""
    chosen = _chosen(options)
    columns = {field: _position(label, header, where) for field, label in chosen.items() if label}
    for field, positions in _candidates(header, below):
        free = [position for position in positions if position not in columns.values()]
        if not free or field in chosen or field in columns:
            continue
        if len(free) > 1:
            labels = [f"{header.labels[p]!r} ({_letter(p)})" for p in free]
            raise LedgerError(
                f"{where}: the {field} could be in {' or '.join(labels)}; choose with "
                f"{option('columns', f'{field}=HEADER')}"
            )
        columns[field] = free[0]
    if "statement" not in columns:
        raise LedgerError(
            f"{where}: none of the headers ({some_of([h for h in header.labels if h])}) is "
            f"statement, sql or query; name it with {option('columns', 'statement=HEADER')}"
        )
    return columns


def _candidates(header: Header, below: Sequence[SheetRow]) -> Iterator[tuple[str, list[int]]]:
    """The columns that a field could be in, the surest first."""
    width = len(header.labels)
    cells = [pair for _, row in below[:ROWS_SEARCHED] for pair in enumerate(row[:width])]
    with_sql = {position for position, cell in cells if looks_like_sql(cell)}
    with_figures = {position for position, cell in cells if _FIGURE.match(str(cell))}
    spelled = group_by(range(width), lambda position: _spelled(header.labels[position]))

    def mentioning(word: str) -> list[int]:
        texts = enumerate(map(_letters, header.labels))
        return [p for p, text in texts if re.search(word, text) and not _ABOUT.search(text)]

    # Beside `sql`, a column called `query` may be the question, and `expected` may be SQL.
    yield "statement", [p for p in spelled["statement"] if p in with_sql]
    yield "question", spelled["question"]
    yield "statement", sorted(with_sql.difference(spelled["ai_statement"]))
    yield "statement", spelled["statement"]
    yield "statement", spelled["ai_statement"]
    yield "expected", [p for p in spelled["expected"] if p not in with_sql]
    for field in "row", "ai_statement", "fit", "fit_reason", "words":
        yield field, spelled[field]
    yield "expected", [p for p in mentioning("expected|^answer$|^value$") if p in with_figures]
    yield "question", [p for p in mentioning("question|^query$") if p not in with_sql]
    yield "words", mentioning("^(comment|note)s?$")[:1]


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
    return next((field for field in _SPELLINGS if re.fullmatch(_SPELLINGS[field], letters)), None)


def _letters(label: str) -> str:
    return re.sub(r"[^\w#]|_", "", label).casefold()


def _letter(position: int) -> str:
    """A column's name in a spreadsheet."""
    return column_name(position + 1)
