"""The text that `strftime` or `substr` returns is compared with a number.

In SQLite, any text is greater than any number, so `strftime('%Y', day) = 2026` is never true and
`strftime('%H', at) >= 18` always is. On every engine, `strftime('%m', day) = '3'` misses '03'. It
is a defect when comparing numbers with numbers would give another answer.

    engine: sqlite
    setup: |
      CREATE TABLE orders (placed_on TEXT);
      INSERT INTO orders VALUES ('2025-11-02'), ('2026-02-01');
    wrong: SELECT COUNT(*) FROM orders WHERE strftime('%Y', placed_on) = 2026
    right: SELECT COUNT(*) FROM orders WHERE strftime('%Y', placed_on) = '2026'
"""

import re
from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import RANGE_TESTS, number_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.clause_edits import with_copies
from pytest_ledger.sql.lineage import inline
from pytest_ledger.sql.syntax import picked, unwrap


class TextFunction(Check):
    family = "text_function"
    looks_at = (exp.EQ, exp.NEQ, exp.In, exp.Between, exp.Case, *RANGE_TESTS)

    padded: bool

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        sides = _sides(node)
        padded = any(side.is_string and re.fullmatch(r"\d", side.name) for side in sides)
        if not padded and scope.engine != "sqlite":
            return
        for text in (side for side in sides if not isinstance(side, exp.Literal)):
            others = [side for side in sides if side is not text]
            if not others or not all(map(_is_digit if padded else _is_loose_number, others)):
                continue
            if not all(_returns_digits(picked(each), padded) for each in inline(text)):
                continue
            edit, place = scope.edit, next(n for n, side in enumerate(sides) if side is text)
            instead = set()
            for own in map(_sides, with_copies(node, scope.block)):
                if padded:
                    instead |= {edit.replace(s, f"'{s.name:0>2}'") for s in own if s.is_string}
                else:
                    instead.add(edit.rewrite(own[place], "CAST(_1 AS BIGINT)", own[place]))
            mended = "with two digits" if padded else "when it is cast to a number"
            yield cls(
                subject=edit.text(text), padded=padded, instead=sorted(instead), mended=mended
            )

    def grade(self) -> Verdict:
        if self.padded:
            note = f"{self.subject} always has two digits, and is compared with text that has one."
            return Verdict(Grade.QUERY_DEFECT, note, "Write the leading zero.")
        note = f"{self.subject} is text, which SQLite takes to be greater than any number."
        return Verdict(
            Grade.QUERY_DEFECT, note, "Cast it to a number, or put the number in quotes."
        )


def _sides(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.Case):
        return [unwrap(node.this), *(arm.this for arm in node.args["ifs"])] if node.this else []
    return [unwrap(side) for side in node.iter_expressions()]


def _is_digit(node: exp.Expr) -> bool:
    return node.is_string and node.name.isdecimal()


def _is_loose_number(node: exp.Expr) -> bool:
    """SQLite converts the text when the other side is a numeric column or a cast."""
    if isinstance(node, exp.Add | exp.Sub):
        return True
    return node.is_number or (isinstance(node, exp.AggFunc) and number_type(node) is not None)


def _returns_digits(call: exp.Expr, two: bool) -> bool:
    if not isinstance(call, exp.TimeToStr):
        return isinstance(call, exp.Substring) and not two
    return bool(re.fullmatch("%[mdHMSW]" if two else "(%[YmdHMSWwjs])+", call.text("format")))
