"""From a parsed statement to relations: qualify once, then bind each column to its source."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify_columns import qualify_columns
from sqlglot.optimizer.qualify_tables import qualify_tables
from sqlglot.optimizer.scope import Scope, traverse_scope
from sqlglot.schema import MappingSchema

from pytest_ledger.sql.positions import Positions
from pytest_ledger.sql.relations import (
    Block,
    BoundQuery,
    Opaque,
    Relation,
    SetOperation,
    Source,
    UnreadableError,
    names_of,
    source_of,
)
from pytest_ledger.sql.repairs import repair, restore
from pytest_ledger.sql.syntax import decorated, is_aggregate
from pytest_ledger.sql.tables import Catalog, Table, identifier
from pytest_ledger.sql.views import View, drop_unread, mark_ephemeral, open_views

MAX_EXPANDED_NODES = 1_000_000  # aliases that build on one another can double at each step

# An item of FROM, the join that brings it in, and whether an outer join makes it optional.
_Item = tuple[exp.Expr, exp.Join | None, bool]


class UnlistedTablesError(Exception):
    """The statement reads tables that the model does not list, or the warehouse does not have."""

    def __init__(self, unlisted: list[str], unknown: list[str]) -> None:
        self.unlisted, self.unknown = unlisted, unknown


def read(
    query: exp.Query,
    text: str,
    catalog: Catalog,
    *,
    views: bool = False,
    only: Collection[int] | None = None,
) -> BoundQuery:
    """Take the statement apart. The tree is rewritten in place. `only` is for `open_views`."""
    positions = Positions(query, text, Dialect.get_or_raise(catalog.engine))
    try:
        opened = open_views(query, catalog, only=only) if views else []
        if catalog.model.built:
            mark_ephemeral(query)
        repair(query, catalog)
        _normalise(query, catalog)
        _qualify(query, catalog, views)
        restore(query, [text, *(view.positions.text for view in opened)], catalog)
        return _Reader(catalog).read(query, positions, opened)
    except SqlglotError:
        raise UnreadableError("a name in it cannot be traced to one source") from None


def _normalise(query: exp.Query, catalog: Catalog) -> None:
    """Fold names as the engine does, keeping the author's spelling for part ids."""
    nodes = list(query.dfs())
    for node in nodes:
        if is_aggregate(node):
            node.meta["written"] = decorated(node).sql(catalog.dialect, comments=False)
        elif isinstance(node, exp.Alias):
            node.args["alias"].meta["written"] = node.alias
        elif isinstance(node, exp.Table):
            node.meta.setdefault("written", node.name)
        elif isinstance(node, exp.Join):
            node.meta["natural"] = node.method == "NATURAL"
            node.meta["merges"] = node.meta["natural"] or bool(node.args.get("using"))
        elif isinstance(node, exp.Columns):
            raise UnreadableError("COLUMNS(...) does not say which columns it reads")
    for node in nodes:
        node.comments = None
        if isinstance(node, exp.Identifier):
            catalog.dialect.normalize_identifier(node)


def _qualify(query: exp.Query, catalog: Catalog, views: bool) -> None:
    references: list[exp.Table] = []
    qualify_tables(query, dialect=catalog.dialect, on_qualify=references.append)
    listed: list[tuple[exp.Table, Table]] = []
    unlisted, unknown = [], []
    for node in references:
        if not isinstance(node.this, exp.Identifier):
            continue
        stored = catalog.stored(node.db, node.name)
        if stored is None:
            unknown.append(node.name)
        elif (
            table := catalog.listed(stored) or (catalog.unlisted(stored) if views else None)
        ) is None:
            unlisted.append(stored.name)
        else:
            listed.append((node, table))
    if unlisted or unknown:
        raise UnlistedTablesError(unlisted, unknown)

    # Stand-in names let tables with and without a schema share one flat mapping.
    columns: dict[str, object] = {}
    addresses = []
    for place, (node, table) in enumerate(listed):
        addresses.append((node.args.get("db"), node.args.get("catalog")))
        columns[f" {place}"] = dict.fromkeys(table.fields, "unknown")
        _address(node, identifier(f" {place}"), None, None)
    schema = MappingSchema(columns, dialect=catalog.dialect, normalize=False)
    qualify_columns(query, schema, max_nodes=MAX_EXPANDED_NODES)
    for node in query.find_all(exp.Table) if listed else ():
        if node.name in columns:
            table = listed[int(node.name)][1]
            _address(node, identifier(table.stored.name), *addresses[int(node.name)])
            node.meta["table"] = table


def _address(
    node: exp.Table, name: exp.Identifier, db: exp.Expr | None, catalog: exp.Expr | None
) -> None:
    _rename(node, name)
    node.set("db", db and db.copy())
    node.set("catalog", catalog and catalog.copy())


