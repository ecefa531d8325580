"""WHERE runs before a window, so a start date also removes the earlier rows that the window needs.

A balance then starts from nothing, and a customer's first order since March is called their first.
It is a note when a partition has rows before the start as well as after it. It is never a defect,
since a total since that date may be meant. A total from 1 January is taken to be one.

    wrong: |
      SELECT id, SUM(total) OVER (ORDER BY placed_at, id) FROM orders
      WHERE placed_at >= '2025-03-01'
    right: |
      SELECT id, SUM(total) OVER (ORDER BY placed_at, id) FROM orders
      QUALIFY placed_at >= '2025-03-01'
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.both_kinds import things_with_both
from pytest_ledger.checks.operands import is_read
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.calendar import is_date, is_year
from pytest_ledger.checks.time.ranges import bounds, written_day
from pytest_ledger.checks.windows.over import Over
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import fields_read
from pytest_ledger.sql.syntax import is_constant
from pytest_ledger.sql.tracing import Traced, pieces
from pytest_ledger.text import how_many


class FilteredWindow(Check):
    family = "filtered_window"
    looks_at = (exp.Lag, exp.RowNumber, exp.FirstValue, exp.Sum, exp.Avg, exp.Count)
    accuses = False

    partitions: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        over = Over.of(node, scope)
        if over is None or not over.order or over.order[0].args.get("desc"):
            return
        if isinstance(node, exp.RowNumber) and not over.partition:
            return
        ordered_by = fields_read(over.keys[0])
        starts = [
            (block, test, value, start)
            for block in scope.statement.blocks
            for test, _ in block.conditions
            for value, start in _starts(test, scope)
            if is_constant(start) and fields_read(value) == ordered_by
        ]
        if len(starts) != 1:  # with two, the earlier one is there to feed the window
            return
        block, test, value, start = starts[0]
        day = written_day(start)
        at_new_year = is_year(value, scope) or (day and (day.month, day.day) == (1, 1))
        if at_new_year and isinstance(node, exp.Sum | exp.Count) and not _slides(over):
            return
        found = [
            next((p.node for p in pieces(Traced(key, scope.block)) if p.block is block), None)
            for key in (over.keys[0], *over.partition)
        ]
        keys = [key for key in found if key and not key.find(exp.AggFunc, exp.Window)]
        if len(keys) < len(found) or block.outer_columns or not is_read(node, scope):
            return
        own = scope if block is scope.block else Scope(scope.context, block)
        earlier = trees.sql("_1 < _2", value, start)
        cut = things_with_both(own.rows(test), keys[1:], (earlier, test), own)
        scope.probes += own.probes if own is not scope else ()
        if cut:
            yield cls(subject=scope.name(value), at=test, partitions=cut)

    def grade(self) -> Verdict:
        note = (
            f"The filter on {self.subject} runs before the window that is ordered by it, and "
            f"removes earlier rows from {how_many(self.partitions, 'partition')}."
        )
        return Verdict(Grade.NOTED, note, "If those rows should count, filter after the window.")


def _starts(test: exp.Expr, scope: Scope) -> list[tuple[exp.Expr, exp.Expr]]:
    if isinstance(test, exp.EQ) and is_constant(test.right) and is_year(test.left, scope):
        return [(test.left, test.right)]
    found = bounds(test, upper=False, strict=True)
    return [pair for pair in found if is_date(pair[0], scope) or is_year(pair[0], scope)]


def _slides(over: Over) -> bool:
    return over.frame is not None and over.frame.text("start").upper() != "UNBOUNDED"
