"""LAG and ROWS count rows, so where a series has missing dates they reach further back than meant.

It is a note when there is one row for each day, week, month, quarter or year, and some are missing.
It is never a defect, since the previous trading day may be meant. A statement that reads the
neighbour's date too is left alone.

    setup: |
      CREATE TABLE sales (day DATE, amount INTEGER);
      INSERT INTO sales VALUES ('2026-03-02', 10), ('2026-03-03', 20), ('2026-03-04', 30),
        ('2026-03-11', 40);
    wrong: SELECT day, SUM(amount) OVER (ORDER BY day ROWS 2 PRECEDING) FROM sales
    right: SELECT day, SUM(amount) OVER (ORDER BY day RANGE INTERVAL 2 DAY PRECEDING) FROM sales
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import is_read, number_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.calendar import date_part, is_date, is_year
from pytest_ledger.checks.windows.over import Over
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import inline
from pytest_ledger.sql.syntax import undress
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.text import how_many

_DAYS = {"day": (1, 1), "week": (7, 7), "month": (28, 31), "quarter": (89, 92), "year": (365, 366)}


class SeriesGaps(Check):
    family = "series_gaps"
    looks_at = (exp.Lag, exp.Lead, exp.Sum, exp.Avg)
    accuses = False

    period: str
    gaps: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        over = Over.of(node, scope)
        if over is None or len(over.keys) != 1 or not _counts_rows(node, over):
            return
        (key,) = over.keys
        if over.looks_back_at(key) or not is_read(node, scope):
            return
        step, period = _step(key, over)
        if step is None:
            return
        bands = {period: _DAYS[period]} if period else _DAYS
        tests = {f"under_{name}": f"_1 < {low}" for name, (low, _) in bands.items()}
        tests |= {f"over_{name}": f"_1 > {high}" for name, (_, high) in bands.items()}
        found = over.count([step], tests | {"steps": "_1 >= 0"})
        for name in bands:
            gaps = found[f"over_{name}"]
            is_usual = period or 2 * gaps < found["steps"]
            if gaps and is_usual and not found[f"under_{name}"]:
                yield cls(subject=over.subject, at=over.node, period=name, gaps=gaps)

    def grade(self) -> Verdict:
        note = (
            f"There is one row a {self.period} by {self.subject}, with "
            f"{how_many(self.gaps, 'gap')}. The window counts rows, so at a gap it reaches further "
            f"than that many {self.period}s."
        )
        return Verdict(Grade.NOTED, note, "Use a RANGE frame, or join to a calendar first.")


def _counts_rows(call: exp.Expr, over: Over) -> bool:
    if isinstance(call, exp.Lag | exp.Lead):
        return number_type(call.this) is not None
    if over.frame is None or over.frame.text("kind").upper() != "ROWS":
        return False
    return any(isinstance(over.frame.args.get(side), exp.Literal) for side in ("start", "end"))


def _step(key: exp.Expr, over: Over) -> tuple[exp.Expr | None, str | None]:
    """The days since the row before, and the period if the statement says which."""
    if is_year(key, over.scope):
        year = trees.sql("CAST(_1 AS INTEGER)", key)
        return trees.sql("365 * ABS(_1 - _2)", year, over.call(exp.Lag(this=year.copy()))), "year"
    day, period = _as_a_day(key, over.scope)
    if day is None:
        return None, None
    before = over.call(exp.Lag(this=day.copy()))
    return trees.sql("ABS(date_diff('day', _1, _2))", before, day), period


def _as_a_day(key: exp.Expr, scope: Scope) -> tuple[exp.Expr | None, str | None]:
    """The key as a date, if it names a period, and that period if the statement says which."""
    value = undress(inline(key)[0])
    part = date_part(value, scope.engine)
    if part and part.cut:
        return (trees.date(key.copy()), part.cut) if part.cut in _DAYS else (None, None)
    if part and value.text("format") == "%Y-%m":
        return trees.sql("CAST(_1 || '-01' AS DATE)", key), "month"
    field = scope.field(key)
    if not is_date(key, scope) or (field and field.kind is ColumnType.TIMESTAMP):
        return None, None
    return trees.date(key.copy()), None