def _rename(table: exp.Table, name: exp.Identifier) -> None:
    name.meta.update(table.this.meta)  # its place in the text
    table.set("this", name)


class _Reader:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.built: dict[int, Relation] = {}  # by the id of a query or CTE node
        self.ctes: dict[str, exp.CTE] = {}
        self.recursive = False
        self.scopes: Counter[str] = Counter()

    def read(self, query: exp.Query, positions: Positions, views: list[View]) -> BoundQuery:
        for scope in traverse_scope(query):
            self._build(scope)
        root = self._relation(query)
        withs = self._bind(query)
        for clause in withs:
            clause.pop()
        if views:
            drop_unread(root)
        # A recursive CTE is named before the ones nested in it.
        ordered = dict(sorted(self.ctes.items(), key=lambda item: item[1].meta["order"]))
        return BoundQuery(
            positions.text, self.catalog, root, ordered, self.recursive, positions, views
        )

    def _build(self, scope: Scope) -> None:
        node = scope.expression
        relation: Block | SetOperation
        if isinstance(node, exp.Select):
            relation = Block(node)
            for item, join, optional in _from_items(node):
                source = self._source(item, scope, relation)
                source.join, source.optional = join, optional
                relation.sources[source.alias] = source
        elif isinstance(node, exp.SetOperation):
            if _continues(node):
                return
            relation = SetOperation(node)
            for place, arm in enumerate(_arms(node), start=1):
                relation.arms.append(Source(f"_arm{place}", self._relation(arm), arm, relation))
        else:
            return
        self.built[id(node)] = node.meta["relation"] = relation
        holder = node.parent
        while isinstance(holder, exp.Subquery) and not holder.alias:
            holder = holder.parent
        if isinstance(holder, exp.CTE):
            holder.meta["order"] = len(self.built)
            known = self.built.setdefault(id(holder), relation)
            if isinstance(known, Opaque):
                known.inner.append(relation)

    def _relation(self, query: exp.Expr) -> Relation:
        while isinstance(query, exp.Subquery):
            query = query.this
        if id(query) not in self.built:
            raise UnreadableError(f"{query.key.upper()} is not a form of query that we follow")
        return self.built[id(query)]

    def _source(self, node: exp.Expr, scope: Scope, block: Block) -> Source:
        relation: Relation
        target = scope.sources.get(node.name) if isinstance(node, exp.Table) else None
        inner = node.this if isinstance(node, exp.Lateral) else node
        if table := node.meta_get("table"):
            relation = table
        elif isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            relation = self._cte(node, scope.cte_sources.get(node.name, target))
        elif isinstance(inner, exp.Subquery) and not isinstance(inner.this, exp.Values):
            relation = self._relation(inner)
        else:
            relation = Opaque(node)
        alias = node.alias or inner.alias
        renames = dict(zip(node.alias_column_names, _names_so_far(relation), strict=False))
        if pivots := node.args.get("pivots"):
            relation, alias, renames = Opaque(pivots[-1], [relation]), pivots[-1].alias, {}
        source = node.meta["source"] = Source(alias, relation, node, block, renames=renames)
        return source

    def _cte(self, node: exp.Table, target: object) -> Relation:
        cte = target.expression.find_ancestor(exp.CTE) if isinstance(target, Scope) else None
        if cte is None:
            raise UnreadableError("a name in it cannot be traced to one source")
        if id(cte) not in self.built:
            self.recursive = True
            self.built[id(cte)] = Opaque(cte)
        if "name" not in cte.meta:
            name = cte.alias
            while name in self.ctes or self.catalog.stored(None, name):
                name += "_"
            self.ctes[name], cte.meta["name"] = cte, name
            cte.args["alias"].set("this", identifier(name))
        _rename(node, identifier(cte.meta["name"]))
        node.meta["cte"] = cte.meta["name"]
        return self.built[id(cte)]

    def _bind(self, query: exp.Query) -> list[exp.With]:
        """Give each block its nodes and subqueries, and each column its source."""
        withs = []
        pending: list[tuple[exp.Expr, Block | None, Source | None]] = [(query, None, None)]
        while pending:
            node, block, lateral = pending.pop()
            if isinstance(node, exp.Identifier):
                node.set("quoted", _may_quote(node))
                continue
            if isinstance(node, exp.TableColumn):
                node = node.replace(exp.Column(this=node.this))
                node.meta["whole_row"] = True
            built = self.built.get(id(node)) if isinstance(node, exp.Query) else None
            if built and block and _is_expression(node):
                block.subqueries.append(Source("_subquery", built, node, block))
            if isinstance(built, Block):
                self.scopes[name := _scope_name(node, block)] += 1
                built.parent = block
                built.name = f"{name}#{self.scopes[name]}".removesuffix("#1")
                block = built
            elif isinstance(node, exp.With):
                withs.append(node)
            elif isinstance(node, exp.Column):
                _bind_column(node, block, lateral)
            elif source := source_of(node):
                lateral = source
            if block:
                block.nodes.append(node)
            for child in node.iter_expressions(reverse=True):
                pending.append((child, block, None if child.arg_key == "joins" else lateral))
        return withs


