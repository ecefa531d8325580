"""A comparison with NULL is never true.

`= NULL`, `<> NULL`, `CASE x WHEN NULL` and the NULL in `IN (1, NULL)` match no row at all. It is a
defect when `IS NULL` or `IS NOT NULL` would give another answer.

    wrong: SELECT COUNT(*) FROM orders WHERE customer_id = NULL
    right: SELECT COUNT(*) FROM orders WHERE customer_id IS NULL
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.hidden_equals import with_null_test
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.syntax import is_constant, operands, outermost, undress
from pytest_ledger.text import how_many


class NullComparison(Check):
    family = "null_comparison"
    looks_at = (exp.EQ, exp.NEQ, exp.Case, exp.In)

    rows: int
    test: str

    @classmethod
    def find(cls, node: exp.Binary | exp.Case | exp.In, scope: Scope) -> Iterator[Self]:
        test = "IS NOT NULL" if isinstance(node, exp.NEQ) else "IS NULL"
        if isinstance(node, exp.Case | exp.In):
            value, instead = node.this, with_null_test(node, scope)
        else:
            value, other = sorted((node.left, node.right), key=lambda n: undress(n).key == "null")
            if not isinstance(undress(other), exp.Null):
                return
            if any(map(is_constant, operands(outermost(node, exp.Or), exp.Or))):
                return  # a filled-in template: NULL IS NULL OR x = NULL
            instead = [scope.edit.rewrite(node, f"_1 {test}", value)]
        if instead and (rows := scope.count(sql(f"_1 {test}", value), without=node)):
            name, mended = scope.name(value), f"with {test}"
            yield cls(subject=name, rows=rows, test=test, instead=instead, mended=mended)

    def grade(self) -> Verdict:
        rows = how_many(self.rows, "row")
        note = f"Comparing {self.subject} with NULL is never true; {self.test} matches {rows}."
        return Verdict(Grade.QUERY_DEFECT, note, f"Write {self.test}.")
