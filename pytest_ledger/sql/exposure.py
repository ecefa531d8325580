"""Whether a statement keeps to the columns that the model lists."""

from collections.abc import Iterable

from sqlglot import exp

from pytest_ledger.sql.lineage import fields_read
from pytest_ledger.sql.relations import Block, BoundQuery, UnreadableError, source_of
from pytest_ledger.sql.syntax import unwrap
from pytest_ledger.sql.tables import Field


def unlisted_columns(statement: BoundQuery) -> tuple[list[Field], list[Field]]:
    """The unlisted columns that are named, and those that only a `*` carries to the result."""
    if all(field.declared for table in statement.tables for field in table.fields.values()):
        return [], []
    named: set[Field] = set()
    for block in statement.all_blocks:
        starred = {id(unwrap(p)) for p in block.query.expressions if _came_from_star(unwrap(p))}
        for node in block.nodes:
            if isinstance(node, exp.Pivot):
                raise UnreadableError("a pivot does not say which columns it reads")
            if isinstance(node, exp.Column) and id(node) not in starred and not node.is_star:
                named |= fields_read(node)
    outputs = (output for block in statement.result_blocks for output in block.query.expressions)
    returned = {field for output in outputs for field in fields_read(output)}
    return _unlisted(named), _unlisted(returned - named)


def _came_from_star(projection: exp.Expr) -> bool:
    """Only a column that the author typed knows its place in the text."""
    return isinstance(projection, exp.Column) and projection.this.meta_get("start") is None


def _unlisted(fields: set[Field]) -> list[Field]:
    return sorted((field for field in fields if field.declared is None), key=str)


def sensitive_outputs(statement: BoundQuery) -> list[bool] | None:
    """For each result column, whether a sensitive value can show in it; None if unsure."""
    if not any(field.sensitive for table in statement.tables for field in table.fields.values()):
        return []
    blocks = statement.result_blocks
    if any(map(_is_untraced, statement.nodes)):
        return None
    for block in statement.all_blocks:
        if _may_shuffle(block, block in blocks) and _show_sensitive(block.query.expressions):
            return None
    columns = zip(*(block.query.expressions for block in blocks), strict=False)
    return [_show_sensitive(outputs) for outputs in columns]


def _show_sensitive(outputs: Iterable[exp.Expr]) -> bool:
    return any(field.sensitive for each in outputs for field in fields_read(each, counted=False))


def _may_shuffle(block: Block, writes_result: bool) -> bool:
    """Whether the engine may put the block's columns in other places than we do."""
    outputs = block.query.expressions
    merges = any(node.meta_get("merges") for node in block.nodes)
    if merges and any(_came_from_star(unwrap(output)) for output in outputs):
        return True  # engines differ on where * puts the columns of USING
    if not writes_result:
        return len(block.outputs) < len(outputs)  # two share a name
    operation = block.query.find_ancestor(exp.SetOperation)
    while operation and not operation.args.get("by_name"):
        operation = operation.find_ancestor(exp.SetOperation)
    return operation is not None


def _is_untraced(node: exp.Expr) -> bool:
    if isinstance(node, exp.Star):
        return not isinstance(node.parent, exp.Count)
    if isinstance(node, exp.Column) and not source_of(node):
        return node.find_ancestor(exp.Order, exp.Distinct) is None
    return isinstance(node, exp.Pivot | exp.PositionalColumn)
