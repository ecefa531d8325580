"""Some values fall between two bands of a CASE.

`BETWEEN 0 AND 49` followed by `BETWEEN 50 AND 99` leaves out 49.50. That is a defect when rows hold
such a value. `< 18` followed by `> 18` leaves out 18 itself, which is noted when there is no ELSE.
A wider gap, one at zero, and an ELSE between a top and a bottom band are taken as meant. There is
no fix, since either band may own the gap.

    setup: |
      CREATE TABLE products (price DECIMAL(8, 2));
      INSERT INTO products VALUES (12), (49.50), (75);
    wrong: SELECT CASE WHEN price <= 49 THEN 'low' WHEN price >= 50 THEN 'high' END FROM products
    right: SELECT CASE WHEN price < 50 THEN 'low' WHEN price >= 50 THEN 'high' END FROM products
"""

from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.conditions import Condition, Point, condition, points
from pytest_ledger.checks.operands import number_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.clause_edits import with_copies
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.text import Edit, how_many

_STEPS = (1, 0.1, 0.01)  # from one band's end to the next one's start


class CaseGap(Check):
    family = "case_gap"
    looks_at = (exp.Case,)

    rows: int
    low: str
    high: str

    @classmethod
    def find(cls, node: exp.Case, scope: Scope) -> Iterator[Self]:
        tests = [] if node.this else [condition(arm.this) for arm in node.args["ifs"]]
        bands = {n: t for n, t in enumerate(tests) if t and isinstance(t.constants[0], float)}
        first = next(iter(bands.values()), None)
        if first is None or len(bands) < 2 or not all(map(first.comparable, bands.values())):
            return
        others = [arm.this for place, arm in enumerate(node.args["ifs"]) if place not in bands]
        if not all(isinstance(each, exp.Is) for each in others):
            return
        has_else = not isinstance(node.args.get("default"), exp.Null | None)
        for low, high, owners in _gaps(bands, has_else=has_else):
            whole = number_type(first.subject) is ColumnType.INTEGER
            if (whole and low != high) or (copies := with_copies(node, scope.block))[0] is not node:
                continue
            gap = f"_1 = {low}" if low == high else f"_1 > {low} AND _1 < {high}"
            if rows := scope.count(sql(gap, first.subject), without=node):
                test = scope.edit.write(gap, first.subject)
                below, above = (_branch(copies, owner, test, scope) for owner in owners)
                yield cls(
                    subject=scope.name(first.subject),
                    rows=rows,
                    low=low,
                    high=high,
                    instead=below,
                    or_instead=above,
                    mended="when a band takes them",
                )
                return

    def grade(self) -> Verdict:
        rows, advice = how_many(self.rows, "row"), "End each band with < the start of the next."
        subject, low, high = self.subject, self.low, self.high
        if low == high:
            note = f"No branch of the CASE takes the {rows} where {subject} is exactly {low}."
            return Verdict(Grade.NOTED, note, advice)
        note = f"No band of the CASE takes the {rows} with {subject} between {low} and {high}."
        return Verdict(Grade.QUERY_DEFECT, note, advice)


def _gaps(bands: dict[int, Condition], *, has_else: bool) -> Iterator[tuple[str, str, list[int]]]:
    """The two ends of each gap, and the places of the bands on either side of it."""

    def owner(point: Point) -> int | None:
        return next((place for place, band in bands.items() if band.holds(point)), None)

    values = [float(value) for value, side in points(bands.values()) if not side]
    gaps = [(a, a, (a, -1), (a, 0), (a, 1)) for a in values if a and not has_else]
    gaps += [(a, b, (a, 0), (a, 1), (b, 0)) for a, b in pairwise(values) if _are_consecutive(a, b)]
    for low, high, before, inside, after in gaps:
        owners = [n for n in map(owner, (before, after)) if n is not None and bands[n].is_range]
        if owner(inside) is not None or len(set(owners)) < 2:
            continue
        open_ended = (bands[n].holds((-inf, 0)) or bands[n].holds((inf, 0)) for n in owners)
        if not (all(open_ended) and (has_else or (low, high) == (0, 1))):  # a middle band is meant
            yield f"{low:.15g}", f"{high:.15g}", owners


def _are_consecutive(low: float, high: float) -> bool:
    step = round(high - low, 9)
    return step in _STEPS and round(low / step, 6).is_integer()


def _branch(copies: list[exp.Expr], place: int, test: str, scope: Scope) -> list[Edit]:
    """Let one band take the gap too."""
    edit = scope.edit
    arms = (edit.written(copy).args["ifs"][place] for copy in copies)
    return sorted({edit.after(arm.this, edit.keywords(" OR ") + f"({test})") for arm in arms})
