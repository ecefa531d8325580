"""Where sqlglot's tree differs from what the engine reads, make it say what the engine reads."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sqlglot import exp

from pytest_ledger.sql.positions import STRIDE
from pytest_ledger.sql.tables import Catalog, identifier

_HAVE_JSON_ARROWS = ("duckdb", "mysql", "postgres", "sqlite")
_TAKES_A_LAMBDA = re.compile("transform|apply|filter|reduce", re.IGNORECASE)
_NAME_THEIR_OUTPUT = (exp.Count, exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Round, exp.Coalesce)
_SUSPECTS = (exp.Dot, exp.Lambda, exp.Values, exp.From, exp.With, exp.Select, exp.Table, exp.Unnest)
_GIVES_ONE_COLUMN = re.compile("unnest|array_elements|object_keys|split_to_table", re.IGNORECASE)
_ROW_IDS = ("rowid", "oid", "_rowid_")
_ROW_ID = re.compile("rowid|oid", re.IGNORECASE)
_JSON_EACH = ("key", "value", "type", "atom", "id", "parent", "fullkey", "path")


def repair(query: exp.Expr, catalog: Catalog) -> None:
    """Rewrite in place, before names are qualified."""
    pending = [query]
    while pending:
        node = pending.pop()
        if isinstance(node, _SUSPECTS):
            node = _repaired(node, query, catalog)
        pending += node.iter_expressions()


def _repaired(node: exp.Expr, query: exp.Expr, catalog: Catalog) -> exp.Expr:
    """Mend one node, and return what now stands in its place."""
    if isinstance(node, exp.Dot) and _is_method_call(node, catalog):
        return node.replace(_as_function(node, catalog))
    if isinstance(node, exp.Lambda) and _is_json_arrow(node, catalog):
        key, document = node.this.sql(catalog.dialect), node.expressions[0].sql(catalog.dialect)
        return node.replace(_read_again(f"({document} -> {key})", node, catalog))
    if isinstance(node, exp.From) and _reads_dual(node, catalog):
        node.pop()
    elif isinstance(node, exp.Values) and catalog.engine in ("postgres", "sqlite"):
        _number_columns(node)
    elif isinstance(node, exp.With) and catalog.engine == "sqlite":
        node.set("recursive", node.recursive or any(map(_reads_itself, node.expressions)))
    elif isinstance(node, exp.Select) and catalog.engine == "postgres":
        _name_outputs(node, query)
    elif isinstance(node, exp.Select) and catalog.engine == "sqlite":
        _tell_aliases_apart(node, catalog)
        _hide_row_ids(node, catalog)
    elif isinstance(node, exp.Table | exp.Unnest):
        _name_function_columns(node, query, catalog)
    return node


def restore(query: exp.Expr, texts: Sequence[str], catalog: Catalog) -> None:
    """Once names are qualified, settle what is left, and take out what a probe cannot hold."""
    if catalog.engine == "sqlite":
        for source in query.find_all(exp.Values, exp.Table):
            if alias := source.args.get("alias"):
                alias.set("columns", None)
        for column in query.find_all(exp.Column) if _ROW_ID.search("".join(texts)) else ():
            if table := column.meta_get("row_id_of"):
                column.set("table", identifier(table))
        for column in list(query.find_all(exp.Column)) if '"' in "".join(texts) else ():
            _read_as_string(column, texts)


def _from_items(select: exp.Select) -> list[exp.Expr]:
    clauses = [select.args.get("from_"), *(select.args.get("joins") or ())]
    return [clause.this for clause in clauses if clause]


def _stored_sources(select: exp.Select, catalog: Catalog) -> list[tuple[exp.Table, set[str]]]:
    """The stored tables in its FROM, each with the names of its columns."""
    tables = (item for item in _from_items(select) if isinstance(item, exp.Table))
    found = ((table, catalog.stored(table.db, table.name)) for table in tables)
    return [(table, set(map(str.lower, stored.columns))) for table, stored in found if stored]


def _columns_of(table: exp.Table, select: exp.Select) -> list[exp.Column]:
    """The columns written with the table's alias, unless a subquery gives that to another."""
    alias = table.alias_or_name.lower()

    def shadows(node: exp.Expr) -> bool:
        items = _from_items(node) if isinstance(node, exp.Select) and node is not select else []
        return any(item.alias_or_name.lower() == alias for item in items)

    nodes = select.dfs(prune=shadows)
    return [n for n in nodes if isinstance(n, exp.Column) and n.table.lower() == alias]


