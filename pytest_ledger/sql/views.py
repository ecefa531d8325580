"""Opening views: each becomes a CTE in front of the statement, to any depth.

A view's text is placed after the statement's, at a multiple of `STRIDE`. So an offset says which
text it is in, and an edit can be tried inside a view as anywhere else.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from sqlglot import Dialect, exp, parse_one
from sqlglot.errors import ErrorLevel

from pytest_ledger.sql.positions import STRIDE, Positions
from pytest_ledger.sql.relations import (
    Block,
    BoundQuery,
    Opaque,
    Relation,
    SetOperation,
    UnreadableError,
    names_of,
    source_of,
    under,
)
from pytest_ledger.sql.tables import Catalog, StoredTable, identifier
from pytest_ledger.text import edited

_EPHEMERAL = "__dbt__cte__"


@dataclass(eq=False)
class View:
    stored: StoredTable
    cte: str  # the name it is read under
    positions: Positions
    reference: exp.Identifier  # where the statement names it, or the view that leads to it


def open_views(
    query: exp.Expr,
    catalog: Catalog,
    texts: Mapping[int, str] | None = None,
    only: Collection[int] | None = None,
) -> list[View]:
    """Rewrite a tree that is not yet bound. `texts` stand in for definitions, by place from 1.

    `only` holds the ids of the stored tables to open, among those that are dbt models.
    """
    views: dict[int, View] = {}
    ctes: list[exp.CTE] = []

    def open_in(tree: exp.Expr, reference: exp.Identifier | None, schema: str | None) -> None:
        for table in [each for each in tree.find_all(exp.Table, bfs=False) if _is_stored(each)]:
            if schema and not table.db and catalog.stored(schema, table.name):
                table.set("db", identifier(schema))
            stored = catalog.stored(table.db, table.name)
            if stored is None or (sql := catalog.definition(stored)) is None:
                continue
            if only is not None and id(stored) in catalog.upstream and id(stored) not in only:
                continue
            if id(stored) not in views:
                add(stored, (texts or {}).get(len(views) + 1, sql), reference or table.this)
            _read_as_cte(table, views[id(stored)].cte, tree)

    def add(stored: StoredTable, sql: str, reference: exp.Identifier) -> None:
        name, place = f"{stored.name}__", len(views) + 1
        while any(view.cte == name for view in views.values()):
            name += "_"
        tree = _parsed(sql, catalog.engine).copy()
        positions = Positions(tree, sql, Dialect.get_or_raise(catalog.engine), place * STRIDE)
        views[id(stored)] = View(stored, name, positions, reference)
        body = tree.expression if isinstance(tree, exp.Create) else tree
        if not isinstance(body, exp.Query):
            raise UnreadableError(f"the definition of {stored.name} is not a query")
        for select in body.find_all(exp.Select):
            select.meta["view"] = stored.name
        # PostgreSQL shows a definition for our search path; the others look in the view's schema.
        own_schema = not stored.on_search_path and catalog.engine != "postgres"
        open_in(body, reference, stored.schema if own_schema else None)
        columns = [identifier(column) for column in stored.columns] if stored.is_view else None
        ctes.append(
            exp.CTE(this=body, alias=exp.TableAlias(this=identifier(name), columns=columns))
        )
        ctes[-1].meta["view"] = stored.schema, stored.name

    open_in(query, None, None)
    if ctes:
        own = query.args.get("with_") or exp.With()
        own.set("expressions", [*ctes, *own.expressions])
        query.set("with_", own)
    return list(views.values())


def mark_ephemeral(query: exp.Expr) -> None:
    """dbt writes an ephemeral model into its readers' SQL, as a CTE with a prefix."""
    for node in query.find_all(exp.CTE, exp.Table):
        name = node.alias if isinstance(node, exp.CTE) else node.name
        if name.lower().startswith(_EPHEMERAL):
            node.meta["written"] = name[len(_EPHEMERAL) :]
            for select in node.find_all(exp.Select):
                select.meta["view"] = node.meta["written"]


