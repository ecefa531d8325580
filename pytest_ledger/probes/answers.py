"""What a probe gave, and how that is written down."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pytest_ledger.warehouse import Result

_FORMULA = tuple("=+-@\t\r")


@dataclass(frozen=True)
class Answer:
    """A probe and its result, which is None if it failed or was not sent."""

    sql: str
    result: Result | None
    failure: str | None = None
    cause: str | None = None  # of a failure of the kind `invalid`

    @cached_property
    def counts(self) -> tuple[int, ...] | None:
        """The one line of a probe that only counts."""
        return tuple(int(cell or 0) for cell in self.result.rows[0]) if self.result else None

    @cached_property
    def csv(self) -> bytes:
        """Zero bytes stand for a probe that failed."""
        return as_csv([self.result.columns, *self.result.rows]) if self.result else b""

    @property
    def why_not(self) -> str:
        return f"its probe gave no answer ({self.failure})"


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in which no text is taken for a formula when a spreadsheet opens it."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{c}" if isinstance(c, str) and c.startswith(_FORMULA) else c for c in row]
        for row in rows
    )
    return text.getvalue().encode(errors="backslashreplace")
