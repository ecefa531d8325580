"""COUNT of a condition counts the rows where it is false too, since it skips only NULL.

It is a defect when the condition is false for some row. So it is for `CASE ... ELSE 0`, and
`aggregation` reports the form with `THEN 1`. Nothing is said of a stored flag, of DISTINCT, or of a
flag that is also summed or divided by, to give a share of the rows where it is known.

    wrong: SELECT COUNT(status = 'cancelled') FROM orders
    right: SELECT COUNT(CASE WHEN status = 'cancelled' THEN 1 END) FROM orders
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.measures.amounts import undressed
from pytest_ledger.checks.operands import number_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import inline
from pytest_ledger.sql.syntax import branches, decorated, is_aggregate, number, undress, unwrap
from pytest_ledger.sql.tracing import Traced
from pytest_ledger.text import how_many


class CountCondition(Check):
    family = "count_condition"
    looks_at = (exp.Count,)

    rows: int

    @classmethod
    def find(cls, node: exp.Count, scope: Scope) -> Iterator[Self]:
        value = node.this
        if value is None or value.is_star or isinstance(value, exp.Distinct):
            return
        found = undressed(Traced(value, scope.block))
        fails = _failing(found.node)
        if fails is None or found.block.view != scope.block.view or not found.is_row_by_row:
            return
        if any(source.optional for source in found.path) or _counts_what_is_known(node, scope):
            return
        if isinstance(fails, exp.Boolean) and not _is_cast(value):
            test, mend = "NOT _1", "CASE WHEN _1 THEN 1 END"
        else:
            test, mend = "_1 = 0", "NULLIF(_1, 0)"
        if rows := scope.count(trees.sql(test, value)):
            is_here = not found.path and fails.parent is not None
            edit = (
                scope.edit.rewrite(fails, "NULL")
                if is_here
                else scope.edit.rewrite(value, mend, value)
            )
            yield cls(
                subject=scope.statement.show(value),
                rows=rows,
                instead=[edit],
                mended="when only the true rows count",
            )

    def grade(self) -> Verdict:
        rows = how_many(self.rows, "row")
        note = (
            f"COUNT skips only NULL, so it takes in the {rows} where {self.subject} is false or 0."
        )
        return Verdict(Grade.QUERY_DEFECT, note, "Count CASE WHEN ... THEN 1 END, with no ELSE.")


def _is_cast(value: exp.Expr) -> bool:
    return isinstance(inline(value)[0], exp.Cast) and number_type(value) is not None


def _failing(value: exp.Expr) -> exp.Expr | None:
    """What a row that fails the test gives, if the value is a test."""
    if isinstance(value, exp.Predicate | exp.Connector | exp.Not):
        nulled = isinstance(value, exp.Or) and isinstance(unwrap(value.right), exp.Null)
        return None if nulled else exp.false()
    choices = branches(value) if isinstance(value, exp.Case | exp.If) else []
    if len(choices) != 2 or number(choices[0]) in (0, 1):
        return None
    is_false = isinstance(choices[1], exp.Boolean) and not choices[1].this
    return choices[1] if is_false or (number(choices[1]) == 0 and number_type(value)) else None


def _counts_what_is_known(count: exp.Count, scope: Scope) -> bool:
    """As the COUNT does in `SUM(late) / COUNT(late)`."""
    if not isinstance(count.this, exp.Column):
        return False
    others = (n for n in scope.block.nodes if is_aggregate(n) and decorated(n) != decorated(count))
    if any(unwrap(count.this) in decorated(other).dfs() for other in others):
        return True
    division = count.find_ancestor(exp.Div, exp.Select)
    return isinstance(division, exp.Div) and undress(division.right) is decorated(count)
