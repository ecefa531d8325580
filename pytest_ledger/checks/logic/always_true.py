"""A condition that every row passes filters nothing.

`status <> 'void' OR status <> 'cancelled'` is true for a void order too, since that is not
cancelled. `customer_id = customer_id` compares a column with itself, in a join or in a subquery
that was meant to look at the outer row. Each is a defect when AND, or the other table's column,
would give another answer. A constant such as `1 = 1` is taken as meant.

    wrong: SELECT COUNT(*) FROM orders WHERE status <> 'paid' OR status <> 'cancelled'
    right: SELECT COUNT(*) FROM orders WHERE status <> 'paid' AND status <> 'cancelled'
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.conditions import Condition, condition, points
from pytest_ledger.checks.logic.subquery_binding import counterpart
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.clause_edits import chain, qualified, regroup
from pytest_ledger.sql.relations import Source, source_of, sources_in
from pytest_ledger.sql.syntax import is_negated


class AlwaysTrue(Check):
    family = "always_true"
    looks_at = (exp.Or, exp.EQ)

    other: str | None = None  # the column that it might have been compared with

    @classmethod
    def find(cls, node: exp.Binary, scope: Scope) -> Iterator[Self]:
        if isinstance(node, exp.EQ):
            yield from cls._with_itself(node, scope)
        elif not isinstance(node.parent, exp.Or):
            yield from cls._either(node, scope)

    @classmethod
    def _either(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        terms = chain(node, exp.Or)
        tests = [test for test in map(condition, terms) if test and test.is_range]
        if pair := next((pair for pair in combinations(tests, 2) if _cover_all(*pair)), None):
            own = [t for t in tests if t.comparable(pair[0]) and t.excludes_values]
            nodes = [test.node for test in (own if len(own) > 2 else pair)]
            instead = regroup(scope.edit, terms, nodes, "AND")
            yield cls(subject=scope.name(pair[0].subject), instead=instead, mended="with AND")

    @classmethod
    def _with_itself(cls, node: exp.EQ, scope: Scope) -> Iterator[Self]:
        block, source = scope.block, source_of(node.left)
        if source is None or node.left != node.right or is_negated(node):
            return
        joins = [join for term, join in block.conditions if term is node]
        for other in _meant(source, joins[0], scope) if joins else ():
            if column := counterpart(node.left, other, scope):
                sides = [scope.edit.written(side) for side in (node.right, node.left)]
                bare = [side for side in sides if not side.args.get("table")]
                text = qualified(scope.edit, other, column.name)
                instead = [scope.edit.replace((bare or sides)[0], text)]
                own, name = scope.name(node.left), scope.name(column)
                yield cls(subject=own, other=name, instead=instead, mended=f"with {name}")
                return

    def grade(self) -> Verdict:
        if self.other:
            note = f"{self.subject} is compared with itself, so the test links nothing."
            return Verdict(Grade.QUERY_DEFECT, note, f"Compare it with {self.other}.")
        note = f"Every value of {self.subject} passes one of these tests, so OR keeps them all."
        return Verdict(Grade.QUERY_DEFECT, note, "Use AND, so that a row must pass each test.")


def _cover_all(one: Condition, other: Condition) -> bool:
    """`x < 5 OR x >= 5` covers all on purpose. With an overlap, AND was meant."""
    if not one.comparable(other):
        return False
    met = {(one.holds(point), other.holds(point)) for point in points([one, other])}
    overlap = set(one.constants) != set(other.constants)
    return overlap and met == {(True, True), (True, False), (False, True)}


def _meant(source: Source, join: exp.Join | None, scope: Scope) -> list[Source]:
    """The sources that a test on `source` may have been meant to link it to."""
    block = scope.block
    own = list(block.sources.values())
    if join is not None and source in own:
        joined = next(place for place, each in enumerate(own) if each.join is join)
        return own[:joined][::-1] if own[joined] is source else [own[joined]]
    links = (sources_in(term, block) for term, _ in block.conditions)
    linked = {each for read in links if source in read for each in read}
    nested = block.parent and any(each.relation is block for each in block.parent.subqueries)
    outer = block.parent.sources.values() if block.parent and nested else ()
    return [each for each in (*(s for s in own if s not in linked), *outer) if each is not source]
