"""The numbers in running text, for the `document_numbers` grid of a page or a PDF."""

import re
from collections.abc import Iterator
from decimal import Decimal

SHEET = "document_numbers"

_MULTIPLIERS = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9}
_NUMBER = re.compile(
    r"""(?<![\w.]) [£$€]?
    (?P<digits> -? (?: [0-9]{1,3} (?:,[0-9]{3}){1,10} | [0-9]{1,40} ) (?:\.[0-9]+)? )
    (?P<multiplier> (?a: \ ?(?:thousand|million|billion|bn) ) )?
    (?![\w.])""",
    re.VERBOSE | re.IGNORECASE,
)


def numbers_in(text: str) -> Iterator[tuple[str, int | float]]:
    """Each number as it is written, and its value."""
    for match in _NUMBER.finditer(text):
        multiplier = _MULTIPLIERS.get((match["multiplier"] or "").strip().lower(), 1)
        value = Decimal(match["digits"].replace(",", "")) * multiplier
        yield match[0], int(value) if value == value.to_integral_value() else float(value)


def collapse(text: str) -> str:
    return " ".join(text.split())