def _names_so_far(relation: Relation) -> list[str]:
    return [] if isinstance(relation, Opaque) else names_of(relation)


def _may_quote(name: exp.Identifier) -> bool:
    """Quoting is safe for the names we resolved; a bare word we did not may be a keyword."""
    parent = name.parent
    if isinstance(parent, exp.Column):
        return bool(parent.table) or name.quoted
    if isinstance(parent, exp.Table):
        return name.arg_key == "this" or name.quoted
    return isinstance(parent, exp.Alias | exp.TableAlias) or name.quoted


def _bind_column(column: exp.Column, block: Block | None, lateral: Source | None) -> None:
    in_function = lateral and isinstance(lateral.relation, Opaque) and not lateral.relation.inner
    if in_function and block and lateral in block.sources.values() and not column.table:
        holders = [s for s in block.sources.values() if column.name in _names_so_far(s.relation)]
        if len(holders) == 1:  # an argument of a table function, which sqlglot leaves bare
            column.set("table", identifier(holders[0].alias))
    alias = column.name if column.meta_get("whole_row") else column.table
    if not alias:
        unknown = (
            [s for s in block.sources.values() if isinstance(s.relation, Opaque)] if block else []
        )
        if block and column.name in block.outputs and column.find_ancestor(exp.Order, exp.Distinct):
            column.this.set("quoted", True)
        elif len(unknown) == 1 and unknown[0] is not lateral:
            column.meta["source"] = unknown[0]
        return
    crossed = []
    while block and alias not in block.sources:
        crossed.append(block)
        block = block.parent
    if block is None:
        return
    source = column.meta["source"] = block.sources[alias]
    for inner in crossed:
        inner.outer_columns.append(column)
    holder = crossed[-1].query.find_ancestor(exp.Lateral, exp.Subquery) if crossed else None
    if holder and isinstance(holder.parent, exp.Lateral):
        holder = holder.parent
    lateral = (holder and source_of(holder)) or lateral  # past any source inside that one
    if lateral and lateral.owner is block and lateral is not source:
        lateral.needs.add(source)


def _from_items(select: exp.Select) -> list[_Item]:
    clause = select.args.get("from_")
    items = _joined(_nested(clause.this), select) if clause else []
    return items + [(node, None, False) for node in select.args.get("laterals") or []]


def _nested(node: exp.Expr) -> list[_Item]:
    """The items inside a parenthesised join, or the node itself."""
    parenthesised = isinstance(node, exp.Subquery) and not node.alias
    return _joined(_nested(node.this) if parenthesised else [(node, None, False)], node)


def _joined(items: list[_Item], holder: exp.Expr) -> list[_Item]:
    for join in holder.args.get("joins") or []:
        if join.side in ("RIGHT", "FULL"):
            items = [(node, on, True) for node, on, _ in items]
        outer = join.side in ("LEFT", "FULL") and not join.is_semi_or_anti_join
        items += [(node, on or join, was or outer) for node, on, was in _nested(join.this)]
    return items


def _continues(node: exp.SetOperation) -> bool:
    """Whether the node is the left part of a longer chain of the same operation."""
    parent = node.parent
    if type(parent) is not type(node) or node.arg_key != "this" or parent is None:
        return False
    return all(parent.args.get(key) == node.args.get(key) for key in ("distinct", "by_name"))


def _arms(node: exp.SetOperation) -> list[exp.Expr]:
    arms = [node.expression]
    while isinstance(node.this, exp.SetOperation) and _continues(node.this):
        node = node.this
        arms.append(node.expression)
    return [node.this, *reversed(arms)]


def _is_expression(query: exp.Expr) -> bool:
    """Whether a query stands in an expression, rather than in FROM, WITH or a set operation."""
    node: exp.Expr | None = query
    while isinstance(node, exp.Query | exp.Lateral):
        if source_of(node) or isinstance(node.parent, exp.SetOperation | exp.CTE):
            return False
        if not isinstance(node.parent, exp.Subquery | exp.Lateral):
            return True
        node = node.parent
    return False


def _scope_name(select: exp.Expr, parent: Block | None) -> str:
    holder = select.find_ancestor(exp.CTE, exp.Select)
    if isinstance(holder, exp.CTE):
        return f"cte:{holder.alias.rstrip('_')}"
    return "subquery" if parent else "main"
