"""The values a statement compares columns with, wherever it does: WHERE, ON, OR, CASE or FILTER."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from pytest_ledger.analysis.lineage import field_of, fields_in, fingerprint, inline, row_of
from pytest_ledger.analysis.relations import Block, Reading, source_of
from pytest_ledger.analysis.syntax import branches, is_constant, is_negated, number, picked, unwrap
from pytest_ledger.analysis.tables import Field, Kind

_EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ)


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


def comparisons(reading: Reading) -> Iterator[Comparison]:
    for block in reading.blocks:
        for node in block.nodes:
            comparison = _comparison(node, block)
            if comparison and _resolve(comparison):
                yield comparison


def _comparison(node: exp.Expr, block: Block) -> Comparison | None:
    if isinstance(node, _EQUALITIES):
        subject, other = node.left, node.right
        subject, values = (other, [subject]) if _literal(subject) else (subject, [other])
    elif isinstance(node, exp.Like | exp.ILike):
        subject, values = node.this, [node.expression]
    elif isinstance(node, exp.In):
        subject, values = node.this, node.expressions
    elif isinstance(node, exp.Case) and node.this:
        subject, values = node.this, [arm.this for arm in node.args["ifs"]]
    else:
        return None
    literals = [literal for literal in map(_literal, values) if literal]
    if not literals or is_constant(subject):
        return None
    alone = len(values) == 1 and any(node is condition for condition, _ in block.conditions)
    return Comparison(node, unwrap(subject), literals, is_negated(node), alone)


def _literal(node: exp.Expr) -> exp.Expr | None:
    node = unwrap(node)
    source = source_of(node) if isinstance(node, exp.Column) else None
    if source and isinstance(source.relation, Block) and not source.relation.sources:
        node = inline(node)[0]  # set in a CTE of parameters
    if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEXT_TYPES):
        node = node.this
    is_number = isinstance(node, exp.Literal | exp.Neg) and number(node) is not None
    return node if node.is_string or is_number else None


def _resolve(comparison: Comparison) -> bool:
    """Find what the subject can be, and keep the literals that a lookup can settle."""
    for variant in inline(comparison.subject):
        for choice in branches(picked(variant)):
            if choice.is_string:
                comparison.labels.append(choice.name)
            elif row_of(choice) and len(fields := fields_in(choice)) == 1:
                comparison.lookups.append(Lookup(fields[0], choice))
            elif not isinstance(choice, exp.Null):
                return False
    comparison.literals = [each for each in comparison.literals if _is_checked(each, comparison)]
    return bool(comparison.literals)


def _is_checked(literal: exp.Expr, comparison: Comparison) -> bool:
    """Amounts, dates and flags are not misspelt, and may rightly be in no row."""
    if not comparison.lookups:
        return literal.is_string and bool(comparison.labels) and not comparison.is_pattern
    if text_of(literal) in comparison.labels:
        return False
    for lookup in comparison.lookups:
        column = lookup.field
        if column.kind is Kind.BOOLEAN:
            return False
        if column.temporal:  # a formatted date can be: DAYNAME(day) = 'monday'
            if lookup.plain or not text_of(literal).isalpha():
                return False
        elif not literal.is_string or column.kind in (Kind.INTEGER, Kind.NUMBER):
            listed = bool(column.declared and column.declared.values)
            amount = column.kind is Kind.NUMBER or column.aggregation in ("additive", "averageable")
            if not lookup.plain or (amount and not listed):
                return False
    return True
