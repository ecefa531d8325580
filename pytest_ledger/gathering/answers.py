"""Comparing a statement's answer with the expected number and with an AI's answer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal

from pytest_ledger.warehouse import Result


def number_in(result: Result | None) -> tuple[int, int | float] | None:
    """The column and value of the one number in a result of one row."""
    if result is None or len(result.rows) != 1:
        return None
    numbers = [
        (n, value) for n, cell in enumerate(result.rows[0]) if (value := _number(cell)) is not None
    ]
    return numbers[0] if len(numbers) == 1 and math.isfinite(numbers[0][1]) else None


def answers_agree(
    results: Sequence[Result | None], expected: float | None, tolerance: float
) -> bool | None:
    """Whether all give `expected`, or else one another's rows; None if that cannot be told."""
    whole = [result for result in results if result and not result.truncated]
    if len(whole) < len(results):
        return None
    if expected is None:
        return _same_rows(whole[0], whole[1], tolerance)
    verdicts = [_gives(result, expected, tolerance) for result in whole]
    return False if False in verdicts else None if None in verdicts else True


def _gives(result: Result, expected: float, tolerance: float) -> bool | None:
    if found := number_in(result):
        return _close(found[1], expected, tolerance)
    nothing = len(result.columns) == 1 and result.rows in ([], [(None,)])
    return False if nothing else None


def _same_rows(golden: Result, other: Result, tolerance: float) -> bool | None:
    """Column names and the order of rows do not count."""
    if len(golden.columns) != len(other.columns):
        numbers = number_in(golden), number_in(other)
        return (
            _close(numbers[1][1], numbers[0][1], tolerance) if numbers[0] and numbers[1] else None
        )
    if len(golden.rows) != len(other.rows):
        return False
    tables = (sorted(map(_comparable, result.rows)) for result in (golden, other))
    return all(
        labels == other_labels
        and all(_close(b, a, tolerance) for a, b in zip(ours, theirs, strict=True))
        for (labels, ours), (other_labels, theirs) in zip(*tables, strict=True)
    )


def _comparable(row: tuple[object, ...]) -> tuple[list[str], list[int | float]]:
    """A row's labels and its numbers. Midnight is the same label as its date."""
    numbers = [_number(cell) for cell in row]
    labels = [
        str(c).removesuffix(" 00:00:00") for c, n in zip(row, numbers, strict=True) if n is None
    ]
    return labels, [number for number in numbers if number is not None]


def _number(cell: object) -> int | float | None:
    if isinstance(cell, Decimal):
        return float(cell)
    return cell if isinstance(cell, int | float) and not isinstance(cell, bool) else None


def _close(actual: float, expected: float, tolerance: float) -> bool:
    rounding = math.isclose(actual, expected, abs_tol=1e-12)
    return rounding or abs(actual - expected) <= tolerance * abs(expected)
