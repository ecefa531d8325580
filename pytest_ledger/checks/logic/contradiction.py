"""Conditions on one column that cannot hold together let no row through.

`status = 'paid' AND status = 'shipped'` asks one row for two values, and `BETWEEN 20 AND 10` has
its bounds the wrong way round. It is a defect when OR, or the swapped bounds, would give another
answer. A constant such as `1 = 0` is taken as meant. There is no fix when the statement may
ask for things that have a row of each kind, which takes INTERSECT or HAVING.

    wrong: SELECT COUNT(*) FROM orders WHERE total BETWEEN 500 AND 100
    right: SELECT COUNT(*) FROM orders WHERE total BETWEEN 100 AND 500
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.both_kinds import rows_without, things_with_both
from pytest_ledger.checks.logic.conditions import Condition, condition, points
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.what_if import what_if
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.clause_edits import chain, regroup
from pytest_ledger.sql.relations import source_of
from pytest_ledger.sql.syntax import folds_group, is_among
from pytest_ledger.sql.views import rewritten
from pytest_ledger.text import Edit, how_many


class Contradiction(Check):
    family = "contradiction"
    looks_at = (exp.And, exp.Between)

    rows: int | None = None  # between the swapped bounds
    both: int = 0  # things that have a row of each kind

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        if isinstance(node, exp.Between):
            yield from cls._reversed(node, scope)
        elif not isinstance(node.parent, exp.And):
            yield from cls._exclusive(node, scope)

    @classmethod
    def _reversed(cls, node: exp.Between, scope: Scope) -> Iterator[Self]:
        test, low, high = condition(node), node.args["low"], node.args["high"]
        if test is None or any(map(test.holds, points([test]))):
            return
        if rows := scope.count(sql("_1 BETWEEN _2 AND _3", node.this, high, low), without=node):
            name, swap = scope.name(node.this), _swapped(low, high, scope)
            yield cls(subject=name, rows=rows, instead=swap, mended="with them swapped")

    @classmethod
    def _exclusive(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        terms = chain(node, exp.And)
        tests = [test for test in map(condition, terms) if test]
        pair = next((pair for pair in combinations(tests, 2) if _exclude(*pair)), None)
        if pair is None:
            return
        one, other = pair
        if scope.count(one.node, other.node, without=one.node):
            return  # to this engine, 'a' and 'A' are equal
        lists = not one.is_range and not other.is_range
        own = [t for t in tests if lists and t.comparable(one) and not t.is_range] or [one, other]
        either = regroup(scope.edit, terms, [test.node for test in own], "OR")
        found = cls(subject=scope.name(one.subject), instead=either, mended="with OR")
        if found_both := _listed_with_both(one, other, scope):
            found.size = what_if(scope.context, rewritten(scope.statement, either))
            found.both, found.instead = found_both, ()
        elif isinstance(one.node, exp.GT | exp.GTE) and isinstance(other.node, exp.LT | exp.LTE):
            found.or_instead = _swapped(one.node.right, other.node.right, scope)
        if found.instead or found.size:
            yield found

    def grade(self) -> Verdict:
        if self.rows is not None:
            note = f"The bounds on {self.subject} are the wrong way round, so nothing lies between"
            note += f" them. Swapped, they take in {how_many(self.rows, 'row')}."
            return Verdict(Grade.QUERY_DEFECT, note, "Put the lower bound first.")
        note = f"No row can meet these conditions on {self.subject} at the same time."
        advice = "Use OR for rows that meet either."
        if self.both:
            advice += " For things that have a row of each kind, use INTERSECT or HAVING."
        return Verdict(Grade.QUERY_DEFECT, note, advice)


def _exclude(one: Condition, other: Condition) -> bool:
    if not one.comparable(other):
        return False
    met = [(one.holds(point), other.holds(point)) for point in points([one, other])]
    return (True, True) not in met and (True, False) in met and (False, True) in met


def _swapped(one: exp.Expr, other: exp.Expr, scope: Scope) -> list[Edit]:
    edit = scope.edit
    return [edit.replace(one, edit.text(other)), edit.replace(other, edit.text(one))]


def _listed_with_both(one: Condition, other: Condition, scope: Scope) -> int:
    """How many values of the columns that the SELECT lists come with a row of each kind."""
    block = scope.block
    outputs = [each for each in block.outputs.values() if each != one.subject]
    folds = filter(folds_group, block.nodes)
    counted = (fold.this.expressions for fold in folds if isinstance(fold.this, exp.Distinct))
    listed = [each for each in (*outputs, *(c for own in counted for c in own)) if source_of(each)]
    if not listed or not all(is_among(t.node, block.where) for t in (one, other)):
        return 0
    kinds = one.node, other.node
    return things_with_both(rows_without(kinds, scope), listed, kinds, scope)
