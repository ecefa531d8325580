"""A group's latest date is shown beside the MAX of a label, and no row holds that pair.

MAX of a text is the last in the alphabet, whatever its date. It is a note when the two come from
different rows, and so it is for MIN. Two numbers or two dates are left alone.

    setup: |
      CREATE TABLE events (order_id INTEGER, day DATE, status TEXT);
      INSERT INTO events VALUES (1, '2026-03-01', 'shipped'), (1, '2026-03-04', 'delivered');
    wrong: SELECT order_id, MAX(day), MAX(status) FROM events GROUP BY order_id
    right: SELECT order_id, MAX(day), arg_max(status, day) FROM events GROUP BY order_id
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_groups
from pytest_ledger.checks.operands import text_field
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.calendar import is_date
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.syntax import is_constant
from pytest_ledger.text import how_many


class UnpairedMax(Check):
    family = "unpaired_max"
    looks_at = (exp.Max, exp.Min)
    accuses = False

    date: str
    groups: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        shown = [
            o for o in scope.block.outputs.values() if type(o) is type(node) and not o.expressions
        ]
        if len(shown) < 2 or not any(node is each for each in shown) or scope.block.outer_columns:
            return
        dates = [each.this for each in shown if is_date(each.this, scope)]
        if not dates or not text_field(node.this, scope) or is_date(node.this, scope):
            return
        keys = [key for key in scope.block.group_keys if not is_constant(key)]
        latest = trees.window(
            type(node)(this=dates[0].copy()), (k.copy() for k in keys), [], scope.engine
        )
        own = f"{node.key}(CASE WHEN _2 = _3 THEN _1 END) <> {node.key}(_1)"
        if groups := count_groups(scope, keys, own, node.this, dates[0], latest):
            yield cls(subject=scope.name(node.this), date=scope.name(dates[0]), groups=groups)

    def grade(self) -> Verdict:
        note = (
            f"{self.subject} is picked by the alphabet, and in {how_many(self.groups, 'group')} it "
            f"is not from the row that has the {self.date} shown beside it."
        )
        return Verdict(Grade.NOTED, note, "Take both from one row, with ROW_NUMBER or arg_max.")
