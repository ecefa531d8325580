"""JSONL: one object a row. A JSON list of them, or objects spread over lines, reads the same."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.statements.options import SheetOptions
from pytest_ledger.statements.records import Record, from_records
from pytest_ledger.statements.statement import Statement
from pytest_ledger.text import excerpt, json_errors

_BETWEEN = re.compile(r"[\s,\ufeff]*")
_FIELDS = (
    "row",
    "question",
    "statement",
    "expected",
    "ai_statement",
    "fit",
    "words",
    "params",
    "sql",
    "query",
)


def read_json_rows(path: Path, text: str, options: SheetOptions) -> list[Statement]:
    return from_records(path, list(_records(path, text)), options)


def _records(path: Path, text: str) -> Iterator[Record]:
    decoder = json.JSONDecoder(object_pairs_hook=_Pairs, parse_float=Decimal, strict=False)
    position, end = 0, len(text.rstrip())
    if text.lstrip().startswith("[") and text[end - 1] == "]":
        position, end = text.index("[") + 1, end - 1
    line, counted = 1, 0
    while (gap := _BETWEEN.match(text, position)) and gap.end() < end:
        line += text.count("\n", counted, gap.end())
        counted = gap.end()
        with json_errors(path, line):
            value, position = decoder.raw_decode(text, gap.end())
        if not isinstance(value, _Pairs):
            raise LedgerError(f'{path}:{line}: a row is an object, such as {{"statement": "..."}}')
        yield line, _fields(value, f"{path}:{line}")


class _Pairs(dict[str, Any]):
    """An object that remembers a key given twice."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def _fields(given: _Pairs, where: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in given.pairs:
        field = key.strip().lower()
        if field in _FIELDS and fields.setdefault(field, value) is not value:
            raise LedgerError(f"{where}: {excerpt(key)} is given twice")
    fields.setdefault("statement", fields.get("sql") or fields.get("query"))
    return fields
