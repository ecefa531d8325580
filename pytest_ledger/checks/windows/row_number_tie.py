"""ROW_NUMBER keeps the first rows of each group, and its order ties on rows that differ.

The engine then chooses, and may choose otherwise tomorrow. It is a note when rows tie across the
cut and differ in a column that is read later. It is never a defect, since any one of them may do.

    wrong: |
      SELECT customer_id, total FROM orders
      QUALIFY ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY customer_id) = 1
    right: |
      SELECT customer_id, total FROM orders
      QUALIFY ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY placed_at DESC, id) = 1
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.windows.over import Over
from pytest_ledger.ledger import Grade
from pytest_ledger.text import how_many


class RowNumberTie(Check):
    family = "row_number_tie"
    looks_at = (exp.RowNumber,)
    accuses = False

    ties: int

    @classmethod
    def find(cls, node: exp.RowNumber, scope: Scope) -> Iterator[Self]:
        over = Over.of(node, scope)
        cut = next(over.cuts(), None) if over else None
        if over and cut and (ties := over.tied_groups(across=cut[1])):
            yield cls(subject=over.subject, at=over.node, ties=ties)

    def grade(self) -> Verdict:
        note = (
            f"In {how_many(self.ties, 'group')}, ROW_NUMBER has to choose among rows that tie in "
            "its order and differ in what is read later, so the row that is kept is arbitrary."
        )
        return Verdict(Grade.NOTED, note, "Add a key to its ORDER BY that breaks the tie.")
