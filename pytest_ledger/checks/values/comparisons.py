"""The values a statement compares columns with, wherever it does: WHERE, ON, OR, CASE or FILTER."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from pytest_ledger.checks.values.written import Value, around, elements, is_binary, value_of
from pytest_ledger.sql.lineage import field_of, fields_in, fingerprint, inline, origin_of, row_of
from pytest_ledger.sql.relations import Block, BoundQuery, Opaque, SetOperation
from pytest_ledger.sql.syntax import (
    branches,
    is_constant,
    is_negated,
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


@dataclass(eq=False)
class Comparison:
    """One subject and the values it is compared with."""

    node: exp.Expr
    block: Block
    subject: exp.Expr
    values: list[Value]
    negated: bool
    whole: bool = True  # the subject is compared with nothing but these values
    lookups: list[Lookup] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # constants the subject can be, as in a CASE

    @property
    def is_pattern(self) -> bool:
        return isinstance(self.node, exp.Like | exp.ILike)

    @cached_property
    def is_flag(self) -> bool:
        """Then only a value of the wrong type is worth a part."""
        return any(isinstance(each.literal, exp.Boolean) for each in self.values) or any(
            each.field.kind is ColumnType.BOOLEAN for each in self.lookups
        )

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


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*", text, re.IGNORECASE))


def comparisons(statement: BoundQuery) -> Iterator[Comparison]:
    for block in statement.blocks:
        for node in block.nodes:
            for compared, given in _compared(node):
                values, subject = list(filter(None, given)), unwrap(compared)
                if not values or is_constant(subject) or _is_switched_off(node):
                    continue
                if is_binary(subject):
                    for value in values:
                        value.sent = around(subject, value.sent)
                    subject = unwrap(subject.this)
                comparison = Comparison(node, block, subject, values, is_negated(node))
                if _resolve(comparison, statement.catalog.engine):
                    comparison.whole = len(comparison.values) == len(given)
                    yield comparison


def _compared(node: exp.Expr) -> list[tuple[exp.Expr, list[Value | None]]]:
    """Each subject that the node compares, with what it compares it with; None for no value."""
    if isinstance(node, _EQUALITIES):
        left, right = node.left, node.right
        if isinstance(right, exp.Any | exp.All):
            return [(left, elements(right.this))]
        if isinstance(right, exp.Anonymous) and right.name.lower() == "all":
            return [(left, elements(each)) for each in right.expressions]
        return [(right, [first]) if (first := value_of(left)) else (left, [value_of(right)])]
    if isinstance(node, exp.Like | exp.ILike):
        return [(node.this, [value_of(node.expression)])]
    if isinstance(node, exp.In) and isinstance(node.this, exp.Tuple):
        columns = zip(*(map(value_of, row.expressions) for row in node.expressions), strict=False)
        return list(zip(node.this.expressions, map(list, columns), strict=False))
    if isinstance(node, exp.In):
        return [(node.this, list(map(value_of, node.expressions)))]
    if isinstance(node, exp.Case) and node.this:
        return [(node.this, [value_of(arm.this) for arm in node.args["ifs"]])]
    return []


def _is_switched_off(node: exp.Expr) -> bool:
    """A filled-in template: `'all' = 'all' OR status = 'all'`."""
    arms = operands(outermost(node, exp.Or), exp.Or)
    tests = (arm for arm in arms if isinstance(arm, exp.EQ))
    sides = ((value_of(test.left), value_of(test.right)) for test in tests)
    return any(left and right and left.text == right.text for left, right in sides)


def _resolve(comparison: Comparison, engine: str) -> bool:
    """Find what the subject can be, and keep the values that a lookup can settle."""
    for choice in _choices(comparison.subject, set()):
        if choice.is_string:
            comparison.labels.append(choice.name)
        elif row_of(choice) and len(fields := fields_in(choice)) == 1:
            comparison.lookups.append(Lookup(fields[0], choice))
        elif not isinstance(choice, exp.Null):
            return False
    comparison.values = [
        each
        for each in comparison.values
        if _is_checked(each, comparison, engine) and not _may_be_made(each, comparison, engine)
    ]
    return bool(comparison.values)


def _choices(subject: exp.Expr, seen: set[tuple[object, str]]) -> Iterator[exp.Expr]:
    """A recursive CTE's column is whatever its arms put there, other than itself."""
    for choice in (leaf for each in inline(subject) for leaf in branches(picked(each))):
        origin = origin_of(choice)
        cte = origin.relation if origin else None
        union = cte.inner[0] if isinstance(cte, Opaque) and isinstance(cte.query, exp.CTE) else None
        if not (origin and isinstance(union, SetOperation) and origin.name in union.names):
            yield choice
        elif (cte, origin.name) not in seen:
            seen.add((cte, origin.name))
            for arm in union.arms:
                yield from _choices(union.output(arm, origin.name), seen)


def _may_be_made(value: Value, comparison: Comparison, engine: str) -> bool:
    """Whether the statement can make the value itself, so that no stored row need hold it."""
    if not comparison.lookups:
        return False
    text, labels = value.text, comparison.labels
    if text in labels or (labels and comparison.is_pattern):
        return True
    # The fallback in UPPER(COALESCE(x, 'none')) is also what an outer join's empty side gives.
    choices = (c for each in comparison.lookups for c in each.expression.find_all(*_CHOICES))
    fallbacks = [leaf.name for choice in choices for leaf in branches(choice) if leaf.is_string]
    return text.lower() in map(str.lower, [*fallbacks, *(labels if engine == "mysql" else ())])


def _is_checked(value: Value, comparison: Comparison, engine: str) -> bool:
    """Amounts, dates and flags are not misspelt, and may rightly be in no row."""
    literal = value.literal
    if not comparison.lookups:
        return literal.is_string and bool(comparison.labels) and not comparison.is_pattern
    if _DATE.match(value.text):  # kept as text, as SQLite keeps all dates
        return False
    if comparison.is_flag:  # other engines convert it, or refuse the statement
        kinds = {each.field.kind if each.plain else None for each in comparison.lookups}
        return engine in ("sqlite", "mysql") and kinds <= {ColumnType.TEXT, ColumnType.BOOLEAN}
    for lookup in comparison.lookups:
        column = lookup.field
        if column.temporal or lookup.expression.find(*_READ_A_DATE):
            # A formatted date can be: DAYNAME(day) = 'monday'.
            if lookup.plain or not value.text.isalpha():
                return False
        elif not literal.is_string or (
            column.kind in (ColumnType.INTEGER, ColumnType.NUMBER)
            and not (lookup.plain and value.text.isalpha())  # which SQLite compares, to no avail
        ):
            listed = bool(column.declared and column.declared.values)
            adds_up = column.aggregation in ("additive", "averageable")
            amount = column.kind is ColumnType.NUMBER or adds_up
            if not lookup.plain or (amount and not listed):
                return False
    return True
