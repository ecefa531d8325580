"""A comparison with NULL is never true.

`= NULL` and `<> NULL` are unknown for every row, so no row passes them. It is a defect when
`IS NULL` or `IS NOT NULL` would give another answer.

    wrong: SELECT COUNT(*) FROM orders WHERE customer_id = NULL
    right: SELECT COUNT(*) FROM orders WHERE customer_id IS NULL
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.plural import how_many
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.syntax import is_constant, operands, outermost, undress


class NullComparison(Check):
    family = "null_comparison"
    looks_at = (exp.EQ, exp.NEQ)

    rows: int
    test: str

    @classmethod
    def find(cls, node: exp.Binary, scope: Scope) -> Iterator[Self]:
        value, other = sorted((node.left, node.right), key=lambda n: undress(n).key == "null")
        if not isinstance(undress(other), exp.Null):
            return
        if any(map(is_constant, operands(outermost(node, exp.Or), exp.Or))):
            return  # a filled-in template: NULL IS NULL OR x = NULL
        test = "IS NULL" if isinstance(node, exp.EQ) else "IS NOT NULL"
        if rows := scope.count(sql(f"_1 {test}", value), without=node):
            yield cls(
                subject=scope.name(value),
                rows=rows,
                test=test,
                instead=[scope.edit.rewrite(node, f"_1 {test}", value)],
                mended=f"with {test}",
            )

    def grade(self) -> Verdict:
        rows = how_many(self.rows, "row")
        note = f"Comparing {self.subject} with NULL is never true; {self.test} matches {rows}."
        return Verdict(Grade.QUERY_DEFECT, note, f"Write {self.test}.")