def _tell_aliases_apart(select: exp.Select, catalog: Catalog) -> None:
    """SQLite lets two tables share an alias, and gives each column to the one that has it."""
    seen: dict[str, set[str]] = {}
    for place, (table, own) in enumerate(_stored_sources(select, catalog)):
        alias = table.alias_or_name.lower()
        if alias in seen:
            columns = _columns_of(table, select)
            if any(c.is_star or c.name.lower() in own & seen[alias] for c in columns):
                continue  # SQLite rejects a name that both have
            for column in (each for each in columns if each.name.lower() in own):
                column.args["table"].set("this", f"{alias}_{place}")
            written = table.args.get("alias") or exp.TableAlias(this=identifier(alias))
            written.this.set("this", f"{alias}_{place}")
            table.set("alias", written)
        seen[alias] = seen.get(alias, set()) | own


def _hide_row_ids(select: exp.Select, catalog: Catalog) -> None:
    """No catalog lists `t.rowid`, so it goes without its table until names are qualified."""
    if not any(c.table and c.name.lower() in _ROW_IDS for c in select.find_all(exp.Column)):
        return
    for table, own in _stored_sources(select, catalog):
        stored = catalog.stored(table.db, table.name)
        key = [stored.columns[name].lower() for name in stored.key] if stored else []
        for column in _columns_of(table, select):
            if column.name.lower() not in set(_ROW_IDS) - own:
                continue
            if stored and key == ["integer"]:  # which is the row id by another name
                column.this.set("this", stored.key[0])
            else:
                column.meta["row_id_of"] = column.table.lower()
                column.set("table", None)


