"""An average of a CASE with ELSE 0 takes in the rows that the CASE seems to leave out.

It is a note when some rows take the ELSE, and THEN is an amount that the condition does not test.
It is never a defect, since an amount for each row of any kind may be meant.

    wrong: SELECT AVG(CASE WHEN status = 'cancelled' THEN total ELSE 0 END) FROM orders
    right: SELECT AVG(CASE WHEN status = 'cancelled' THEN total END) FROM orders
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import fields_read
from pytest_ledger.sql.syntax import branches, is_constant, number
from pytest_ledger.sql.tracing import Traced, behind


class AverageElseZero(Check):
    family = "average_else_zero"
    looks_at = (exp.Avg,)
    accuses = False

    @classmethod
    def find(cls, node: exp.Avg, scope: Scope) -> Iterator[Self]:
        choice = behind(Traced(node.this, scope.block)).node
        values = branches(choice) if isinstance(choice, exp.Case | exp.If) else []
        if len(values) != 2 or number(values[1]) != 0 or is_constant(values[0]):
            return
        test = choice.this or choice.args["ifs"][0].this
        if fields_read(test).isdisjoint(fields_read(values[0])) and scope.count(
            trees.sql("_1 = 0", node.this)
        ):
            instead = [scope.edit.rewrite(values[1], "NULL")]
            yield cls(subject=scope.name(values[0]), instead=instead, mended="without those rows")

    def grade(self) -> Verdict:
        note = f"The average of {self.subject} counts each row that fails the condition as a 0."
        return Verdict(Grade.NOTED, note, "To leave those rows out, drop the ELSE 0.")
