"""`statement-receipt.json`: the tables read, with their default filters, and the outputs."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from pytest_ledger.gathering.probes import trees
from pytest_ledger.gathering.probes.inquiry import Inquiry, Json
from pytest_ledger.gathering.probes.rows import Rows
from pytest_ledger.sql.default_filters import conditions_along, implies, touches
from pytest_ledger.sql.lineage import field_of, fields_in, inline, routes, seen_from
from pytest_ledger.sql.metrics import as_metric, is_measure
from pytest_ledger.sql.relations import Block, Source
from pytest_ledger.sql.syntax import unwrap
from pytest_ledger.sql.tables import Table, identifier

_WORST_FIRST = ("omitted", "undetermined", "applied")


def gather_receipt(inquiry: Inquiry) -> Json:
    reading = inquiry.reading
    tables = [
        _table(inquiry, source, source.relation)
        for block in reading.blocks
        for source in block.sources.values()
        if isinstance(source.relation, Table)
    ]
    outputs = [
        _output(inquiry, projection)
        for block in reading.result_blocks
        for projection in block.query.expressions
    ]
    return {
        "model_version": None,
        "tables": {"items": tables, "undetermined": None},
        "columns": {"items": outputs, "undetermined": None},
    }


def _table(inquiry: Inquiry, source: Source, table: Table) -> Json:
    filters = [_filter(inquiry, source, table, sql) for sql in table.declared.default_filters]
    return {
        "ref": source.node.meta_get("written") or table.name,
        "alias": source.alias,
        "qname": table.name,
        "declared": True,
        "filters": filters,
    }


def _filter(inquiry: Inquiry, source: Source, table: Table, sql: str) -> Json:
    default = inquiry.catalog.expression(sql, table)
    if default is None:
        return {"expr": sql, "status": "undetermined"}
    probes: list[str] = []
    status = min(_statuses(inquiry, source, default, probes), key=_WORST_FIRST.index)
    written = inquiry.reading.show(seen_from(source, default))
    return {
        "expr": written,
        "status": status,
        "proof": inquiry.proof([source.node.args["alias"]], probes),
    }


def _statuses(
    inquiry: Inquiry, source: Source, default: exp.Expr, probes: list[str]
) -> Iterator[str]:
    """Whether the filter holds along each way that the table's rows are used."""
    for route in routes(source, inquiry.reading):
        conditions, top = list(conditions_along(route)), route[0].owner
        assert isinstance(top, Block)
        if implies(conditions, default):
            yield "applied"
        elif not touches(conditions, default):
            yield "omitted"
        else:
            rows = Rows.joined(inquiry, top)
            meets = rows.carry(route, trees.when(seen_from(source, default), trees.integer(1)))
            broken = [trees.not_null(rows.identity(route)[0]), trees.is_null(meets)]
            probe = rows.finish(rows.selecting({"breaking_rows": trees.count()}, broken))
            counts = inquiry.ask(f"{source.label}.default_filter", probe, probes).counts
            yield "undetermined" if counts is None else "omitted" if counts[0] else "applied"


def _output(inquiry: Inquiry, projection: exp.Expr) -> Json:
    variants = inline(projection) if not projection.is_star else []
    measures = list(filter(is_measure, variants))
    item: Json = {
        "kind": "output",
        "column": _name(inquiry, projection),
        "status": "unmatched",
        "aggregate": bool(measures),
    }
    if not measures:
        return item
    item["proof"] = inquiry.proof([projection])
    if other := inquiry.metrics.contradicted(item["column"], measures[0]):
        return item | {"namesake": other.sql}
    matches = [inquiry.metrics.match(measure) for measure in measures]
    if all(matches) and (metric := matches[0]):
        return item | {
            "status": "matched",
            "name": metric.name,
            "expression": metric.sql,
            "source_tables": list(metric.tables),
        }
    if len(variants) == 1 and (definition := as_metric(measures[0])) and fields_in(definition):
        item["definition"] = _in_model_spelling(inquiry, definition)
    return item


def _name(inquiry: Inquiry, projection: exp.Expr) -> str:
    alias = projection.args.get("alias")
    if alias and (written := alias.meta_get("written")):
        return str(written)
    value = unwrap(projection)
    if isinstance(value, exp.Column):
        return value.name
    return value.meta_get("written") or inquiry.reading.show(value)


def _in_model_spelling(inquiry: Inquiry, expression: exp.Expr) -> str:
    def respell(node: exp.Expr) -> exp.Expr:
        if not (column := field_of(node)):
            return node
        schema, _, table = column.table.name.rpartition(".")
        return exp.Column(
            this=identifier(column.spelling),
            table=identifier(table),
            db=identifier(schema) if schema else None,
        )

    return inquiry.reading.show(expression.transform(respell))
