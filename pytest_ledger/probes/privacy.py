"""Whether a stored value may be written down: in a note, a fix, a probe's result or a model."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context
from pytest_ledger.semantic.personal import FEW_VALUES, is_category, squashed, value_looks_personal
from pytest_ledger.sql.lineage import fields_in, fingerprint
from pytest_ledger.warehouse import Result

WITHHELD = "[withheld]"


def may_write(context: Context, column: exp.Expr, value: object, own: str | None = None) -> bool:
    """`column` is `field.node()` or an expression over it; `own` is what the statement wrote."""
    (field,), text = fields_in(column), str(value)
    if field.sensitive and not field.guessed:
        return False
    if own is not None and squashed(own) == squashed(text):
        return True
    declared = field.declared
    if field.sensitive or declared is None:
        return False
    if "sensitive" in declared.model_fields_set or text in map(str, declared.values or ()):
        return True
    if not context.catalog.model.guess_sensitive:
        return not value_looks_personal(text)
    result = first_values(context, column).result
    return result is not None and is_category(text, {str(v): n for v, n in result.rows})


def withholding(context: Context, column: exp.Expr, answer: Answer) -> Answer:
    """A probe of values and their counts, as it may be saved."""
    if answer.result is None:
        return answer
    rows = [(v if may_write(context, column, v) else WITHHELD, n) for v, n in answer.result.rows]
    same = rows == answer.result.rows
    return answer if same else replace(answer, result=Result(answer.result.columns, rows))


def first_values(context: Context, column: exp.Expr) -> Answer:
    """The column's values with their counts, up to one more than a short list has."""

    def plan() -> exp.Query:
        return values_where(column, trees.not_null(trees.over_table(column)), FEW_VALUES + 1)

    return context.scheduler.ask_about(("distinct", fingerprint(column)), plan)


def values_where(column: exp.Expr, test: exp.Expr, limit: int | None) -> exp.Select:
    table = fields_in(column)[0].table.node()
    rows = trees.select({"v": trees.over_table(column)}, table, where=[test])
    counts = {"v": trees.name("v"), "n": trees.count()}
    return trees.select(counts, rows, group=["v"], limit=limit).order_by(
        trees.name("v"), copy=False
    )
