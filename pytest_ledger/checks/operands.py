"""What is known of an expression before any probe, which spares most statements the probe."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from pytest_ledger.checks.scope import Scope
from pytest_ledger.sql.clause_edits import output_of
from pytest_ledger.sql.lineage import field_of, inline, origin_of
from pytest_ledger.sql.relations import Block, BoundQuery, Relation, SetOperation, source_of
from pytest_ledger.sql.syntax import branches, is_constant, picked, unwrap
from pytest_ledger.sql.tables import ColumnType, Field, kind_of

NUMERIC = (ColumnType.INTEGER, ColumnType.NUMBER)
RANGE_TESTS = (exp.GT, exp.GTE, exp.LT, exp.LTE)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.IntDiv)


def stored_type(field: Field) -> str:
    """As the warehouse names it, in lower case. The model may call text a date."""
    types = field.table.stored.columns
    name = (
        field.name
        if field.name in types
        else next(n for n in types if n.lower() == field.name.lower())
    )
    return types[name].lower()


def text_field(node: exp.Expr, scope: Scope) -> Field | None:
    """The stored column of free text that the node is."""
    field = scope.field(node) if isinstance(unwrap(node), exp.Column) else None
    if field is None or stored_type(field).startswith(("enum", "uuid")):
        return None
    return field if kind_of(stored_type(field)) is ColumnType.TEXT else None


def number_type(node: exp.Expr) -> ColumnType | None:
    """INTEGER or NUMBER, if the expression is surely one."""
    return _widest([_number_type(variant) for variant in inline(node)])


def _widest(types: list[ColumnType | None]) -> ColumnType | None:
    if not types or None in types:
        return None
    return ColumnType.NUMBER if ColumnType.NUMBER in types else ColumnType.INTEGER


def _number_type(node: exp.Expr) -> ColumnType | None:
    node = picked(node)
    if field := field_of(node):
        kind = kind_of(stored_type(field))
        return kind if kind in NUMERIC else None
    if isinstance(node, exp.Count | exp.CountIf | exp.Length | exp.Predicate) or node.is_int:
        return ColumnType.INTEGER
    if isinstance(node, exp.Cast):
        if node.to.is_type(*exp.DataType.INTEGER_TYPES):
            return ColumnType.INTEGER
        return ColumnType.NUMBER if node.to.is_type(*exp.DataType.REAL_TYPES) else None
    if node.is_number or isinstance(node, exp.Round):
        return ColumnType.NUMBER
    if isinstance(node, exp.Avg) or (isinstance(node, exp.Div) and not node.args.get("typed")):
        return _number_type(node.this) and ColumnType.NUMBER
    if isinstance(node, exp.Sum | exp.Abs | exp.Neg | exp.Nullif):
        return _number_type(node.this)
    if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select):
        return number_type(node.this.expressions[0])
    if isinstance(node, _ARITHMETIC):
        return _widest([_number_type(node.left), _number_type(node.right)])
    if isinstance(node, exp.Case | exp.If | exp.Coalesce):
        return _widest([_number_type(b) for b in branches(node) if not isinstance(b, exp.Null)])
    return None


def may_be_null(node: exp.Expr, scope: Scope) -> bool:
    returned = returned_values(node, scope)
    if returned is not None and None not in returned:
        return False
    return can_hold_null(node)


def can_hold_null(node: exp.Expr) -> bool:
    return any(map(_can_hold_null, inline(node))) or _is_optional(unwrap(node))


def _is_optional(node: exp.Expr) -> bool:
    source = source_of(node)
    return bool(source and source.optional)


def _can_hold_null(node: exp.Expr) -> bool:
    node = unwrap(node)
    if (origin := origin_of(node)) and origin.field:
        keyed = origin.field.spelling in origin.field.table.declared.key
        return not keyed or any(source.optional for source in origin.path)
    if isinstance(node, exp.Coalesce):
        return all(map(_can_hold_null, [node.this, *node.expressions]))
    return isinstance(node, exp.Null) or not (isinstance(node, exp.Count) or is_constant(node))


def returned_values(node: exp.Expr, scope: Scope) -> list[Any] | None:
    """The expression's column of the result, if the statement returns it."""
    result, outputs = scope.context.result, scope.block.query.expressions
    if scope.block is not scope.statement.root or not result or result.truncated:
        return None
    if len(outputs) != len(result.columns) or not result.rows:
        return None
    place = next((n for n, output in enumerate(outputs) if unwrap(output) == unwrap(node)), None)
    return None if place is None else [row[place] for row in result.rows]


def readers(node: exp.Expr, scope: Scope) -> Iterator[exp.Expr]:
    """The node, and if it is an output, the columns that read it in later steps."""
    pending = [(node, scope.block)]
    while pending:
        node, block = pending.pop()
        yield node
        if (output := output_of(node, block)) and unwrap(output) is node:
            for use in scope.statement.uses[block]:
                if isinstance(use.owner, Block):
                    column = use.column(output.alias_or_name)
                    read = (
                        n for n in use.owner.nodes if source_of(n) is use and n.name == column.name
                    )
                    pending += ((each, use.owner) for each in read)


def is_read(node: exp.Expr, scope: Scope) -> bool:
    """False for a node in an output that no later step looks at."""
    output = output_of(node, scope.block)
    return output is None or is_read_from(scope.block, output.alias_or_name, scope.statement)


def is_read_from(relation: Relation, name: str, statement: BoundQuery) -> bool:
    uses = statement.uses[relation]
    if not uses:
        return not (isinstance(relation, Block) and isinstance(relation.query.parent, exp.Exists))
    for use in uses:
        if isinstance(use.owner, SetOperation):
            return True
        for column in use.owner.query.find_all(exp.Column):
            if source_of(column) is use and use.inner_name(column.name) == name:
                output = output_of(column, use.owner)
                if output is None or is_read_from(use.owner, output.alias_or_name, statement):
                    return True
    return False


def tests_for_null(node: exp.Expr, block: Block) -> bool:
    """Whether the SELECT has a test of its own for a NULL in this expression."""
    tests = (each for each in block.nodes if isinstance(each, exp.Is))
    return any(unwrap(test.this) == unwrap(node) for test in tests)
