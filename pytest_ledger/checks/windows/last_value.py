"""With ORDER BY and no frame, LAST_VALUE stops at the current row.

So it gives each row its own value back. It is a defect when that is so for every row, and the last
value of the whole partition would give another answer. It is a note when ties in the order make it
differ on some rows. With IGNORE NULLS it fills gaps, and is left alone.

    wrong: SELECT id, LAST_VALUE(total) OVER (PARTITION BY customer_id ORDER BY id) FROM orders
    right: |
      SELECT id, FIRST_VALUE(total) OVER (PARTITION BY customer_id ORDER BY id DESC) FROM orders
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.windows.over import Over
from pytest_ledger.ledger import Grade
from pytest_ledger.text import Edit

_WHOLE = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"


class LastValue(Check):
    family = "last_value"
    looks_at = (exp.LastValue,)

    rows_from_ties: int

    @classmethod
    def find(cls, node: exp.LastValue, scope: Scope) -> Iterator[Self]:
        over = Over.of(node, scope)
        if over is None or over.frame or not over.order or over.node.find(exp.IgnoreNulls):
            return
        others = 0
        if over.may_tie():
            others = over.count([over.node, node.this], {"n": "_1 IS DISTINCT FROM _2"})["n"]
        yield cls(
            subject=scope.name(node.this),
            at=over.node,
            rows_from_ties=others,
            instead=[_whole_frame(over.node, scope)],
            mended="over the whole partition",
        )

    def grade(self) -> Verdict:
        stops = f"LAST_VALUE of {self.subject} has no frame, so it stops at the current row"
        if self.rows_from_ties:
            return Verdict(Grade.NOTED, f"{stops} and those that tie with it.", f"Add {_WHOLE}.")
        note = f"{stops} and gives every row its own value."
        return Verdict(Grade.QUERY_DEFECT, note, f"Add {_WHOLE}.")


def _whole_frame(window: exp.Window, scope: Scope) -> Edit:
    edit, frame = scope.edit, scope.edit.keywords(_WHOLE)
    if edit.text(window).endswith(")"):
        bracket = edit.span(window)[1] - 1
        return Edit(bracket, bracket, f" {frame}")
    name = edit.written(window).args["alias"]
    return edit.replace(name, f"({edit.text(name)} {frame})")
