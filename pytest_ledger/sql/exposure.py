"""What a statement can show: columns that the model does not list, and sensitive ones."""

from collections.abc import Iterable
from contextlib import suppress

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from pytest_ledger.sql.binding import UnlistedTablesError, read
from pytest_ledger.sql.lineage import field_of, fields_read, inline
from pytest_ledger.sql.relations import Block, BoundQuery, UnreadableError, source_of
from pytest_ledger.sql.syntax import branches, picked, unwrap
from pytest_ledger.sql.tables import Catalog, Field, Table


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


def trace_views(tables: Iterable[Table], catalog: Catalog) -> None:
    """Make a view's column sensitive if it shows one that is, unless the model says otherwise."""
    for table in tables:
        if table.made_from is not None:
            continue
        table.made_from = {}
        view = _bound_view(table, catalog)
        if view is None:
            continue
        listed = [each for each in view.tables if catalog.listed(each.stored)]
        trace_views(listed, catalog)
        for block in view.result_blocks:
            outputs = block.query.expressions
            for place, column in enumerate(table.fields.values()):
                named = block.outputs.get(column.name) if block is view.root else None
                made = [named] if named and not table.stored.is_view else outputs[place : place + 1]
                table.made_from.setdefault(column, []).extend(made)
        for column, made in table.made_from.items():
            if not (column.declared and "sensitive" in column.declared.model_fields_set):
                read_from = (f for each in made for f in fields_read(each, counted=False))
                column.shows = [f for f in read_from if f.sensitive and f.table in listed]


def can_make(column: Field, text: str, catalog: Catalog) -> bool:
    """Whether the view that a column belongs to writes this value itself, as a CASE does."""
    trace_views([column.table], catalog)
    made = (column.table.made_from or {}).get(column, [])
    leaves = (leaf for each in made for way in inline(each) for leaf in branches(picked(way)))
    return any(
        can_make(inner, text, catalog) if (inner := field_of(leaf)) else leaf.name == text
        for leaf in leaves
        if field_of(leaf) is not column
    )


def _bound_view(table: Table, catalog: Catalog) -> BoundQuery | None:
    """One level deep, so that what the model says of an inner view counts; else all the way."""
    definition = catalog.definition(table.stored)
    if definition is None:
        return None
    through = f"SELECT * FROM {table.node().sql(catalog.dialect)}"
    for sql in [definition, through] if table.stored.on_search_path else [through, definition]:
        with suppress(SqlglotError, UnreadableError, UnlistedTablesError, RecursionError):
            tree = parse_one(sql, dialect=catalog.engine)
            query = tree.expression if isinstance(tree, exp.Create) else tree
            if isinstance(query, exp.Query):
                return read(query, sql, catalog, views=sql is through)
    return None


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
