"""Each row is rounded before the sum, and the roundings add up to a real difference.

It is a note when the sum is off by at least one unit of the rounding, such as a cent. It is never a
defect, since rounding each line is often the rule.

    setup: CREATE TABLE tasks (minutes INTEGER); INSERT INTO tasks VALUES (20), (25), (25);
    wrong: SELECT SUM(ROUND(minutes / 60.0)) FROM tasks
    right: SELECT ROUND(SUM(minutes / 60.0)) FROM tasks
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_aggregated, over_rows
from pytest_ledger.checks.operands import number_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.syntax import is_constant, number
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.sql.tracing import Traced, behind
from pytest_ledger.text import how_many


class RoundedSum(Check):
    family = "rounded_sum"
    looks_at = (exp.Sum,)
    accuses = False

    groups: int

    @classmethod
    def find(cls, node: exp.Sum, scope: Scope) -> Iterator[Self]:
        found, aggregate = behind(Traced(node.this, scope.block)), over_rows(node, scope.block)
        digits = _digits(found.node)
        if digits is None or aggregate is None or not found.is_row_by_row:
            return
        exact = found.beside(found.node.this)
        if number_type(exact.node) is not ColumnType.NUMBER or is_constant(exact.node):
            return
        test = f"ABS(SUM(_1) - SUM(_2)) >= {0.999 * 10**-digits:.12f}"
        if groups := count_aggregated(scope, aggregate, test, node.this, exact):
            yield cls(subject=scope.name(exact.node), groups=groups)

    def grade(self) -> Verdict:
        note = (
            f"{self.subject} is rounded row by row and then summed. That misses the exact sum by "
            f"a whole unit of the rounding or more in {how_many(self.groups, 'group')}."
        )
        return Verdict(Grade.NOTED, note, "Sum first, and round the result.")


def _digits(node: exp.Expr) -> float | None:
    """How many decimals it keeps, if it rounds."""
    if isinstance(node, exp.Round):
        digits = number(node.args.get("decimals") or trees.integer(0))
    elif (
        isinstance(node, exp.Cast) and node.to.is_type("decimal") and len(node.to.expressions) == 2
    ):
        digits = number(node.to.expressions[1].this)
    else:
        return None
    return digits if digits is not None and abs(digits) < 9 else None
