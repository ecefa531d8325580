"""Rewriting a comparison of text so that it compares the numbers or dates in it."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from pytest_ledger.checks.operands import RANGE_TESTS, number_type, text_field
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.types.text_forms import Dates, Numbers, form_of
from pytest_ledger.sql.clause_edits import with_copies
from pytest_ledger.sql.lineage import field_of, inline
from pytest_ledger.sql.tables import Field
from pytest_ledger.text import Edit

COMPARISONS = (*RANGE_TESTS, exp.Between, exp.EQ, exp.NEQ)


def converted(
    test: exp.Expr, form: Numbers | Dates, field: Field, extremes: bool, scope: Scope
) -> list[Edit]:
    """A comparison with each side as a value; no edits if one side cannot be."""
    edit, edits = scope.edit, []
    for copy in with_copies(test, scope.block):
        for side in copy.iter_expressions():
            own: Numbers | Dates | None = form
            if side.is_string:
                if (literal := form.literal(side)) is None:
                    return []
                if scope.engine == "trino" and isinstance(form, Dates):  # it casts nothing itself
                    literal = edit.keywords("TIMESTAMP ") + literal
                edits.append(edit.replace(side, literal))
                continue
            source, is_extreme = _drawn_from(side)
            if source is field and is_extreme and extremes:
                continue
            if source is not field and text_field(side, scope):
                own = form_of(side, scope, test)
                if type(own) is not type(form):
                    return []
            elif source is not field:
                is_date = side.find(exp.Cast, exp.Date, exp.CurrentDate)
                if not (number_type(side) if isinstance(form, Numbers) else is_date):
                    return []
                continue
            assert own is not None
            edits += _wrapped(side, own.template(scope.engine, lenient=True), scope)
    return edits


def _drawn_from(node: exp.Expr) -> tuple[Field | None, bool]:
    """The stored column whose value the node is, and whether that is its MIN or MAX."""
    value, is_extreme = inline(node)[0], False
    while isinstance(
        value, exp.Subquery | exp.Select | exp.Min | exp.Max | exp.Window | exp.Filter
    ):
        is_extreme |= isinstance(value, exp.Min | exp.Max)
        value = inline(value.expressions[0])[0] if isinstance(value, exp.Select) else value.this
    return field_of(value), is_extreme


def comparisons_with_extremes(
    field: Field, form: Numbers | Dates, done: list[exp.Expr], scope: Scope
) -> Iterator[Edit]:
    """Once a MIN or MAX is a value, so must be whatever it is compared with."""
    for block in scope.statement.blocks:
        for test in (node for node in block.nodes if isinstance(node, COMPARISONS)):
            if test not in done and (field, True) in map(_drawn_from, test.iter_expressions()):
                yield from converted(test, form, field, True, Scope(scope.context, block))


def _wrapped(node: exp.Expr, template: str, scope: Scope) -> list[Edit]:
    """Where it can, this leaves the node's own text open to other edits."""
    edit = scope.edit
    opening, *closing = edit.write(template, "\0").split("\0")
    if len(closing) == 1 and isinstance(node, exp.Subquery):
        return [edit.before(node, opening), edit.after(node, closing[0])]
    return [edit.rewrite(node, template, node)]
