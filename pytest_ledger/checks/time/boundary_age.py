"""A difference in years or months counts the boundaries crossed, not the time that has passed.

From 31 December to 1 January, `date_diff('year', ...)` is 1, and so is one year taken from the
other. It is a note when whole years or months would give another answer. It is never a defect,
since an age by calendar year may be meant.

    setup: CREATE TABLE machines (built_on DATE); INSERT INTO machines VALUES ('2025-12-31');
    wrong: SELECT date_diff('year', built_on, DATE '2026-03-01') FROM machines
    right: SELECT date_sub('year', built_on, DATE '2026-03-01') FROM machines
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.calendar import date_part
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.clause_edits import with_copies
from pytest_ledger.sql.lineage import inline
from pytest_ledger.sql.syntax import is_constant, parent_of, undress
from pytest_ledger.text import how_many

_SHORT = "strftime(CAST(_2 AS DATE), '{0}') < strftime(CAST(_1 AS DATE), '{0}')"
_WITHIN = {"year": "%m%d", "month": "%d"}


class BoundaryAge(Check):
    family = "boundary_age"
    looks_at = (exp.DateDiff, exp.Sub)
    accuses = False

    unit: str
    rows: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        found = _difference(node, scope.engine)
        if found is None or _is_worked_on(node) or with_copies(node, scope.block)[0] is not node:
            return
        unit, start, end = found
        if is_constant(node) or inline(end)[0].find(exp.DateTrunc, exp.TimestampTrunc):
            return
        short = _SHORT.format(_WITHIN[unit])
        if rows := scope.count(
            trees.sql(short, start, end), trees.sql("_1 > 0", node), without=node
        ):
            whole = f"_3 - CASE WHEN {short} THEN 1 ELSE 0 END"
            if scope.engine == "duckdb":
                whole = f"date_sub('{unit}', _1, _2)"
            copies = with_copies(node, scope.block)
            edits = sorted({scope.edit.rewrite(c, whole, start, end, node) for c in copies})
            yield cls(
                subject=scope.name(end if is_constant(start) else start),
                unit=unit,
                rows=rows,
                instead=scope.edit.with_order_by(edits),
                mended=f"in whole {unit}s",
            )

    def grade(self) -> Verdict:
        note = (
            f"The {self.unit}s from {self.subject} are counted by the calendar, which is one more "
            f"than the whole {self.unit}s that have passed in {how_many(self.rows, 'row')}."
        )
        return Verdict(Grade.NOTED, note, f"For an age, count whole {self.unit}s.")


def _difference(node: exp.Expr, engine: str) -> tuple[str, exp.Expr, exp.Expr] | None:
    """Its unit, its start and its end."""
    if isinstance(node, exp.DateDiff):
        unit = node.text("unit").lower().removesuffix("s")
        crosses = node.args.get("date_part_boundary") and unit in _WITHIN
        return (unit, node.expression, node.this) if crosses else None
    end, start = (date_part(undress(side), engine) for side in (node.this, node.expression))
    if start and end and start.parts == end.parts == {"year"} and not (start.cut or end.cut):
        return "year", start.date, end.date
    return None


def _is_worked_on(node: exp.Expr) -> bool:
    """Whether the statement goes on to correct it, or to make months of it."""
    parent = parent_of(node)
    if isinstance(parent, exp.Mul):
        return True
    choice = parent if isinstance(parent, exp.Add | exp.Sub) else node.find_ancestor(exp.Case)
    if isinstance(choice, exp.Case):
        return any(isinstance(parent_of(n), exp.Sub) for n in choice.dfs() if n == node)
    return choice is not None and choice.find(exp.Predicate) is not None
