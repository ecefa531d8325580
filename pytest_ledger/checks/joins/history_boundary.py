"""A date falls in one version of a history, and not in two.

In many histories a version ends on the day that the next one starts. A join that includes both
ends, with `BETWEEN` or `<=`, finds two versions on that day. It is a defect when a row falls on
such a day and the answer changes. The history is known by its dates, whatever they are called.
Nothing is said where each version ends the day before the next, or where two ranges are compared.

    setup: |
      CREATE TABLE prices (sku TEXT, price INTEGER, starts DATE, ends DATE);
      INSERT INTO prices VALUES
        ('A', 10, '2026-01-01', '2026-02-01'), ('A', 12, '2026-02-01', '9999-12-31');
      CREATE TABLE sales (sku TEXT, sold DATE);
      INSERT INTO sales VALUES ('A', '2026-01-15'), ('A', '2026-02-01');
    wrong: |
      SELECT SUM(p.price) FROM sales s
      JOIN prices p ON p.sku = s.sku AND s.sold BETWEEN p.starts AND p.ends
    right: |
      SELECT SUM(p.price) FROM sales s
      JOIN prices p ON p.sku = s.sku AND s.sold >= p.starts AND s.sold < p.ends
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.periods import as_history
from pytest_ledger.sql.joins import equated
from pytest_ledger.sql.relations import source_of, sources_in
from pytest_ledger.sql.syntax import is_negated, undress
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.text import how_many


class HistoryBoundary(Check):
    family = "history_boundary"
    looks_at = (exp.Between, exp.LTE, exp.GTE)

    rows: int
    start: str

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        if len(scope.block.joined) < 2:
            return
        point, high = _at_most(node)
        bound = high.this if isinstance(high, exp.Coalesce) else undress(high)
        source, end = source_of(bound), scope.field(bound) if source_of(bound) else None
        if not source or not end or source in sources_in(point, scope.block) or is_negated(node):
            return
        if not end.temporal and (scope.engine, end.kind) != ("sqlite", ColumnType.TEXT):
            return
        lows = [node.args["low"]] if isinstance(node, exp.Between) else _below(point, scope)
        low = next((undress(each) for each in lows if source_of(undress(each)) is source), None)
        start = scope.field(low) if low else None
        if start is None or start.table is not end.table or start.kind is not end.kind:
            return
        key = tuple(dict.fromkeys(own for own, _ in equated(source) if own.table is end.table))
        on_a_bound = scope.count(trees.sql("_1 = _2", point, high))
        found = as_history(scope.context, key, start, end) if on_a_bound else None
        if found and found.shares_bounds:
            scope.probes.append(lambda: found.answer)
            if isinstance(node, exp.Between):
                mend = scope.edit.rewrite(node, "_1 >= _2 AND _1 < _3", point, lows[0], high)
            else:
                test = "_1 < _2" if isinstance(node, exp.LTE) else "_2 > _1"
                mend = scope.edit.rewrite(node, test, point, high)
            yield cls(
                subject=str(end),
                rows=on_a_bound,
                start=start.spelling,
                instead=[mend],
                mended="with the end left out",
            )

    def grade(self) -> Verdict:
        note = (
            f"{self.subject} is also the next version's {self.start}, and the join includes both, "
            f"so {how_many(self.rows, 'row')} on that date may meet two versions."
        )
        return Verdict(Grade.QUERY_DEFECT, note, "Include the start and leave out the end.")


def _at_most(test: exp.Expr) -> tuple[exp.Expr, exp.Expr]:
    """The lower and the upper side of a test that lets the two be equal."""
    if isinstance(test, exp.Between):
        return test.this, test.args["high"]
    return (
        (test.this, test.expression) if isinstance(test, exp.LTE) else (test.expression, test.this)
    )


def _below(point: exp.Expr, scope: Scope) -> list[exp.Expr]:
    tests = (each for each, _ in scope.block.conditions if isinstance(each, exp.LTE | exp.GTE))
    return [low for low, high in map(_at_most, tests) if high == point]
