"""ANY_VALUE, FIRST and DISTINCT ON pick any one of a group's values.

That is harmless when the rows of each group agree. It is noted when they differ, nothing orders
them or the order leaves them tied, as in ARG_MAX, and the value reaches the result. It is never a
defect, since any one may do.

    wrong: SELECT customer_id, ANY_VALUE(total) FROM orders GROUP BY customer_id
    right: SELECT customer_id, MAX(total) FROM orders GROUP BY customer_id
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.arbitrary.choices import another_pick, first_change, mixed_groups
from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_groups
from pytest_ledger.checks.operands import is_read
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.syntax import decorated, unwrap
from pytest_ledger.text import how_many


class AnyValue(Check):
    family = "any_value"
    looks_at = (exp.AnyValue, exp.First, exp.Last, exp.ArgMax, exp.ArgMin, exp.Distinct)
    accuses = False

    groups: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        if isinstance(node, exp.Distinct):
            yield from cls._distinct_on(node, scope)
            return
        block, value = scope.block, node.this
        if isinstance(value, exp.HavingMax) or not is_read(node, scope):
            return
        if isinstance(decorated(node), exp.Window | exp.Filter | exp.WithinGroup):
            return
        if isinstance(value, exp.Order) or isinstance(node, exp.ArgMax | exp.ArgMin):
            yield from cls._ordered(node, scope)
        elif scope.context.prover.fix(block, values=block.group_keys).covers(value):
            return
        elif groups := mixed_groups(value, scope, returned=True):
            yield cls(subject=scope.name(value), groups=groups)

    @classmethod
    def _ordered(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        edit, value = scope.edit, node.this
        if scope.engine != "duckdb" or node.args.get("count"):
            return  # no other engine can be told how to break such a tie
        if isinstance(value, exp.Order):
            value, keys = value.this, [key.this for key in value.expressions]
        else:
            keys = [node.expression]
        if not (groups := _tied([*scope.block.group_keys, *keys], scope)):
            return
        breakers = [edit.text(value) + edit.keywords(way) for way in ("", " DESC")]
        if isinstance(node.this, exp.Order):
            picks = [edit.after(node.this.expressions[-1], f", {each}") for each in breakers]
        else:
            template = f"ANY_VALUE(_1 ORDER BY _2{' DESC' * isinstance(node, exp.ArgMax)}, _3)"
            picks = [edit.rewrite(node, template, value, keys[0], each) for each in breakers]
        if (pick := first_change(picks, scope)) is not None:
            yield cls(subject=scope.name(value), groups=groups, **pick)

    @classmethod
    def _distinct_on(cls, node: exp.Distinct, scope: Scope) -> Iterator[Self]:
        block, order = scope.block, scope.block.query.args.get("order")
        if not node.args.get("on") or block.grouped:
            return
        on = [block.sorted_by(unwrap(key)) for key in node.args["on"].expressions]
        groups = _tied(list(dict.fromkeys([*on, *block.sort_keys])), scope)
        leading = [] if order else scope.edit.written(node).args["on"].expressions
        first = [scope.edit.text(key) for key in leading]
        if groups and (pick := another_pick(block.query, scope, first)) is not None:
            yield cls(subject="DISTINCT ON", groups=groups, **pick)

    def grade(self) -> Verdict:
        groups = how_many(self.groups, "group")
        note = f"The engine picks any one row for {self.subject}, from several in {groups}."
        return Verdict(Grade.NOTED, note, "Say which row is meant with an ORDER BY, MIN or MAX.")


def _tied(keys: list[exp.Expr], scope: Scope) -> int:
    """How many values of the keys several rows share."""
    if any(key.find(exp.Window) for key in keys):
        return 0
    if scope.context.prover.fix(scope.block, values=keys).whole_row:
        return 0
    return count_groups(scope, keys, "COUNT(_1) > 1", trees.integer(1))
