"""dbt's models, seeds, snapshots and sources as tables."""

from collections.abc import Callable, Mapping
from typing import Any, get_args

from pytest_ledger.grouping import listed
from pytest_ledger.semantic.dbt.manifest import (
    Manifest,
    Node,
    compiled_sql,
    entries,
    is_ephemeral,
    mapping,
    read_artifact,
    setting_of,
)
from pytest_ledger.semantic.draft import Draft
from pytest_ledger.semantic.model import Aggregation, Built, Column, Table
from pytest_ledger.semantic.names import Misfit, fold
from pytest_ledger.text import edited, some_of

# From a schema and a table's name to its columns and their types, if the warehouse has it.
ColumnLookup = Callable[[str | None, str], Mapping[str, str] | None]
_NO_CATALOG = "give --db, or run `dbt docs generate` (in dbt 2, `dbt compile --write-catalog`)"
_SENSITIVE = ("sensitive", "pii", "contains_pii", "is_pii")


class Tables:
    """Adds the tables to a draft, and knows which node became which."""

    def __init__(self, manifest: Manifest, draft: Draft, in_warehouse: ColumnLookup | None) -> None:
        self._manifest, self._draft, self._in_warehouse = manifest, draft, in_warehouse
        path = manifest.path.with_name("catalog.json")
        catalog = read_artifact(path) if path.is_file() else {}
        self._catalog = entries(catalog, "nodes") | entries(catalog, "sources")
        self._unseen: list[str] = []
        self._stale: list[str] = []
        self._absent: list[str] = []
        self.keys: dict[str, str] = {}
        self._add_all()
        self._add_built()
        self._report()

    def key(self, node_id: str | None) -> str:
        if node_id not in self.keys:
            name = self._manifest.nodes.get(node_id or "", {}).get("name")
            raise Misfit(f"{name} is not a table" if name else "its table is not in the manifest")
        return self.keys[node_id]

    def _add_all(self) -> None:
        # A source often names a relation that the project also builds, and they are one table.
        relations: dict[tuple[str, str], list[str]] = {}
        nodes = self._manifest.of_type("model", "seed", "snapshot", "source")
        for node_id, node in nodes.items():
            with self._draft.attempt(node_id):
                if is_ephemeral(node):
                    continue
                same = relations.setdefault((fold(node.get("schema") or ""), fold(_name(node))), [])
                if same and _database(node) != _database(nodes[same[0]]):
                    raise Misfit(f"{same[0]} has the same schema and name in another database")
                same.append(node_id)
        built = []
        for node_ids in relations.values():
            with self._draft.attempt(node_ids[0]):
                built.append((node_ids, _name(nodes[node_ids[0]]), self._table(node_ids)))
        keys = self._draft.set_tables([(name, table) for _, name, table in built])
        self.keys = {id_: key for (ids, _, _), key in zip(built, keys, strict=True) for id_ in ids}

    def _add_built(self) -> None:
        for node_id, node in self._manifest.of_type("model").items():
            with self._draft.attempt(node_id):
                table, read = self.keys.get(node_id), self._manifest.tables_read(node)
                parents = dict.fromkeys(self.keys[id_] for id_ in read if id_ in self.keys)
                sql = _whole_sql(self._manifest.with_sql(node_id))
                built = Built(table, sql, [name for name in parents if name != table])
                self._draft.model.built[node_id] = built

    def _table(self, node_ids: list[str]) -> Table:
        nodes = [self._manifest.nodes[node_id] for node_id in node_ids]
        schema, name = relation_of(nodes[0])
        other = self._manifest.deferred.get(node_ids[0])
        if other and self._in_warehouse and not self._in_warehouse(schema, name):
            schema, _ = relation_of(other)
        documented: dict[str, Node] = {}
        for node in nodes:
            for column, entry in entries(node, "columns").items():
                documented.setdefault(fold(column), {"name": column} | entry)
        types: Mapping[str, str | None] = self._real_columns(node_ids, schema, name)
        if types:
            real = set(map(fold, types))
            self._absent += [f"{name}.{c['name']}" for k, c in documented.items() if k not in real]
        else:
            self._unseen.append(name)
            types = {_unquoted(c["name"]): c.get("data_type") for c in documented.values()}
        description = next((n["description"].strip() for n in nodes if n.get("description")), None)
        columns = {c: _column(kind, documented.get(fold(c), {})) for c, kind in types.items()}
        return Table(schema_name=schema, description=description, columns=columns)

    def _real_columns(
        self, node_ids: list[str], schema: str | None, name: str
    ) -> Mapping[str, str]:
        known = next((self._catalog[id_] for id_ in node_ids if id_ in self._catalog), {})
        ordered = sorted(entries(known, "columns").items(), key=lambda c: c[1].get("index") or 0)
        columns = {column: entry.get("type", "") for column, entry in ordered}
        live = self._in_warehouse(schema, name) if self._in_warehouse else None
        if live and set(map(fold, live)) != set(map(fold, columns)):
            # `dbt build` rewrites the manifest and leaves the catalog as it was.
            self._stale += [name] if columns else []
            return live
        return columns

    def _report(self) -> None:
        cure = "build them" if self._in_warehouse else _NO_CATALOG
        for names, notice in (
            (self._unseen, f"only the documented columns are known of {{}}; {cure}"),
            (self._stale, "catalog.json is out of date, so the warehouse gave the columns of {}"),
            (self._absent, "dropped documented columns that their tables lack: {}"),
        ):
            if names:
                self._draft.notices.append(notice.format(some_of(names)))


def _whole_sql(node: Node) -> str | None:
    if node.get("language", "sql") != "sql":
        return None
    if setting_of(node, "materialized") != "incremental":
        return compiled_sql(node)
    from pytest_ledger.semantic.dbt.compiled import Compiled

    compiled = Compiled(node)
    return None if compiled.is_filtered else edited(compiled.sql, compiled.full_refresh) or None


def relation_of(node: Node) -> tuple[str | None, str]:
    """The schema and name of a node's table."""
    return _unquoted(node.get("schema") or "") or None, _name(node)


def _name(node: Node) -> str:
    return _unquoted(node.get("identifier") or node.get("alias") or node["name"])


def _database(node: Node) -> str:
    return fold(node.get("database") or "")


def _unquoted(name: str) -> str:
    return name.strip('"`')


def _column(type_name: str | None, documented: Node) -> Column:
    config = mapping(documented, "config")
    meta = mapping(documented, "meta") | mapping(config, "meta")
    tags = [*listed(documented.get("tags")), *listed(config.get("tags"))]
    said: dict[str, Any] = {}
    if any(str(tag).lower() in _SENSITIVE for tag in tags):
        said["sensitive"] = True
    elif flags := [str(meta[word]).lower() for word in _SENSITIVE if meta.get(word) is not None]:
        said["sensitive"] = any(flag not in ("false", "no", "0") for flag in flags)
    if meta.get("aggregation") in get_args(Aggregation):
        said["aggregation"] = meta["aggregation"]
    if isinstance(caveats := meta.get("caveats"), str | list):
        said["caveats"] = caveats if isinstance(caveats, str) else [str(c) for c in caveats]
    description = str(documented.get("description") or "").strip() or None
    return Column(type=type_name or None, description=description, **said)
