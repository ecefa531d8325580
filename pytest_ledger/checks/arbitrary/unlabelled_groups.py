"""The answer has one row for each group, and nothing that says which group a row is.

`SELECT MAX(total) FROM orders GROUP BY status` returns several numbers in an order that the engine
chooses. Either one overall figure was meant, or the group's column is missing. It is noted when the
statement returns several such rows with no ORDER BY.

    wrong: SELECT MAX(total) FROM orders GROUP BY status
    right: SELECT status, MAX(total) FROM orders GROUP BY status
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import number_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.naming import stem
from pytest_ledger.sql.syntax import folds_group, undress


class UnlabelledGroups(Check):
    family = "unlabelled_groups"
    looks_at = (exp.Group,)
    accuses = False

    @classmethod
    def find(cls, node: exp.Group, scope: Scope) -> Iterator[Self]:
        block, result = scope.block, scope.context.result
        if block is not scope.statement.root or not result or len(result.rows) < 2:
            return
        if block.distinct or block.query.args.get("order"):
            return
        if all(_is_a_figure(undress(output), scope) for output in block.outputs.values()):
            yield cls()

    def grade(self) -> Verdict:
        note = "The answer has a row for each group, but no column says which group a row is."
        return Verdict(
            Grade.NOTED, note, "Select the grouped column, or drop GROUP BY for one figure."
        )


def _is_a_figure(output: exp.Expr, scope: Scope) -> bool:
    """The MIN of a name or a key may well label its group."""
    if isinstance(output, exp.Min | exp.Max):
        field = scope.field(output.this)
        is_key = field and (field.is_key or stem(field) is not None)
        return number_type(output.this) is not None and not is_key
    return isinstance(output, exp.Count | exp.Sum | exp.Avg) and folds_group(output)
