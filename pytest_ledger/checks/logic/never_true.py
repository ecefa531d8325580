"""A column is tested against its own table in a way that no row can pass.

No total is greater than the greatest total, and no id is missing from the list of all ids. It is a
defect when the subquery reads the same column of the same table with no filter, which usually means
that it names the wrong table or has lost its WHERE.

    wrong: SELECT id FROM orders WHERE total > (SELECT MAX(total) FROM orders)
    right: SELECT id FROM orders WHERE total = (SELECT MAX(total) FROM orders)
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.relations import Block, source_of
from pytest_ledger.sql.syntax import is_among, parent_of, unwrap
from pytest_ledger.sql.tables import Table

_KEEPS_ALL_VALUES = ("expressions", "from_", "distinct", "order")


class NeverTrue(Check):
    family = "never_true"
    looks_at = (exp.GT, exp.LT, exp.In)

    test: str

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        column, subquery = node.this, node.args.get("query") or node.expression
        inner = subquery.this.meta_get("relation") if isinstance(subquery, exp.Subquery) else None
        if not isinstance(inner, Block) or inner.outer_columns:
            return
        if any(value and key not in _KEEPS_ALL_VALUES for key, value in inner.query.args.items()):
            return
        listed, test = unwrap(inner.query.expressions[0]), parent_of(node)
        if isinstance(node, exp.In) and isinstance(test, exp.Not):
            words = "missing from the list of all its values"
        elif (type(node), type(listed)) in ((exp.GT, exp.Max), (exp.LT, exp.Min)):
            words = "above its own MAX" if isinstance(node, exp.GT) else "below its own MIN"
            listed, test = listed.this, node
        else:
            return
        one, other = source_of(column), source_of(listed)
        table = one.relation if one else None
        if not isinstance(table, Table) or not other or other.relation is not table:
            return
        if column.name != listed.name or not is_among(test, scope.block.where):
            return
        if scope.count(sql("_1 IS NOT NULL", column), without=node) and not scope.count(test):
            yield cls(subject=scope.name(column), test=words)

    def grade(self) -> Verdict:
        note = f"{self.subject} is never {self.test}, so no row can pass this test."
        return Verdict(
            Grade.QUERY_DEFECT, note, "Check the operator, and the subquery's table and filter."
        )
