"""Which text columns are worth a probe for untidy values."""

from sqlglot import exp

from pytest_ledger.checks.scope import Scope
from pytest_ledger.sql.lineage import fields_read
from pytest_ledger.sql.tables import ColumnType, Field


def probed_text(node: exp.Expr, scope: Scope) -> Field | None:
    """The stored text column that the node is, if it may be probed."""
    field = scope.field(node) if isinstance(node, exp.Column) else None
    if field is None or field.kind is not ColumnType.TEXT:
        return None
    return None if field.table.is_large or (field.sensitive and not field.guessed) else field


def is_tidied(field: Field, scope: Scope, by: tuple[type[exp.Expr], ...]) -> bool:
    """Whether the statement puts the column through such a function, and so knows of its state."""
    return any(field in fields_read(node) for node in scope.statement.nodes if isinstance(node, by))


def as_text(column: exp.Expr) -> exp.Expr:
    """An enum or a UUID has no empty value and no case, and some engines refuse to look."""
    return exp.cast(column, exp.DType.TEXT)