def _read_as_string(column: exp.Column, texts: Sequence[str]) -> None:
    """SQLite reads a word in double quotes as a string when no column has that name."""
    start, end = column.this.meta_get("start"), column.this.meta_get("end")
    if column.table or start is None or column.name in _ROW_IDS:
        return
    written = texts[start // STRIDE][start % STRIDE : end % STRIDE + 1]
    if not written.startswith('"'):
        return
    query = column.find_ancestor(exp.Select, exp.SetOperation)
    if column.find_ancestor(exp.Order, exp.Group, exp.Having) and (
        query is None or column.name in query.named_selects
    ):
        return
    if column.name in _JSON_EACH and any(
        isinstance(table.this, exp.Func) for table in column.root().find_all(exp.Table)
    ):
        return
    word = exp.Literal.string(written[1:-1].replace('""', '"'))
    word.meta.update(start=start, end=end, quoted_word=True)
    column.replace(word)


def _is_method_call(node: exp.Dot, catalog: Catalog) -> bool:
    """`email.upper()` is parsed like `schema.upper()`, with no column in it."""
    if not isinstance(node.expression, exp.Anonymous):
        return False
    parts = list(node.this.dfs())
    if not all(isinstance(part, exp.Dot | exp.Identifier) for part in parts):
        return True
    if catalog.engine != "duckdb" or node.this.name.lower() in ("main", "pg_catalog"):
        return False
    return not node.expression.expressions or _may_name_a_value(parts, node.root(), catalog)


def _may_name_a_value(parts: Sequence[exp.Expr], query: exp.Expr, catalog: Catalog) -> bool:
    known: set[str] = set()
    for node in query.dfs():
        if isinstance(node, exp.Unnest | exp.Values | exp.Explode):
            return True
        if isinstance(node, exp.Table):
            if not isinstance(node.this, exp.Identifier):
                return True
            stored = catalog.stored(node.db, node.name)
            known.update([node.name], stored.columns if stored else ())
        elif isinstance(node, exp.Identifier) and not isinstance(node.parent, exp.Dot):
            known.add(node.name)
    return not {name.lower() for name in known}.isdisjoint(part.name.lower() for part in parts)


def _as_function(call: exp.Dot, catalog: Catalog) -> exp.Expr:
    method = call.expression
    arguments = ", ".join(each.sql(catalog.dialect) for each in (call.this, *method.expressions))
    return _read_again(f"{method.name}({arguments})", call, catalog)


def _is_json_arrow(node: exp.Lambda, catalog: Catalog) -> bool:
    """`f(doc -> 'key')` is parsed as a function of `doc`."""
    caller = node.parent
    name = caller.name if isinstance(caller, exp.Anonymous) else type(caller).__name__
    is_first = caller is not None and next(caller.iter_expressions()) is node
    is_lambda = bool(_TAKES_A_LAMBDA.search(name)) and not is_first
    return catalog.engine in _HAVE_JSON_ARROWS and len(node.expressions) == 1 and not is_lambda


def _read_again(sql: str, original: exp.Expr, catalog: Catalog) -> exp.Expr:
    """Parse a rewording of `original`, keeping each name's place in the statement."""
    places = {n.name.lower(): n.meta for n in original.dfs() if n.meta_get("start") is not None}
    parameters, outer = set(), original.find_ancestor(exp.Lambda)
    while outer:
        parameters |= {parameter.name for parameter in outer.expressions}
        outer = outer.find_ancestor(exp.Lambda)
    parsed: exp.Expr = exp.maybe_parse(sql, dialect=catalog.dialect)
    for node in list(parsed.dfs()):
        if node.meta_get("start") is not None:
            place = places.get(node.name.lower(), {})
            node.meta.update(start=place.get("start"), end=place.get("end"))
    for column in list(parsed.find_all(exp.Column)):
        if column.parts[0].name in parameters:
            column.replace(column.to_dot(include_dots=False))
    return parsed


def _reads_dual(clause: exp.From, catalog: Catalog) -> bool:
    table = clause.this
    if not isinstance(table, exp.Table) or table.name.lower() != "dual" or table.db:
        return False
    is_cte = any(cte.alias.lower() == "dual" for cte in clause.root().find_all(exp.CTE))
    built_in = catalog.engine in ("mysql", "snowflake")
    alone = clause.parent is not None and not clause.parent.args.get("joins")
    return built_in and alone and not is_cte and not catalog.stored(None, table.name)


def _number_columns(values: exp.Values) -> None:
    alias = values.args.get("alias")
    if alias and not alias.columns:
        places = range(1, len(values.expressions[0].expressions) + 1)
        alias.set("columns", [identifier(f"column{place}") for place in places])


def _name_function_columns(source: exp.Expr, query: exp.Expr, catalog: Catalog) -> None:
    """Without its columns, a bare name in a subquery could as well be the outer query's."""
    call = source if isinstance(source, exp.Unnest) else source.this
    if not isinstance(call, exp.Func) or source.alias_column_names:
        return
    function, alias = call.name if isinstance(call, exp.Anonymous) else call.key, source.alias
    if catalog.engine == "sqlite" and function.lower() in ("json_each", "json_tree"):
        names: Sequence[str] = _JSON_EACH
    elif catalog.engine == "postgres" and alias and _GIVES_ONE_COLUMN.search(function):
        uses = {c.table for c in query.find_all(exp.Column) if alias in (c.table, c.name)}
        if uses != {""}:  # the alias must stand for the value itself
            return
        names = [alias]
    else:
        return
    columns = [exp.to_identifier(name) for name in names]
    source.set("alias", exp.TableAlias(this=exp.to_identifier(alias or function), columns=columns))


def _reads_itself(cte: exp.CTE) -> bool:
    tables = (table for table in cte.this.find_all(exp.Table) if not table.db)
    return isinstance(cte.this, exp.Union) and any(t.name == cte.alias for t in tables)


def _name_outputs(select: exp.Select, query: exp.Expr) -> None:
    """PostgreSQL calls a bare `COUNT(*)` `count`, and a statement may go on to use that name."""
    for output in list(select.expressions):
        if isinstance(output, _NAME_THEIR_OUTPUT) and any(
            column.name.lower() == output.key for column in query.find_all(exp.Column)
        ):
            output.replace(alias := exp.Alias(alias=identifier(output.key)))
            alias.set("this", output)
