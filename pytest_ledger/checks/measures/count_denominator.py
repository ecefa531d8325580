"""A ratio divides by COUNT of a column with NULLs, while its top takes in rows where that is NULL.

It is a note when there are such rows, so that the two sides cover different rows. It is never a
defect, since a cost for each tracked parcel may be meant.

    setup: |
      CREATE TABLE parcels (tracking_no TEXT, cost INTEGER);
      INSERT INTO parcels VALUES ('T1', 6), (NULL, 4);
    wrong: SELECT SUM(cost) / COUNT(tracking_no) FROM parcels
    right: SELECT SUM(cost) / COUNT(*) FROM parcels
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.measures.amounts import undressed
from pytest_ledger.checks.operands import can_hold_null, number_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.lineage import inline, origin_of
from pytest_ledger.sql.syntax import is_aggregate
from pytest_ledger.sql.tracing import Traced, pieces
from pytest_ledger.text import how_many


class CountDenominator(Check):
    family = "count_denominator"
    looks_at = (exp.Div,)
    accuses = False

    rows: int

    @classmethod
    def find(cls, node: exp.Div, scope: Scope) -> Iterator[Self]:
        bottom = undressed(Traced(node.right, scope.block))
        column = bottom.node.this if isinstance(bottom.node, exp.Count) else None
        if not isinstance(column, exp.Column) or not can_hold_null(column):
            return
        origin = origin_of(inline(column)[0])
        if origin is None or any(source.optional for source in origin.path):
            return  # a count of an outer join's matches
        tops = [p for p in pieces(Traced(node.left, scope.block)) if is_aggregate(p.node)]
        if len(tops) != 1 or tops[0].block is not bottom.block:
            return
        top = Aggregate(bottom.block, tops[0].node)
        if top.windowed or top.distinct or top.value == column:
            return
        tests = [trees.is_null(column.copy()), *([top.filter] if top.filter else [])]
        if isinstance(top.call, exp.Sum) and top.value and number_type(top.value):
            tests.append(trees.sql("_1 <> 0", top.value))
        elif not isinstance(top.call, exp.Count | exp.CountIf):
            return
        elif top.value:
            tests.append(trees.not_null(top.value.copy()))
        own = Scope(scope.context, bottom.block) if bottom.path else scope
        if rows := own.count(*tests):
            instead = [scope.edit.replace(column, "*")]
            yield cls(
                subject=scope.name(column), rows=rows, instead=instead, mended="with COUNT(*)"
            )

    def grade(self) -> Verdict:
        note = (
            f"The top of this ratio takes in {how_many(self.rows, 'row')} where {self.subject} is "
            "NULL, and the COUNT under it does not."
        )
        return Verdict(Grade.NOTED, note, "Divide by COUNT(*), or leave those rows out of both.")
