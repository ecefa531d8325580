"""What an aggregate takes in: a stored amount with the columns beside it, or a ratio."""

from __future__ import annotations

from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.checks.operands import NUMERIC, number_type, readers
from pytest_ledger.checks.scope import Scope
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.relations import Source, source_of
from pytest_ledger.sql.syntax import decorated, is_constant, undress
from pytest_ledger.sql.tables import Field, Table
from pytest_ledger.sql.tracing import Traced, behind


class StoredAmount(NamedTuple):
    field: Field
    column: Traced
    source: Source

    def beside(self, field: Field) -> Traced:
        """Another column of the same stored row."""
        return self.column.beside(self.source.column(field.name))

    def is_declared_a_level(self, scope: Scope) -> bool:
        """Whether the model says what it does not add up over. `aggregation` then checks that."""
        return any(scope.context.metrics.balances_of(self.field.node()))


def stored_amount(aggregate: Aggregate) -> StoredAmount | None:
    """The stored number that it takes in row by row, but for casts and rounding."""
    found = undressed(Traced(aggregate.value or exp.Null(), aggregate.block))
    source = source_of(found.node)
    if source is None or not isinstance(source.relation, Table) or not found.is_row_by_row:
        return None
    field = source.relation.fields.get(source.inner_name(found.node.name))
    return StoredAmount(field, found, source) if field and field.kind in NUMERIC else None


def undressed(value: Traced) -> Traced:
    """What is behind the value, once casts and rounding are taken off at every step."""
    while (found := behind(value.beside(undress(value.node)))).node is not value.node:
        value = found
    return value


def ratio_in(value: Traced) -> tuple[Traced, exp.Expr, exp.Expr] | None:
    """The division that the value is, but for constant factors, with its two sides."""
    found = undressed(value)
    node = found.node
    if isinstance(node, exp.Mul) and any(map(is_constant, (node.left, node.right))):
        return ratio_in(found.beside(node.right if is_constant(node.left) else node.left))
    if not isinstance(node, exp.Div) or is_constant(node.left) or is_constant(node.right):
        return None
    top = undress(node.left)
    while isinstance(top, exp.Mul) and any(map(is_constant, (top.left, top.right))):
        top = undress(top.right if is_constant(top.left) else top.left)
    if node.find(exp.Window, exp.Query) or not (number_type(top) and number_type(node.right)):
        return None
    return (found, top, node.right) if found.can_be_carried else None


def is_averaged(call: exp.Expr, scope: Scope) -> bool:
    """Whether the sum is then divided by something that is no constant, as for an average."""
    for reader in readers(decorated(call), scope):
        division = reader.find_ancestor(exp.Div, exp.Select)
        if isinstance(division, exp.Div) and not is_constant(division.right):
            return True
    return False
