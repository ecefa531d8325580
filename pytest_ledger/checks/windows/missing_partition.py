"""A window runs from one account's rows into the next account's, for want of a PARTITION BY.

It is a note when each row is one thing at one time, as a meter's reading on a day is, and LAG, LEAD
or a running total is not partitioned by that thing. It is never a defect, since one order over
everything can be meant. A statement that checks the neighbour's key itself is left alone.

    setup: |
      CREATE TABLE readings (meter_id INTEGER, day DATE, reading INTEGER);
      INSERT INTO readings VALUES (1, '2026-01-01', 100), (1, '2026-02-01', 130),
        (2, '2026-01-01', 900), (2, '2026-02-01', 960);
    wrong: SELECT meter_id, reading - LAG(reading) OVER (ORDER BY meter_id, day) FROM readings
    right: |
      SELECT meter_id, reading - LAG(reading) OVER (PARTITION BY meter_id ORDER BY day)
      FROM readings
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import is_read
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.calendar import is_date, parts_in
from pytest_ledger.checks.windows.over import Over
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.naming import stem, words
from pytest_ledger.sql.tables import ColumnType

_PERIODS = {"year", "quarter", "month", "week", "day", "period", "hour", "minute"}


class MissingPartition(Check):
    family = "missing_partition"
    looks_at = (exp.Lag, exp.Lead, exp.Sum, exp.Avg)
    accuses = False

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        over = Over.of(node, scope)
        if over and is_read(node, scope) and (entity := crossed_entity(over)):
            yield cls(subject=scope.name(entity), at=over.node)

    def grade(self) -> Verdict:
        note = (
            f"Each row is one {self.subject} at one time, but the window is not partitioned by "
            "it, so the rows of one run into those of another."
        )
        return Verdict(Grade.NOTED, note, f"Add {self.subject} to its PARTITION BY.")


def crossed_entity(over: Over) -> exp.Expr | None:
    """The column that, with the window's order in time, tells its rows apart."""
    scope = over.scope
    times = [key for key in over.keys if _is_a_time(key, scope)]
    others = [key for key in over.keys if key not in times]
    if not times or len(others) > 1:
        return None
    for entity in others or over.shown():
        if entity in over.partition or not _names_a_thing(entity, scope):
            continue
        if over.looks_back_at(entity) or entity in over.node.this.dfs():
            continue
        sizes = [
            trees.window(
                trees.count(), (k.copy() for k in (*over.partition, *keys)), [], scope.engine
            )
            for keys in ([entity, *times], times, [entity], [])
        ]
        tests = {"repeated": "_1 > 1", "shared": "_2 > 1", "series": "_3 > 1", "mixed": "_4 > _3"}
        found = over.count(sizes, tests | {"all_rows": "_4 > 0"})
        # Among events that happen to share a day, a few do. In a table of series, most do.
        is_panel = entity == over.keys[0] or 2 * found["shared"] > found["all_rows"]
        if (
            is_panel
            and found["mixed"]
            and not found["repeated"]
            and 2 * found["series"] > found["all_rows"]
        ):
            return entity
    return None


def _is_a_time(key: exp.Expr, scope: Scope) -> bool:
    field = scope.field(key)
    named = field is not None and not _PERIODS.isdisjoint(words(field.spelling))
    return named or is_date(key, scope) or bool(parts_in([key], scope))


def _names_a_thing(column: exp.Expr, scope: Scope) -> bool:
    field = scope.field(column)
    if field is None or _is_a_time(column, scope):
        return False
    keyed = any(field in key for key in field.table.keys)
    return keyed or field.kind is ColumnType.TEXT or stem(field) is not None
