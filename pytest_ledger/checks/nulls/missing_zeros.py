"""A search for the fewest leaves out those that have none.

An inner join drops a customer with no orders before they can be counted, so `HAVING COUNT(*) < 3`
and `ORDER BY COUNT(*) LIMIT 1` never see a count of 0. It is noted when such rows exist. It is
never a defect, since only those with at least one may be meant.

    setup: |
      CREATE TABLE shops (id INTEGER PRIMARY KEY);
      CREATE TABLE sales (shop_id INTEGER REFERENCES shops (id));
      INSERT INTO shops VALUES (1), (2);
      INSERT INTO sales VALUES (1);
    wrong: |
      SELECT s.id FROM shops s JOIN sales x ON x.shop_id = s.id
      GROUP BY s.id HAVING COUNT(x.shop_id) < 3
    right: |
      SELECT s.id FROM shops s LEFT JOIN sales x ON x.shop_id = s.id
      GROUP BY s.id HAVING COUNT(x.shop_id) < 3
"""

import math
from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.conditions import condition
from pytest_ledger.checks.nulls.outer_joins import count_where
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.relations import Block, Source, source_of, sources_in
from pytest_ledger.sql.syntax import undress
from pytest_ledger.text import how_many


class MissingZeros(Check):
    family = "missing_zeros"
    looks_at = (exp.Group,)
    accuses = False

    rows: int
    counted: str

    @classmethod
    def find(cls, node: exp.Group, scope: Scope) -> Iterator[Self]:
        block = scope.block
        if len(block.joined) < 2 or block.outer_columns:
            return
        total = _wanted_low(block)
        if total is None or any(source.optional or source.needs for source in block.joined):
            return
        for key, other in _equated(block):
            parent, child = source_of(key), source_of(other)
            if not parent or not child or parent is child or parent in sources_in(total, block):
                continue
            grouped = _is_grouped_by(parent, other, block)
            if not grouped or scope.context.prover.unique(child.relation, [other.name]):
                continue
            rows = Rows.alone(scope.context, block, [parent])
            partners = Rows.alone(scope.context, block, [child])
            equal = trees.sql("_1 = _2", key, other)
            partner = partners.selecting({"one": trees.integer(1)}, [equal])
            count = count_where(rows, exp.Not(this=exp.Exists(this=partner)), scope)
            if count and _is_unique(key, parent, scope):
                yield cls(subject=parent.label, at=total, rows=count, counted=child.label)
                return

    def grade(self) -> Verdict:
        drops = f"the inner join drops {how_many(self.rows, 'row')} of {self.subject}"
        note = f"The statement looks for low totals, but {drops} with nothing in {self.counted}."
        return Verdict(Grade.NOTED, note, "Use a LEFT JOIN, so that those count as 0.")


def _wanted_low(block: Block) -> exp.Expr | None:
    """The COUNT or SUM that would be chosen if it were 0."""
    having, order = block.query.args.get("having"), block.query.args.get("order")
    if having:
        test = condition(having.this)
        if not test or not isinstance(test.constants[0], float) or test.holds((math.inf, 0)):
            return None
        total = test.subject if test.holds((0.0, 0)) and test.holds((0.0, 1)) else None
    elif order and block.limit and not order.expressions[0].args.get("desc"):
        total = block.sorted_by(order.expressions[0].this)
    else:
        return None
    return total if total and isinstance(undress(total), exp.Count | exp.Sum) else None


def _is_unique(key: exp.Expr, parent: Source, scope: Scope) -> bool:
    rows = Rows.alone(scope.context, scope.block, [parent])
    repeats = {"repeats": trees.sql("COUNT(_1) - COUNT(DISTINCT _1)", key)}
    return not scope.counts(rows.finish(rows.selecting(repeats)))["repeats"]


def _equated(block: Block) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    for test, _ in block.conditions:
        if isinstance(test, exp.EQ):
            yield from ((test.left, test.right), (test.right, test.left))


def _is_grouped_by(parent: Source, reference: exp.Expr, block: Block) -> bool:
    """Whether each group is a row of the parent, or some that look alike."""
    own = [key for key in block.group_keys if key != reference]
    return all(sources_in(key, block) == [parent] for key in own)
