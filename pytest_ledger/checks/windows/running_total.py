"""A running total with no frame gives all the rows that tie in its order the same, final value.

It is a note when rows tie and are shown one by one. It is never a defect, since each day's closing
total may be meant. Writing the frame out says that it is.

    setup: |
      CREATE TABLE entries (id INTEGER, booked_on DATE, amount INTEGER);
      INSERT INTO entries VALUES (1, '2026-03-02', 30), (2, '2026-03-02', 20);
    wrong: SELECT id, SUM(amount) OVER (ORDER BY booked_on) FROM entries
    right: SELECT id, SUM(amount) OVER (ORDER BY booked_on, id) FROM entries
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import is_read
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.windows.missing_partition import crossed_entity
from pytest_ledger.checks.windows.over import Over
from pytest_ledger.ledger import Grade
from pytest_ledger.text import how_many


class RunningTotal(Check):
    family = "running_total"
    looks_at = (exp.Sum, exp.Count)
    accuses = False

    ties: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        over = Over.of(node, scope)
        if over is None or over.frame or not over.order or not is_read(node, scope):
            return
        if all(key in over.partition for key in over.keys):
            return  # a total of the partition
        if (ties := over.tied_groups()) and not crossed_entity(over):
            yield cls(subject=over.subject, at=over.node, ties=ties)

    def grade(self) -> Verdict:
        note = (
            f"Rows tie on {self.subject} in {how_many(self.ties, 'place')}, and the running total "
            "of each takes in all that tie with it."
        )
        return Verdict(Grade.NOTED, note, "To add row by row, add a tie-breaker to its ORDER BY.")
