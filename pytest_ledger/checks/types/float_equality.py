"""Floating-point arithmetic is tested for exact equality.

0.1 + 0.2 is not exactly 0.3 in a DOUBLE or a REAL. It is a defect when `=` or `<>` tells apart two
sides that differ only by such a rounding error, and that changes the answer. DECIMAL is exact,
except in SQLite, and so is a stored value that is compared with no arithmetic.

    setup: |
      CREATE TABLE invoices (net DOUBLE, tax DOUBLE, gross DOUBLE);
      INSERT INTO invoices VALUES (10.10, 20.20, 30.30);
    wrong: SELECT COUNT(*) FROM invoices WHERE net + tax <> gross
    right: SELECT COUNT(*) FROM invoices WHERE ABS(net + tax - gross) >= 0.000001
"""

import re
from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import number_type, stored_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.clause_edits import with_copies
from pytest_ledger.sql.lineage import field_of, inline
from pytest_ledger.sql.relations import source_of
from pytest_ledger.sql.syntax import is_under, number
from pytest_ledger.sql.tables import ColumnType, Table
from pytest_ledger.text import how_many

_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Sum, exp.Avg)
_TOLERANCE = "0.000001"
_ALMOST = f"_1 <> _2 AND ABS(_1 - _2) < {_TOLERANCE} AND ABS(_1 - _2) < 1e-9 * (1 + ABS(_1))"


class FloatEquality(Check):
    family = "float_equality"
    looks_at = (exp.EQ, exp.NEQ)

    rows: int

    @classmethod
    def find(cls, node: exp.Binary, scope: Scope) -> Iterator[Self]:
        sides = node.left, node.right
        if any(side.is_string for side in sides) or is_under(node, exp.Join):
            return
        if all(_is_stored_or_typed(side) for side in sides):
            return
        computed = next((s for s in sides if any(_is_inexact(v, scope) for v in inline(s))), None)
        if computed is None or not all(map(number_type, sides)):
            return
        if rows := scope.count(sql(_ALMOST, *sides), without=node):
            gap = "_1" if number(node.right) == 0 else "_1 - _2"
            test = f"ABS({gap}) {'<' if isinstance(node, exp.EQ) else '>='} {_TOLERANCE}"
            copies = with_copies(node, scope.block)
            instead = sorted({scope.edit.rewrite(c, test, c.this, c.expression) for c in copies})
            yield cls(
                subject=scope.statement.show(computed),
                rows=rows,
                instead=instead,
                mended="with a tolerance",
            )

    def grade(self) -> Verdict:
        misses = f"misses the other side by a rounding error in {how_many(self.rows, 'row')}"
        note = f"{self.subject} is worked out in floating point, and {misses}."
        return Verdict(Grade.QUERY_DEFECT, note, "Allow a small difference, or round both sides.")


def _is_stored_or_typed(side: exp.Expr) -> bool:
    source = source_of(side)
    return isinstance(side, exp.Literal) or bool(source and isinstance(source.relation, Table))


def _is_inexact(value: exp.Expr, scope: Scope, computed: bool = False) -> bool:
    if field := field_of(value):
        floats = scope.engine == "sqlite" or re.match("double|float|real", stored_type(field))
        return computed and field.kind is ColumnType.NUMBER and bool(floats)
    if isinstance(value, exp.Subquery) and isinstance(value.this, exp.Select):
        return _is_inexact(inline(value.this.expressions[0])[0], scope, computed)
    if isinstance(value, exp.Round | exp.Cast | exp.Query | exp.Predicate):
        return False
    computed |= isinstance(value, _ARITHMETIC)
    return any(_is_inexact(child, scope, computed) for child in value.iter_expressions())
