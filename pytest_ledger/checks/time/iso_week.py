"""An ISO week goes with the ISO year, which is not the calendar year around New Year.

30 December 2024 is in week 1 of 2025. Paired with its calendar year, it lands in week 1 of 2024.
It is a defect when a group or a filter so takes days that are a year apart for one week. It is a
note when a week is only split in two. Nothing is said when the month is in the group too.

    setup: |
      CREATE TABLE orders (placed_on DATE);
      INSERT INTO orders VALUES ('2024-01-03'), ('2024-12-30');
    wrong: SELECT year(placed_on), week(placed_on), COUNT(*) FROM orders GROUP BY 1, 2
    right: SELECT isoyear(placed_on), week(placed_on), COUNT(*) FROM orders GROUP BY 1, 2
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_groups
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.calendar import DatePart, date_part, parts_in, take
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.clause_edits import with_copies
from pytest_ledger.sql.tracing import Traced
from pytest_ledger.text import Edit, how_many

_IN_MONTH = "COUNT(CASE WHEN _1 = {} THEN 1 END) > 0"
_ISO_YEAR = {
    **dict.fromkeys(("duckdb", "postgres", "bigquery"), "EXTRACT(ISOYEAR FROM {})"),
    "mysql": "(YEARWEEK({}, 3) DIV 100)",
    "snowflake": "YEAROFWEEKISO({})",
    "trino": "YEAR_OF_WEEK({})",
}


class IsoWeek(Check):
    family = "iso_week"
    looks_at = (exp.Select,)

    merged_groups: int

    @classmethod
    def find(cls, node: exp.Select, scope: Scope) -> Iterator[Self]:
        block = scope.block
        filters = [each for each in block.where if isinstance(each, exp.EQ)]
        found = parts_in([*block.group_keys, *filters], scope)
        for week, part in (each for each in found if "isoweek" in each[1].parts):
            own = [(piece, other) for piece, other in found if other.source == part.source]
            years = [(piece, other) for piece, other in own if "year" in other.parts]
            taken = {name for _, other in own for name in other.parts}
            if taken != {"year", "isoweek"} or any(other.cut for _, other in own):
                continue
            if not week.is_row_by_row or part.date in block.group_keys:
                continue
            month = week.beside(take("month", part.date, scope.engine))
            both = f"{_IN_MONTH.format(1)} AND {_IN_MONTH.format(12)}"
            merged = count_groups(scope, block.group_keys, both, month)
            edits = [edit for year in years for edit in _iso_year(*year, scope)]
            only_filtered = all(piece.node.find_ancestor(exp.Where) for piece, _ in years)
            if merged or (edits and not only_filtered):
                yield cls(
                    subject=scope.name(part.date),
                    at=None if week.path else week.node,
                    merged_groups=merged,
                    instead=scope.edit.with_order_by(edits),
                    mended="with the ISO year",
                )
            return

    def grade(self) -> Verdict:
        note = f"The ISO week of {self.subject} is paired with its calendar year"
        advice = "Use the ISO year, or truncate the date to its week."
        if not self.merged_groups:
            return Verdict(Grade.NOTED, f"{note}, which mislabels days at New Year.", advice)
        weeks = how_many(self.merged_groups, "week")
        note = f"{note}, so days that are a year apart are taken together in {weeks}."
        return Verdict(Grade.QUERY_DEFECT, note, advice)


def _iso_year(year: Traced, part: DatePart, scope: Scope) -> list[Edit]:
    edit, edits = scope.edit, set()
    for node in with_copies(year.node, year.block):
        if isinstance(node, exp.TimeToStr):
            code = "%x" if scope.engine in ("mysql", "trino") else "%G"
            text = re.sub("YYYY", "IYYY", edit.text(node).replace("%Y", code))
        elif scope.engine in _ISO_YEAR:
            own = date_part(edit.written(node), scope.engine) or part
            text = edit.keywords(_ISO_YEAR[scope.engine]).format(edit.text(own.date))
        else:
            return []
        edits.add(edit.replace(node, text))
    return sorted(edits)
