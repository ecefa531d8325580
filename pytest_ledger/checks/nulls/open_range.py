"""A test for a point within a range misses the ranges that have not ended.

`day BETWEEN starts AND ends` is unknown where `ends` is NULL, which is how a history marks its
current version. It is a defect when such a row follows on from an earlier one, and letting it in
would change the answer. Otherwise it is noted, since only the finished ranges may be wanted.

    setup: |
      CREATE TABLE prices (price INTEGER, starts DATE, ends DATE);
      INSERT INTO prices VALUES (10, '2025-01-01', '2026-01-01'), (12, '2026-01-01', NULL);
    wrong: SELECT price FROM prices WHERE starts <= '2026-03-01' AND ends > '2026-03-01'
    right: |
      SELECT price FROM prices
      WHERE starts <= '2026-03-01' AND (ends > '2026-03-01' OR ends IS NULL)
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.nulls.outer_joins import count_where, filter_terms, unfiltered
from pytest_ledger.checks.operands import RANGE_TESTS, tests_for_null
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.relations import Source, source_of
from pytest_ledger.sql.syntax import unwrap
from pytest_ledger.text import how_many


class _Bound(NamedTuple):
    test: exp.Expr
    column: exp.Expr
    point: exp.Expr


class OpenRange(Check):
    family = "open_range"
    looks_at = (exp.Where, exp.Join)

    rows: int
    successors: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        block, edit = scope.block, scope.edit
        terms = filter_terms(node)
        for start, end in product(_bounds(terms, lower=True), _bounds(terms, lower=False)):
            source = source_of(end.column)
            if not source or source is not source_of(start.column) or source.owner is not block:
                continue
            if start.column == end.column or tests_for_null(end.column, block):
                continue
            if not (_is_range(start, end, scope) and _has_open_rows(source, start, end, scope)):
                continue
            is_open = sql("_1 IS NULL AND _2 <= _3", end.column, start.column, start.point)
            if not (rows := scope.count(is_open, without=end.test)):
                continue
            if isinstance(end.test, exp.Between):
                template = "_1 >= _2 AND (_1 <= _3 OR _3 IS NULL)"
                mend = edit.rewrite(end.test, template, end.point, start.column, end.column)
            else:
                mend = edit.rewrite(end.test, "_1 OR _2 IS NULL", end.test, end.column)
            successors = start.point == end.point and _successors(source, start, end, scope)
            yield cls(
                subject=scope.name(end.column),
                at=end.test,
                rows=rows,
                successors=successors,
                instead=[mend],
                mended="with the open ranges",
            )
            return

    def grade(self) -> Verdict:
        note = f"{self.subject} is NULL while a range is still open,"
        note += f" so this test misses {how_many(self.rows, 'row')}."
        grade = Grade.QUERY_DEFECT if self.successors else Grade.NOTED
        return Verdict(grade, note, f"Let the open ranges in with OR {self.subject} IS NULL.")


def _bounds(terms: list[exp.Expr], *, lower: bool) -> Iterator[_Bound]:
    """Each column that must be before a point, or else after one."""
    for test in terms:
        if isinstance(test, exp.Between):
            yield _Bound(test, unwrap(test.args["low" if lower else "high"]), unwrap(test.this))
        elif isinstance(test, RANGE_TESTS):
            sides = unwrap(test.left), unwrap(test.right)
            column, point = sides if isinstance(test, exp.LT | exp.LTE) == lower else sides[::-1]
            yield _Bound(test, column, point)


def _is_range(start: _Bound, end: _Bound, scope: Scope) -> bool:
    one, other = scope.field(start.column), scope.field(end.column)
    if one is None or other is None:
        return start.point == end.point
    holds_a_point = start.point == end.point and not start.point.is_number
    return one.kind is other.kind and (one.temporal or holds_a_point)


def _has_open_rows(source: Source, start: _Bound, end: _Bound, scope: Scope) -> bool:
    """It spares most statements a join without its range test."""
    if len(scope.block.joined) == 1 or source.needs:
        return True
    is_open = sql("_1 IS NULL AND _2 IS NOT NULL", end.column, start.column)
    return bool(count_where(unfiltered(source, scope), is_open, scope, "open"))


def _successors(source: Source, start: _Bound, end: _Bound, scope: Scope) -> int:
    """The open ranges that start where another ends, or that are the last of their join key's."""
    if source.needs:
        return 0
    equated = (test for test, _ in scope.block.conditions if isinstance(test, exp.EQ))
    sides = (side for test in equated for side in (test.left, test.right))
    keys = trees.numbered("_key", (side.copy() for side in sides if source_of(side) is source))
    ends = {"_start": start.column, "_end": end.column}
    rows = unfiltered(source, scope)
    rows.define("_ranges", rows.selecting({n: each.copy() for n, each in (keys | ends).items()}))
    same = [f"a.{key} = b.{key}" for key in keys]
    follows = " AND ".join([*same, "b._end <= a._start" if keys else "b._end = a._start"])
    earlier = f"EXISTS (SELECT 1 FROM _ranges b WHERE {follows})"
    probe = sql(f"SELECT COUNT(*) AS n FROM _ranges a WHERE a._end IS NULL AND {earlier}")
    assert isinstance(probe, exp.Select)
    return int(scope.counts(rows.finish(probe))["n"])
