"""A count is 1 in every group, because the SELECT is grouped by the very thing that it counts.

`COUNT(*)` is always 1 when a table is grouped by its key, and so is `COUNT(DISTINCT x)` under
`GROUP BY x`. It is a defect when HAVING asks for more, or when the answer is nothing but a column
of ones. Beside other columns it is noted. `HAVING COUNT(*) > 1` on a key is a test for duplicates,
and gets no part.

    wrong: SELECT COUNT(DISTINCT customer_id) FROM orders WHERE customer_id > 0 GROUP BY customer_id
    right: SELECT COUNT(DISTINCT customer_id) FROM orders WHERE customer_id > 0
"""

from collections.abc import Callable, Iterator
from typing import Literal, Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.conditions import condition
from pytest_ledger.checks.operands import returned_values
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.syntax import operands, unwrap


class ConstantCount(Check):
    family = "constant_count"
    looks_at = (exp.Group,)

    used: Literal["in HAVING", "alone", "beside others"]

    @classmethod
    def find(cls, node: exp.Group, scope: Scope) -> Iterator[Self]:
        block, show = scope.block, scope.statement.show
        if not block.group_keys or block.group_keys != block.coarsest_keys:
            return
        having = block.query.args.get("having")
        for test in filter(None, map(condition, operands(having and having.this, exp.And))):
            count = test.subject
            if not isinstance(count, exp.Count) or not isinstance(test.constants[0], float):
                continue
            of_a_group_key = _counts_only(count, lambda each: each in block.group_keys)
            most = 1 if of_a_group_key else 2  # 2 would show a duplicate
            if any(test.holds((float(n), 0)) for n in range(most + 1)):
                continue
            if _is_at_most_one(count, scope) and scope.count(exp.true()):
                yield cls(subject=show(count), at=test.node, used="in HAVING")
                return
        for count in (each for each in block.outputs.values() if isinstance(each, exp.Count)):
            values = returned_values(count, scope) or []
            if len(values) > 1 and set(values) == {1} and _is_at_most_one(count, scope):
                alone = len(block.query.expressions) == 1
                yield cls(subject=show(count), at=count, used="alone" if alone else "beside others")
                return

    def grade(self) -> Verdict:
        note = f"The GROUP BY leaves {self.subject} one thing to count in each group"
        ends = {"in HAVING": "no group can pass HAVING", "alone": "the answer is a column of ones"}
        advice = "Group by something coarser, or join the rows that were to be counted."
        if self.used in ends:
            return Verdict(Grade.QUERY_DEFECT, f"{note}, so {ends[self.used]}.", advice)
        return Verdict(Grade.NOTED, f"{note}, so it is always 1.", advice)


def _counts_only(count: exp.Count, test: Callable[[exp.Expr], bool]) -> bool:
    """Whether it is a COUNT(DISTINCT ...) of values that all pass the test."""
    counted = count.this.expressions if isinstance(count.this, exp.Distinct) else []
    return bool(counted) and all(test(unwrap(each)) for each in counted)


def _is_at_most_one(count: exp.Count, scope: Scope) -> bool:
    fixed = scope.context.prover.fix(scope.block, values=scope.block.group_keys)
    return fixed.whole_row or _counts_only(count, fixed.covers)
