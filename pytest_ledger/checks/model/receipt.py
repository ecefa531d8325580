"""`statement-receipt.json`: the tables read, with their default filters, and the outputs."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from pytest_ledger.checks.model.implication import conditions_along, implies, touches
from pytest_ledger.evidence.receipt import (
    ColumnItem,
    Columns,
    DefaultFilter,
    Receipt,
    TableItem,
    Tables,
)
from pytest_ledger.probes import trees
from pytest_ledger.probes.context import Context
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.lineage import field_of, fields_in, inline, routes, seen_from
from pytest_ledger.sql.metrics import as_metric, is_measure
from pytest_ledger.sql.relations import Block, Source
from pytest_ledger.sql.syntax import unwrap
from pytest_ledger.sql.tables import Table

_WORST_FIRST = ("omitted", "undetermined", "applied")


def measure_receipt(context: Context) -> Receipt:
    statement = context.statement
    tables = [
        _table(context, source, source.relation)
        for block in statement.blocks
        for source in block.sources.values()
        if isinstance(source.relation, Table)
    ]
    outputs = [
        _output(context, projection)
        for block in (statement.result_blocks if context.matches_metrics else ())
        for projection in block.query.expressions
    ]
    return Receipt(tables=Tables(items=tables), columns=Columns(items=outputs))


def _table(context: Context, source: Source, table: Table) -> TableItem:
    filters = [_filter(context, source, table, sql) for sql in table.declared.default_filters]
    ref = source.node.meta_get("written") or table.name
    return TableItem(ref=ref, alias=source.alias, qname=table.name, declared=True, filters=filters)


def _filter(context: Context, source: Source, table: Table, sql: str) -> DefaultFilter:
    default = context.catalog.expression(sql, table)
    if default is None:
        return DefaultFilter(expr=sql, status="undetermined")
    probes: list[str] = []
    status = min(_statuses(context, source, default, probes), key=_WORST_FIRST.index)
    written = context.statement.show(seen_from(source, default))
    proof = context.proof([source.node.args["alias"]], probes)
    return DefaultFilter(expr=written, status=status, proof=proof)


def _statuses(
    context: Context, source: Source, default: exp.Expr, probes: list[str]
) -> Iterator[str]:
    """Whether the filter holds along each way that the table's rows are used."""
    for route in routes(source, context.statement):
        conditions, top = list(conditions_along(route)), route[0].owner
        assert isinstance(top, Block)
        if implies(conditions, default):
            yield "applied"
        elif not touches(conditions, default):
            yield "omitted"
        else:
            rows = Rows.joined(context, top)
            meets = rows.carry(route, trees.when(seen_from(source, default), trees.integer(1)))
            broken = [trees.not_null(rows.identity(route)[0]), trees.is_null(meets)]
            probe = rows.finish(rows.selecting({"breaking_rows": trees.count()}, broken))
            counts = context.ask(f"{source.label}.default_filter", probe, probes).counts
            yield "undetermined" if counts is None else "omitted" if counts[0] else "applied"


def _output(context: Context, projection: exp.Expr) -> ColumnItem:
    variants = inline(projection) if not projection.is_star else []
    measures = list(filter(is_measure, variants))
    item = ColumnItem(
        column=_name(context, projection), status="unmatched", aggregate=bool(measures)
    )
    if not measures:
        return item
    item.proof = context.proof([projection])
    matches = [context.metrics.match(measure) for measure in measures]
    if other := context.metrics.contradicted(item.column, measures[0]):
        item.namesake = other.sql
    elif all(matches) and (metric := matches[0]):
        item.status, item.name, item.expression = "matched", metric.name, metric.sql
        item.source_tables = list(metric.tables)
    elif len(variants) == 1 and (definition := as_metric(measures[0])) and fields_in(definition):
        item.definition = _in_model_spelling(context, definition)
    return item


def _name(context: Context, projection: exp.Expr) -> str:
    alias = projection.args.get("alias")
    if alias and (written := alias.meta_get("written")):
        return str(written)
    value = unwrap(projection)
    if isinstance(value, exp.Column):
        return value.name
    return value.meta_get("written") or context.statement.show(value)


def _in_model_spelling(context: Context, expression: exp.Expr) -> str:
    def respell(node: exp.Expr) -> exp.Expr:
        if not (column := field_of(node)):
            return node
        schema, _, table = column.table.name.rpartition(".")
        return exp.column(column.spelling, table, schema or None, quoted=True)

    return context.statement.show(expression.transform(respell))
