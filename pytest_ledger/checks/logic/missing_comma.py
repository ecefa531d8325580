"""A missing comma turns the next column's name into an alias.

`SELECT city country` returns the cities under the heading `country`. It is noted when an alias with
no AS is the name of another column of the same table, whose values differ. It is a defect when a
later step filters on that name, and finds none of the rows that the real column would give.

    wrong: SELECT name category FROM products
    right: SELECT name, category FROM products
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.conditions import condition
from pytest_ledger.checks.operands import is_read
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.lineage import inline, origin_of
from pytest_ledger.sql.naming import words
from pytest_ledger.sql.relations import names_of, source_of
from pytest_ledger.text import how_many


class MissingComma(Check):
    family = "missing_comma"
    looks_at = (exp.Alias,)

    rows: int
    shown: str
    filtered: bool

    @classmethod
    def find(cls, node: exp.Alias, scope: Scope) -> Iterator[Self]:
        block, column, name = scope.block, node.this, node.alias
        source = source_of(column) if isinstance(column, exp.Column) else None
        if not source or name == column.name or name not in names_of(source.relation):
            return
        if node.parent is not block.query or block.grouped or not is_read(node, scope):
            return
        holder = block.query.parent
        if isinstance(holder, exp.SetOperation) or (
            block.parent and not scope.statement.uses[block]
        ):
            return  # one more column would not run
        written = scope.statement.positions_of(node).written(node)
        if not isinstance(written, exp.Alias) or name in (n.name for n in block.outputs.values()):
            return
        if scope.edit.text(written)[len(scope.edit.text(column)) :].split()[0].lower() == "as":
            return
        real = source.column(name)
        filtered = _defeats_a_filter(node, real, scope)
        if not filtered and set(words(name)) <= set(words(column.name)):
            return  # `trading_name name` says the same thing twice
        if rows := scope.count(
            sql("CAST(_1 AS TEXT) IS DISTINCT FROM CAST(_2 AS TEXT)", column, real)
        ):
            yield cls(
                subject=scope.name(real),
                rows=rows,
                shown=scope.name(column),
                filtered=filtered,
                instead=[scope.edit.after(column, ",")],
                mended="with the comma",
            )

    def grade(self) -> Verdict:
        note = "With no comma between them,"
        note += f" {self.shown} is returned under the name of {self.subject}."
        advice = "Add the comma, or write AS if the new name is meant."
        if self.filtered:
            return Verdict(
                Grade.QUERY_DEFECT, f"{note} A later filter on it finds nothing.", advice
            )
        return Verdict(Grade.NOTED, f"{note} They differ in {how_many(self.rows, 'row')}.", advice)


def _defeats_a_filter(alias: exp.Alias, real: exp.Column, scope: Scope) -> bool:
    def here(relation: object, name: str) -> bool:
        return relation is scope.block and name == alias.alias

    for test in filter(None, map(condition, scope.statement.conditions)):
        origin = origin_of(inline(test.subject, stop=here)[0])
        if origin and here(origin.relation, origin.name) and not test.is_range:
            values = [
                exp.Literal.string(v if isinstance(v, str) else f"{v:.15g}") for v in test.constants
            ]
            shown, meant = (
                scope.count(
                    exp.In(
                        this=sql("CAST(_1 AS TEXT)", each), expressions=[v.copy() for v in values]
                    )
                )
                for each in (alias.this, real)
            )
            if meant and not shown:
                return True
    return False
