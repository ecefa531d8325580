"""Expected values as people write them: `$4,200,000.00`, `(1,200)`, `1 234,5`, `fact:<id>`."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from pytest_ledger.errors import LedgerError
from pytest_ledger.options import option
from pytest_ledger.statements.options import SheetOptions
from pytest_ledger.text import excerpt

_BLANKS = frozenset({"", "n/a", "na", "nan", "none", "null", "tbd", "?"})
_MAX_LENGTH = 100
_CURRENCY = re.compile(
    r"(?:US|CA|AU|NZ|HK|[ACRS])?\$|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN"
    r"|kr\.?|zł|Kč"
)
_MINUS = str.maketrans("\u2212\u2013\u2014\u2019", "---'")
_SIGNED = re.compile(r"\((?P<owed>.+)\)|-(?P<less>.+)|(?P<after>.+)-|\+?(?P<plain>.+)")


def _digits(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return re.compile(
        rf"(?=[{decimal}]?\d)(?P<whole>{grouped}|\d*)(?:[{decimal}](?P<part>\d*))?"
        r"(?P<power>[eE][+-]?\d{1,3})?"
    )


_DIGITS = {"point": _digits(".", ","), "comma": _digits(",", ".")}


class Expected(NamedTuple):
    value: float | str | None
    within: float | None = None


def half_a_digit(number: float | Decimal) -> float:
    """How far rounding to its last decimal can have moved a number. A whole one is exact."""
    if not isinstance(number, Decimal):  # a float keeps no trailing zeros
        number = Decimal(int(number) if number % 1 == 0 else str(number))
    _, digits, exponent = number.as_tuple()
    is_exact = exponent == 0 or (int(exponent) > 0 and len(digits) == 1)  # 212 and 1e6, not 1.2e6
    return 0.0 if is_exact else float(Decimal(5).scaleb(int(exponent) - 1))


def _figure(number: float | Decimal, within: float) -> Expected:
    is_long_integer = abs(int(number)) > 2**53 and not within
    return Expected(int(number) if is_long_integer else float(number), within)


class ExpectedValues:
    """Reads the expected values of one file, which settle the decimal mark for each other."""

    def __init__(
        self, given: Iterable[object], options: SheetOptions, usual_mark: str | None = "point"
    ) -> None:
        self._options = options
        readings = (_readings(value) for value in given if isinstance(value, str))
        shown = {mark for reading in readings if len(reading) == 1 for mark in reading}
        self._mark = usual_mark if not shown else shown.pop() if len(shown) == 1 else None

    def read(self, value: object, where: str) -> Expected:
        if isinstance(value, float) and math.isnan(value):  # how pandas writes a missing value
            return Expected(None)
        if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
            if not -1e308 < value < 1e308:
                raise LedgerError(f"{where}: the expected value is not a finite number")
            return _figure(value, half_a_digit(value))
        text = "" if value is None else str(value).strip()
        if text.casefold() in _BLANKS:
            return Expected(None)
        if text[:5].casefold() == "fact:" and text[5:]:
            return Expected(f"fact:{text[5:].strip()}")
        try:
            return self._number(text)
        except ValueError as problem:
            raise LedgerError(f"{where}: the expected value {excerpt(text)} {problem}") from None

    def _number(self, text: str) -> Expected:
        readings = _readings(text)
        if not readings:
            raise ValueError("is neither a number nor fact:<id>")
        if mark := self._options.decimal:
            if mark not in readings:
                raise ValueError(f"does not have a decimal {mark}")
        elif len(set(readings.values())) == 1:
            mark = next(iter(readings))
        elif not (mark := self._mark):
            raise ValueError(
                f"is {readings['point']} with a decimal point and {readings['comma']} with a "
                f"decimal comma; say which with {option('decimal', 'point|comma')}"
            )
        number = readings[mark]
        within = half_a_digit(number)
        if "%" in text and (number or self._options.percent):
            if not self._options.percent:
                raise ValueError(
                    f"could be {number / 100} or {number}; say which with "
                    f"{option('percent', 'fraction|points')}"
                )
            scale = 100 if self._options.percent == "fraction" else 1
            # Nobody counts in percent, so 12% is a rounded figure too.
            return _figure(number / scale, (within or 0.5) / scale)
        return _figure(number, within)


def _readings(text: str) -> dict[str, Decimal]:
    """The number under each decimal mark that makes sense of it."""
    if len(text := text.strip()) > _MAX_LENGTH:
        return {}
    if any(unicodedata.category(c) == "No" for c in text):  # a footnote's ¹ is not a digit
        return {}
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_MINUS).split())
    text = text.removeprefix("'").removeprefix("=").strip('"')
    bare = "".join(c for c in _CURRENCY.sub("", text) if unicodedata.category(c) != "Sc").strip()
    if bare == "-" and bare != text:  # how an accounting format shows zero
        bare = "0"
    if not (signed := _SIGNED.fullmatch(bare.removesuffix("%").strip())):
        return {}
    sign = "" if signed["plain"] else "-"
    digits = signed[signed.lastindex or 0].removesuffix("%").strip()
    readings = {}
    for mark, pattern in _DIGITS.items():
        if match := pattern.fullmatch(digits):
            whole = re.sub(r"\D", "", match["whole"])
            number = Decimal(f"{sign}{whole}.{match['part'] or ''}{match['power'] or ''}")
            if math.isfinite(number):
                readings[mark] = number
    return readings
