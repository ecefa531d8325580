"""Comparing a statement's answer with the expected number and with an AI's answer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from pytest_ledger.statements.expected import half_a_digit
from pytest_ledger.warehouse import Result

FLOAT_NOISE = 1e-11  # of the number: adding the same floats in another order stays within it


class Returned(NamedTuple):
    result: Result | None
    number: int | float | None  # its one number, if that may be written down


def comparison(
    answers: Sequence[Returned], expected: float | None, within: float | None, tolerance: float
) -> dict[str, Any]:
    """The fields of `rows.jsonl` for the statement's answer and, after it, any AI's answer.

    `within` is the precision that `expected` was written with, and `tolerance` only widens it.
    """
    own, results = answers[0], [answer.result for answer in answers]
    numbers: dict[str, Any] = {"statement": own.number}
    if answers[1:]:
        numbers["ai_statement"] = answers[1].number
    if own.number is None and number_in(own.result):
        numbers["withheld"] = True
    fields = {"actual": answers[-1].number, "answers": numbers}
    if expected is None:
        match = _same_rows(results[0], results[1], tolerance)
        return {"match": match, **fields, "expected": own.number, "statement_match": True}
    written = half_a_digit(expected) if within is None else within
    numbers["within"] = margin = max(written, tolerance * abs(expected))
    verdicts = [_gives(result, expected, margin) for result in results]
    match = None if None in results else False if False in verdicts else all(verdicts) or None
    return {"match": match, **fields, "statement_match": verdicts[0]}


def number_in(result: Result | None) -> tuple[int, int | float] | None:
    """The column and value of the one number in a result of one row."""
    if result is None or len(result.rows) != 1:
        return None
    numbers = [
        (n, value) for n, cell in enumerate(result.rows[0]) if (value := _number(cell)) is not None
    ]
    return numbers[0] if len(numbers) == 1 and math.isfinite(numbers[0][1]) else None


def _gives(result: Result | None, expected: float, margin: float) -> bool | None:
    if result is None:
        return None
    if found := number_in(result):
        return _close(found[1], expected, margin)
    nothing = len(result.columns) == 1 and result.rows in ([], [(None,)])
    return False if nothing else None


def _same_rows(golden: Result | None, other: Result | None, tolerance: float) -> bool | None:
    """Column names and the order of rows do not count."""
    if not golden or not other or golden.truncated or other.truncated:
        return None
    if len(golden.columns) != len(other.columns):
        ours, theirs = number_in(golden), number_in(other)
        return _alike(theirs[1], ours[1], tolerance) if ours and theirs else None
    if len(golden.rows) != len(other.rows):
        return False
    tables = (sorted(map(_comparable, result.rows)) for result in (golden, other))
    return all(
        labels == other_labels
        and all(_alike(b, a, tolerance) for a, b in zip(numbers, other_numbers, strict=True))
        for (labels, numbers), (other_labels, other_numbers) in zip(*tables, strict=True)
    )


def _comparable(row: tuple[object, ...]) -> tuple[list[str], list[int | float]]:
    """A row's labels and its numbers. Midnight is the same label as its date."""
    labels = [str(cell).removesuffix(" 00:00:00") for cell in row if _number(cell) is None]
    return labels, [number for number in map(_number, row) if number is not None]


def _number(cell: object) -> int | float | None:
    if isinstance(cell, Decimal):
        return int(cell) if cell.is_finite() and cell == int(cell) else float(cell)
    return cell if isinstance(cell, int | float) and not isinstance(cell, bool) else None


def _alike(actual: float, golden: float, tolerance: float) -> bool:
    both_nan = actual != actual and golden != golden
    return both_nan or _close(actual, golden, tolerance * abs(golden))


def _close(actual: float, expected: float, margin: float) -> bool:
    if not (math.isfinite(actual) and math.isfinite(expected)):
        return actual == expected
    is_whole = all(
        isinstance(n, int) or (n % 1 == 0 and abs(n) <= 2**53) for n in (actual, expected)
    )
    noise = 0 if is_whole else FLOAT_NOISE * abs(expected) or 1e-12
    return abs(actual - expected) <= margin + noise
