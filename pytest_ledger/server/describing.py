"""What the model knows, for an agent that is about to write SQL."""

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic import Model
from pytest_ledger.semantic.model import Column, Relationship
from pytest_ledger.text import Json, did_you_mean


def overview(model: Model) -> Json:
    tables = {
        name: table.model_dump(
            include={"description", "key", "default_filters"}, exclude_defaults=True
        )
        for name, table in model.tables.items()
    }
    return _said(
        tables=tables,
        joins=list(map(_join, model.relationships)),
        metrics={
            name: metric.model_dump(exclude_defaults=True) for name, metric in model.metrics.items()
        },
        glossary=model.glossary,
    )


def one_table(model: Model, asked: str) -> Json:
    names = [key for key in model.tables if asked.lower() in _names_of(model, key)]
    if not names:
        raise LedgerError(f"There is no table called {asked}{did_you_mean(asked, model.tables)}")
    name = asked if asked in names else names[0]
    table, prefix = model.tables[name], f"{name}."
    links = (
        r for r in model.relationships if any(e[0].startswith(prefix) for e in (r.source, r.target))
    )
    return _said(
        table=name,
        **table.model_dump(exclude={"columns"}, exclude_defaults=True, by_alias=True),
        columns={column: _column(facts) for column, facts in table.columns.items()},
        joins=list(map(_join, links)),
        metrics={
            metric: facts.model_dump(exclude_defaults=True)
            for metric, facts in model.metrics.items()
            if prefix.lower() in facts.sql.lower().replace('"', "")
        },
    )


def _names_of(model: Model, key: str) -> set[str]:
    bare = model.table_name(key)
    return {name.lower() for name in (key, bare, f"{model.tables[key].schema_name}.{bare}")}


def _column(column: Column) -> Json:
    return column.model_dump(
        exclude_defaults=True, exclude={"values"} if column.sensitive else None
    )


def _join(link: Relationship) -> str:
    on = " AND ".join(f"{a} = {b}" for a, b in zip(link.source, link.target, strict=True))
    return f"{on} ({link.cardinality})"


def _said(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}
