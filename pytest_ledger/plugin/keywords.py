"""Making `-k` take any part id or row name, and sparing it the rows it cannot select."""

import re
from collections.abc import Iterable, Sequence

import pytest

from pytest_ledger.grading.row import GradedRow

_WORD = r"[\w:+\-.\[\]\\/]+"  # all that pytest allows in one


def row_keyword(number: int) -> str:
    return f"row[{number}]"


class Keywords:
    """A `-k` expression, with a stand-in word for each whole part id or awkward row name in it.

    Only what has that exact id or name gets the stand-in, so `=Paid` does not select `=paid`.
    """

    def __init__(self, expression: str, rows: Sequence[GradedRow]) -> None:
        self.expression = expression.strip()
        self.stand_ins: dict[str, str] = {}
        self._required: str | None = None
        if not self.expression:
            return
        ids = {part.id for row in rows for part in row.ledger.parts if ":" in part.id}
        names = {row.line.name for row in rows if row.line.name}
        self._stand_in_for(ids | {name for name in names if not re.fullmatch(_WORD, name)})
        if re.match(r"\w+:\S*[(=#*]", self.expression):
            raise pytest.UsageError(f"-k names a part that no row has: {self.expression}")
        first = re.fullmatch(rf"({_WORD})(\s+and\s(?!.*\bor\b).*)?", self.expression, re.DOTALL)
        # Any other word may be a mark that a conftest adds to the items later.
        if first and any(_holds(self.of_row(row), first[1]) for row in rows):
            self._required = first[1]

    def of_row(self, row: GradedRow) -> list[str]:
        name = row.line.name or ""
        return [row_keyword(row.number), name, self.stand_ins.get(name, "")]

    def may_select(self, row: GradedRow) -> bool:
        if self._required is None:
            return True
        parts = row.ledger.parts
        words = [*self.of_row(row), *(part.id for part in parts), *(part.grade for part in parts)]
        return _holds(words, self._required)

    def _stand_in_for(self, texts: Iterable[str]) -> None:
        present = [text for text in texts if text in self.expression]
        for text in sorted(present, key=lambda text: (-len(text), text)):
            word = self.stand_ins[text] = f"exactly[{len(self.stand_ins)}]"
            whole = rf"(?<![^\s(]){re.escape(text)}(?![^\s)])"
            self.expression = re.sub(whole, word, self.expression)


def _holds(words: Iterable[str], wanted: str) -> bool:
    return wanted.lower() in "\n".join(words).lower()