def rewritten(statement: BoundQuery, edits: Iterable[tuple[int, int, str]]) -> str:
    """The statement with some edits. If one is inside a view, the views are written out."""
    by_text: dict[int, list[tuple[int, int, str]]] = {}
    for start, end, text in edits:
        by_text.setdefault(start // STRIDE, []).append((start % STRIDE, end % STRIDE, text))
    own = edited(statement.text, by_text.pop(0, ()))
    if not by_text:
        return own
    views, catalog = statement.views, statement.catalog
    texts = {n: edited(views[n - 1].positions.text, each) for n, each in by_text.items()}
    query = parse_one(own, dialect=catalog.engine)
    open_views(query, catalog, texts)
    return query.sql(catalog.engine, copy=False, comments=False)


def drop_unread(root: Relation) -> None:
    """Hide the columns of views that the statement does not read: their faults are not its own."""
    read: dict[Relation, set[str]] = {each: set() for each in under(root)}
    read[root].update(names_of(root))
    for relation, names in reversed(read.items()):
        columns: list[exp.Expr] = []
        if isinstance(relation, SetOperation):
            wanted = [n for n in relation.names if relation.collapses or n in names]
            columns = [relation.output(arm, name) for arm in relation.arms for name in wanted]
        elif isinstance(relation, Block):
            columns = _read_by(relation, names)
            for subquery in relation.subqueries:
                read[subquery.relation].update(names_of(subquery.relation))
                columns += subquery.node.find_all(exp.Column)
        elif isinstance(relation, Opaque):
            for inner in relation.inner:
                read[inner].update(names_of(inner))
        for column in columns:
            if isinstance(column, exp.Column) and (source := source_of(column)):
                whole = column.meta_get("whole_row") or column.is_star
                own = names_of(source.relation) if whole else [source.inner_name(column.name)]
                read[source.relation].update(own)


def _read_by(block: Block, names: set[str]) -> list[exp.Expr]:
    """The block's nodes, less those of outputs that nothing reads. A view's block loses them."""
    bare = {node.name for node in block.nodes if isinstance(node, exp.Column) and not node.table}
    outputs = [] if block.distinct else block.query.expressions
    unread = {id(n) for o in outputs if o.alias_or_name not in names | bare for n in o.dfs()}
    nodes = [node for node in block.nodes if id(node) not in unread]
    if block.view:
        block.grouped = block.grouped  # settled while its aggregates are still there
        block.nodes = list(nodes)
        block.subqueries = [each for each in block.subqueries if id(each.node) not in unread]
    return nodes


@lru_cache(maxsize=1024)
def _parsed(sql: str, engine: str) -> exp.Expr:
    return parse_one(sql, dialect=engine, error_level=ErrorLevel.IMMEDIATE)


def _is_stored(table: exp.Table) -> bool:
    """Whether the name is not that of a CTE which can be seen from there."""
    if not isinstance(table.this, exp.Identifier):
        return False
    node: exp.Expr = table
    while not table.db and node.parent:
        clause = node.parent if isinstance(node, exp.CTE) else node.parent.args.get("with_")
        ctes = clause.expressions if isinstance(clause, exp.With) and clause is not node else []
        if isinstance(node, exp.CTE) and clause and not clause.args.get("recursive"):
            ctes = ctes[: node.index]
        if any(cte.alias.lower() == table.name.lower() for cte in ctes):
            return False
        node = node.parent
    return True


def _read_as_cte(table: exp.Table, cte: str, tree: exp.Expr) -> None:
    name = table.this
    if table.db and not table.alias:
        for column in tree.find_all(exp.Column):
            if column.table == table.name:
                column.set("db", None)
                column.set("catalog", None)
    table.meta["written"] = table.name
    table.set("alias", table.args.get("alias") or exp.TableAlias(this=name.copy()))
    table.set("this", identifier(cte))
    table.this.meta.update(name.meta)
    table.set("db", None)
    table.set("catalog", None)
