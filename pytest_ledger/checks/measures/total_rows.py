"""A table stores rows that are totals of its other rows, and a sum takes in both.

A label such as 'Total' or 'All' only says which rows to measure. It is a defect when those rows
equal the sum of the others in three or more groups of the table, such as its years, and one sum
takes in both kinds. It is a note when they do so only in the statement's one or two groups. Tables
of events, which have a timestamp or refer to others, and tables of over 100,000 rows are not
searched.

    setup: |
      CREATE TABLE power AS SELECT year, source, gwh * (year - 2020) AS gwh
      FROM range(2023, 2026) y(year),
        (VALUES ('wind', 4), ('solar', 1), ('Total', 5)) s(source, gwh);
    wrong: SELECT year, SUM(gwh) FROM power GROUP BY year
    right: SELECT year, SUM(gwh) FROM power WHERE source <> 'Total' GROUP BY year
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_aggregated, count_groups, over_rows
from pytest_ledger.checks.measures.amounts import StoredAmount, stored_amount
from pytest_ledger.checks.operands import stored_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.clause_edits import add_filter
from pytest_ledger.sql.syntax import decorated, number, parent_of
from pytest_ledger.sql.tables import ColumnType, Field, Table
from pytest_ledger.text import Edit, how_many

_MAX_ROWS, _MAX_COLUMNS, _PROOF = 100_000, 12, 3
_LABELS = ("total", "all", "total%", "%total", "all %", "overall", "world")
_TOTALS, _PARTS = "CASE WHEN _1 = 1 THEN _2 END", "CASE WHEN _1 = 0 THEN _2 END"
_BOTH = f"COUNT({_TOTALS}) > 0 AND COUNT({_PARTS}) > 0"
_EQUAL = (
    f"COUNT({_PARTS}) > COUNT({_TOTALS}) AND SUM({_TOTALS}) <> 0"
    f" AND ABS(SUM({_TOTALS}) - SUM({_PARTS})) <= 0.001 * ABS(SUM({_TOTALS}))"
)


class TotalRows(Check):
    family = "total_rows"
    looks_at = (exp.Sum,)

    label: str
    equal_groups: int

    @classmethod
    def find(cls, node: exp.Sum, scope: Scope) -> Iterator[Self]:
        aggregate = over_rows(node, scope.block)
        amount = stored_amount(aggregate) if aggregate else None
        if not aggregate or not amount or not _may_hold_totals(amount.field.table, scope):
            return
        for label, pattern in _labels(amount.field.table, scope):
            column = amount.beside(label)
            marked = column.beside(_marked(column.node, pattern))
            if not count_aggregated(scope, aggregate, _BOTH, marked, amount.column):
                continue
            equal = _equal_groups(amount, label, pattern, scope)
            if equal < _PROOF:
                equal = min(
                    count_aggregated(scope, aggregate, _EQUAL, marked, amount.column), _PROOF - 1
                )
            if equal and not _is_halved(node):
                yield cls(
                    subject=str(amount.field),
                    label=str(label),
                    equal_groups=equal,
                    instead=_without(amount, label, pattern, scope),
                    mended="without the total rows",
                )
                return

    def grade(self) -> Verdict:
        note = (
            f"One value of {self.label} holds the sum of the others' {self.subject}, in "
            f"{how_many(self.equal_groups, 'group')}. The sum takes in both."
        )
        grade = Grade.QUERY_DEFECT if self.equal_groups >= _PROOF else Grade.NOTED
        return Verdict(grade, note, "Leave the total rows out, or read only them.")


def _may_hold_totals(table: Table, scope: Scope) -> bool:
    fields = table.fields.values()
    events = (f.kind is ColumnType.TIMESTAMP or scope.context.catalog.targets(f) for f in fields)
    return (table.stored.rows or 0) <= _MAX_ROWS and not table.stored.is_view and not any(events)


def _columns(table: Table) -> list[Field]:
    listed = (field for field in table.fields.values() if field.declared and not field.sensitive)
    return [field for field in listed if field.kind is not ColumnType.OTHER][:_MAX_COLUMNS]


def _labels(table: Table, scope: Scope) -> list[tuple[Field, str]]:
    """All the statements of a run share this one count."""
    texts = (
        field
        for field in _columns(table)
        if stored_type(field).startswith(("text", "var", "char", "string"))
    )
    pairs = [(field, pattern) for field in texts for pattern in _LABELS]
    counts = trees.numbered(
        "rows", (trees.total(_marked(f.node(), pattern)) for f, pattern in pairs)
    )
    found = scope.measure_table(table, counts) if pairs else ()
    return [pair for pair, rows in zip(pairs, found, strict=True) if rows]


def _marked(column: exp.Expr, pattern: str) -> exp.Expr:
    return trees.sql(f"CASE WHEN LOWER(_1) LIKE '{pattern}' THEN 1 ELSE 0 END", column)


def _equal_groups(amount: StoredAmount, label: Field, pattern: str, scope: Scope) -> int:
    """The most groups, by one other column of the table, in all of which the total holds."""
    table = label.table
    values = [_marked(trees.name(label.name), pattern), trees.name(amount.field.name)]

    def by(field: Field) -> int:
        def count(test: str) -> int:
            rows = Rows(scope.context, trees.select({}, table.node()))
            return count_groups(scope, [trees.name(field.name)], test, *values, rows=rows)

        equal = count(_EQUAL)
        return equal if equal and equal >= 0.9 * count(_BOTH) else 0

    others = [field for field in _columns(table) if field not in (label, amount.field)]
    kept = len(scope.probes)
    found = scope.context.each(by, others)
    if max(found, default=0) < _PROOF:
        del scope.probes[kept:]
    return max(found, default=0)


def _is_halved(call: exp.Sum) -> bool:
    division = parent_of(decorated(call))
    return isinstance(division, exp.Div) and number(division.right) == 2


def _without(amount: StoredAmount, label: Field, pattern: str, scope: Scope) -> Sequence[Edit]:
    block, edit = amount.column.block, scope.edit
    if amount.source.optional or len(scope.statement.uses[block]) > 1:
        return []
    (nulls,) = scope.measure_table(
        label.table, {"nulls": trees.count_if(trees.is_null(label.node()))}
    )
    value = "LOWER(COALESCE(_1, ''))" if nulls else "LOWER(_1)"
    own = edit.write(value, edit.column(amount.source, label.name))
    test = edit.keywords(" NOT LIKE " if "%" in pattern else " <> ")
    return add_filter(edit, block.query, "where", [f"{own}{test}'{pattern}'"])
