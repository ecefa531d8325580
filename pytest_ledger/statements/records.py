"""A record of named fields, from JSON or a sheet, as a statement."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.statements.expected import ExpectedValues
from pytest_ledger.statements.options import SheetOptions
from pytest_ledger.statements.statement import UNNUMBERED, Statement
from pytest_ledger.text import SURROGATE, did_you_mean, excerpt

FITS = ("plausible", "doubtful", "no_question")
Record = tuple[int, Mapping[str, Any]]  # its line, and its fields under our names


def from_records(
    path: Path, records: Sequence[Record], options: SheetOptions, usual_mark: str | None = "point"
) -> list[Statement]:
    expected = ExpectedValues((r.get("expected") for _, r in records), options, usual_mark)
    statements = []
    for line, record in records:
        where = f"{path}:{line}"
        if not (sql := _text(record, "statement", where)):
            raise LedgerError(f"{where}: this row has no `statement`")
        fit, reason = _fit(record, where)
        value, within = expected.read(record.get("expected"), where)
        statements.append(
            Statement(
                row=_row(record.get("row"), where),
                sql=sql,
                question=_text(record, "question", where),
                expected=value,
                expected_within=within,
                params=_params(record.get("params"), where),
                ai_statement=_text(record, "ai_statement", where),
                fit=fit,
                fit_reason=reason,
                words=_text(record, "words", where),
                line=line,
            )
        )
    return statements


def _text(record: Mapping[str, Any], field: str, where: str) -> str | None:
    value = record.get(field)
    if value is None or value != value:  # NaN is how pandas writes a missing value
        return None
    if isinstance(value, list | dict):
        raise LedgerError(f"{where}: `{field}` must be text")
    text = str(value)
    if not text.isascii() and SURROGATE.search(text):
        raise LedgerError(f"{where}: `{field}` holds half of a surrogate pair, which is not text")
    return text if text.strip() else None


def _params(given: object, where: str) -> dict[str, str]:
    """As they would be typed after `--param`. A list fills `$1` and `?` in order."""
    if isinstance(given, list):
        given = {str(position): value for position, value in enumerate(given, 1)}
    if not isinstance(given, dict):
        return {}

    def typed(value: object) -> str:
        if isinstance(value, list) and not any(isinstance(item, list) for item in value):
            return ", ".join(map(typed, value))
        if isinstance(value, str):
            text = _text({"params": value}, "params", where) or value
            return "'{}'".format(text.replace("'", "''"))
        return "null" if value is None else str(value)

    return {name: typed(value) for name, value in given.items()}


def _row(given: object, where: str) -> int:
    if given is None or given == "":
        return UNNUMBERED
    if match := re.fullmatch(r"([0-9]{1,15})(?:[.,]0*)?", str(given).strip()):
        return int(match[1])
    raise LedgerError(f"{where}: `row` must be a whole number, not {excerpt(given)}")


def _fit(record: Mapping[str, Any], where: str) -> tuple[str | None, str | None]:
    if not isinstance(given := record.get("fit"), dict):
        given = {"fit": given, "reason": record.get("fit_reason")}
    if not (word := _text(given, "fit", where)):
        return None, None
    if (fit := "_".join(word.lower().split())) not in FITS:
        raise LedgerError(
            f"{where}: `fit` is plausible, doubtful or no_question, not {excerpt(word)}"
            f"{did_you_mean(fit, FITS)}"
        )
    return fit, _text(given, "reason", where)
