"""The values a statement compares columns with, wherever it does: WHERE, ON, OR, CASE or FILTER."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from pytest_ledger.sql.lineage import field_of, fields_in, fingerprint, inline, row_of
from pytest_ledger.sql.relations import Block, BoundQuery, source_of
from pytest_ledger.sql.syntax import (
    branches,
    is_constant,
    is_negated,
    number,
    operands,
    outermost,
    picked,
    unwrap,
)
from pytest_ledger.sql.tables import ColumnType, Field

_EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ)
_CHOICES = (exp.Coalesce, exp.Case, exp.If)
_READ_A_DATE = (exp.TimeToStr, exp.Date, exp.TsOrDsToDate, exp.StrToTime, exp.StrToDate)
_DATE = re.compile(r"(19|20)\d\d-[01]\d(-[0-3]\d([ T].*)?)?$")


@dataclass(frozen=True)
class Lookup:
    """A stored column, and the expression over it that is compared."""

    field: Field
    expression: exp.Expr

    @property
    def plain(self) -> bool:
        return field_of(self.expression) is not None


@dataclass
class Comparison:
    """One subject and the values it is compared with."""

    node: exp.Expr
    subject: exp.Expr
    literals: list[exp.Expr]
    negated: bool
    decides_rows: bool  # it is a whole conjunct of WHERE or ON, with one value
    lookups: list[Lookup] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # constants the subject can be, as in a CASE

    @property
    def is_pattern(self) -> bool:
        return isinstance(self.node, exp.Like | exp.ILike)

    @property
    def op(self) -> str:
        if self.is_pattern:
            return "not like" if self.negated else "like"
        if isinstance(self.node, exp.In):
            return "not in" if self.negated else "in"
        return "<>" if self.negated else "="

    @property
    def key(self) -> tuple[str, ...]:
        """The same for comparisons that test the same thing in the same way."""
        test = self.node.key if self.is_pattern else ""
        return (test, *(fingerprint(lookup.expression) for lookup in self.lookups), *self.labels)


def text_of(literal: exp.Expr) -> str:
    return literal.name if literal.is_string else literal.sql()


def comparisons(statement: BoundQuery) -> Iterator[Comparison]:
    ignores_case = statement.catalog.engine == "mysql"
    for block in statement.blocks:
        for node in block.nodes:
            for subject, values in _compared(node):
                literals = [literal for literal in map(_literal, values) if literal]
                if not literals or is_constant(subject) or _is_switched_off(node):
                    continue
                alone = len(values) == 1 and any(node is each for each, _ in block.conditions)
                comparison = Comparison(node, unwrap(subject), literals, is_negated(node), alone)
                if _resolve(comparison, ignores_case):
                    yield comparison


def _compared(node: exp.Expr) -> list[tuple[exp.Expr, list[exp.Expr]]]:
    """Each subject that the node compares, with what it compares it with."""
    if isinstance(node, _EQUALITIES):
        left, right = node.left, node.right
        if isinstance(right, exp.Any | exp.All):
            listed = unwrap(right.this)
            return [(left, listed.expressions)] if isinstance(listed, exp.Array) else []
        return [(right, [left]) if _literal(left) else (left, [right])]
    if isinstance(node, exp.Like | exp.ILike):
        return [(node.this, [node.expression])]
    if isinstance(node, exp.In) and isinstance(node.this, exp.Tuple):
        columns = zip(*(row.expressions for row in node.expressions), strict=False)
        return list(zip(node.this.expressions, map(list, columns), strict=False))
    if isinstance(node, exp.In):
        return [(node.this, node.expressions)]
    if isinstance(node, exp.Case) and node.this:
        return [(node.this, [arm.this for arm in node.args["ifs"]])]
    return []


def _is_switched_off(node: exp.Expr) -> bool:
    """A filled-in template: `'all' = 'all' OR status = 'all'`."""
    arms = operands(outermost(node, exp.Or), exp.Or)
    tests = (arm for arm in arms if isinstance(arm, exp.EQ))
    return any((left := _literal(t.left)) and left == _literal(t.right) for t in tests)


def _literal(node: exp.Expr) -> exp.Expr | None:
    node = unwrap(node)
    source = source_of(node) if isinstance(node, exp.Column) else None
    if source and isinstance(source.relation, Block) and not source.relation.sources:
        node = inline(node)[0]  # set in a CTE of parameters
    if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEXT_TYPES):
        node = node.this
    is_number = isinstance(node, exp.Literal | exp.Neg) and number(node) is not None
    return node if node.is_string or is_number else None


def _resolve(comparison: Comparison, ignores_case: bool) -> bool:
    """Find what the subject can be, and keep the literals that a lookup can settle."""
    for variant in inline(comparison.subject):
        for choice in branches(picked(variant)):
            if choice.is_string:
                comparison.labels.append(choice.name)
            elif row_of(choice) and len(fields := fields_in(choice)) == 1:
                comparison.lookups.append(Lookup(fields[0], choice))
            elif not isinstance(choice, exp.Null):
                return False
    comparison.literals = [
        each
        for each in comparison.literals
        if _is_checked(each, comparison) and not _may_be_made(each, comparison, ignores_case)
    ]
    return bool(comparison.literals)


def _may_be_made(literal: exp.Expr, comparison: Comparison, ignores_case: bool) -> bool:
    """Whether the statement can make the value itself, so that no stored row need hold it."""
    if not comparison.lookups:
        return False
    text, labels = text_of(literal), comparison.labels
    if text in labels or (labels and comparison.is_pattern):
        return True
    # The fallback in UPPER(COALESCE(x, 'none')) is also what an outer join's empty side gives.
    choices = (c for each in comparison.lookups for c in each.expression.find_all(*_CHOICES))
    fallbacks = [leaf.name for choice in choices for leaf in branches(choice) if leaf.is_string]
    return text.lower() in map(str.lower, [*fallbacks, *(labels if ignores_case else ())])


def _is_checked(literal: exp.Expr, comparison: Comparison) -> bool:
    """Amounts, dates and flags are not misspelt, and may rightly be in no row."""
    if not comparison.lookups:
        return literal.is_string and bool(comparison.labels) and not comparison.is_pattern
    if _DATE.match(text_of(literal)):  # kept as text, as SQLite keeps all dates
        return False
    for lookup in comparison.lookups:
        column = lookup.field
        if column.kind is ColumnType.BOOLEAN:
            return False
        if column.temporal or lookup.expression.find(*_READ_A_DATE):
            # A formatted date can be: DAYNAME(day) = 'monday'.
            if lookup.plain or not text_of(literal).isalpha():
                return False
        elif not literal.is_string or column.kind in (ColumnType.INTEGER, ColumnType.NUMBER):
            listed = bool(column.declared and column.declared.values)
            amount = column.kind is ColumnType.NUMBER or column.aggregation in (
                "additive",
                "averageable",
            )
            if not lookup.plain or (amount and not listed):
                return False
    return True
