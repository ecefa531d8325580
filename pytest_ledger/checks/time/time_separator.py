"""Times kept as text sort wrongly when one has a T before the hour and the other a space.

SQLite compares `'2026-03-31T09:00:00'` with `'2026-03-31 23:59:59'` as text, and the T sorts after
the space. It is a defect when comparing them as times gives another answer.

    engine: sqlite
    setup: CREATE TABLE jobs (ran_at TEXT); INSERT INTO jobs VALUES ('2026-03-31T09:00:00');
    wrong: SELECT COUNT(*) FROM jobs WHERE ran_at <= '2026-03-31 23:59:59'
    right: SELECT COUNT(*) FROM jobs WHERE datetime(ran_at) <= '2026-03-31 23:59:59'
"""

import re
from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.text import how_many


class TimeSeparator(Check):
    family = "time_separator"
    looks_at = (exp.Between, exp.EQ, exp.LT, exp.LTE, exp.GT, exp.GTE)

    rows: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        sides = list(node.iter_expressions()) if scope.engine == "sqlite" else []
        times = [each for each in sides if each.is_string and _is_a_time(each.name)]
        column = next((each for each in sides if isinstance(each, exp.Column)), None)
        if not times or column is None or not scope.field(column):
            return
        other = {"T": " ", " ": "T"}
        starts = (exp.Literal.string(t.name[:10] + other[t.name[10]]) for t in times)
        unlike = exp.In(this=trees.sql("substr(_1, 1, 11)", column), expressions=list(starts))
        if rows := scope.count(unlike, without=node):
            wrapped = [column, *(each for each in times if each.name[10] == "T")]
            instead = [scope.edit.rewrite(each, "DATETIME(_1)", each) for each in wrapped]
            yield cls(subject=scope.name(column), rows=rows, instead=instead, mended="as times")

    def grade(self) -> Verdict:
        note = (
            f"{self.subject} is compared as text with a time that is written another way, one "
            f"with a T and one with a space. That affects {how_many(self.rows, 'row')} that day."
        )
        return Verdict(Grade.QUERY_DEFECT, note, "Compare them with datetime().")


def _is_a_time(text: str) -> bool:
    return re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d", text) is not None
