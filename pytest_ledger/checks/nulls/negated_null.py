"""A test that excludes some values also drops the rows where the column is NULL.

`reason <> 'fraud'` is unknown for a NULL, and so are NOT IN, NOT LIKE and NOT. It is noted when a
filter drops rows for that alone, and keeping them would change the answer. There is no part when
the SELECT has its own test for that NULL, or when the value excluded is '' or 0.

    setup: |
      CREATE TABLE orders (hold_reason VARCHAR);
      INSERT INTO orders VALUES (NULL), ('fraud'), ('address');
    wrong: SELECT COUNT(*) FROM orders WHERE hold_reason <> 'fraud'
    right: SELECT COUNT(*) FROM orders WHERE hold_reason IS DISTINCT FROM 'fraud'
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.both_kinds import rows_without
from pytest_ledger.checks.logic.conditions import condition, constant
from pytest_ledger.checks.nulls.outer_joins import count_where, filter_terms
from pytest_ledger.checks.operands import can_hold_null, tests_for_null
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.types.text_forms import MISSING
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.relations import Block, source_of
from pytest_ledger.sql.syntax import is_under, operands, unwrap
from pytest_ledger.text import how_many


class NegatedNull(Check):
    family = "negated_null"
    looks_at = (exp.Where, exp.Join, exp.If)
    accuses = False

    rows: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        block, edit = scope.block, scope.edit
        if isinstance(node, exp.If) and not is_under(node, exp.AggFunc):
            return  # outside an aggregate, the NULL gets the next branch's label and is not lost
        by_column: dict[exp.Expr, list[exp.Expr]] = {}
        for term in filter_terms(node):
            if (column := _excluded_from(term, block)) is not None:
                by_column.setdefault(column, []).append(term)
        for column, terms in by_column.items():
            if not can_hold_null(column):
                continue
            dropped, kept, pieces = sql("_1 IS NULL", column), "_1 OR _2 IS NULL", [column]
            if other := _other_column(terms[0]):
                dropped = sql("(_1 IS NULL) <> (_2 IS NULL)", column, other)
                kept, pieces = "_2 IS DISTINCT FROM _3", [column, other]
            if len(terms) == 1 or node is not block.query.args.get("where"):
                rows = scope.count(dropped, without=terms[0])
            else:
                rows = count_where(rows_without(terms, scope), dropped, scope)
            if rows:
                instead = [edit.rewrite(term, kept, term, *pieces) for term in terms]
                yield cls(
                    subject=scope.name(column),
                    at=terms[0],
                    rows=rows,
                    instead=instead,
                    mended="when they are kept",
                )

    def grade(self) -> Verdict:
        note = f"This test also drops {how_many(self.rows, 'row')} for a NULL in {self.subject}."
        return Verdict(
            Grade.NOTED, note, "To keep them, add OR ... IS NULL, or use IS DISTINCT FROM."
        )


def _other_column(term: exp.Expr) -> exp.Expr | None:
    return term.right if isinstance(term, exp.NEQ) and isinstance(term.right, exp.Column) else None


def _excluded_from(term: exp.Expr, block: Block) -> exp.Expr | None:
    """The column of `x <> 1`, `x NOT IN (1, 2)`, `x NOT LIKE 'a%'` or `NOT x`."""
    test = unwrap(term.this) if isinstance(term, exp.Not) else term
    if test is not term and isinstance(test, exp.Or) and condition(test):
        test = operands(test, exp.Or)[0]
    negated = (test is not term) != (isinstance(test, exp.NEQ) or bool(test.args.get("negate")))
    kinds = exp.EQ | exp.NEQ | exp.In | exp.Like | exp.ILike | exp.Between | exp.Column
    if not negated or not isinstance(test, kinds):
        return None
    column, *values = [test] if isinstance(test, exp.Column) else test.iter_expressions()
    while isinstance(column, exp.Lower | exp.Upper | exp.Trim | exp.Paren):
        column = column.this
    other = _other_column(term)
    for each in filter(None, (column, other)):
        source = source_of(each)
        is_own = source and source.owner is block and not source.optional
        if not is_own or tests_for_null(each, block):
            return None
    return column if other or all(map(_is_a_real_value, values)) else None


def _is_a_real_value(node: exp.Expr) -> bool:
    """A constant, and not one that stands for a missing value."""
    if isinstance(node, exp.Boolean):
        return True
    return bool(value := constant(node)) and not MISSING.fullmatch(str(value))
