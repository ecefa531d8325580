"""The model a check uses: the one it was given, or else what the warehouse says of itself."""

from collections.abc import Mapping
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic import Model, load_model
from pytest_ledger.semantic.agami.tree import find_tree
from pytest_ledger.semantic.dbt.manifest import find_manifest
from pytest_ledger.semantic.draft import Draft
from pytest_ledger.semantic.model import Column, Table
from pytest_ledger.semantic.names import fold
from pytest_ledger.text import some_of
from pytest_ledger.warehouse import TableInfo, Warehouse

NOTICES_SHOWN = 5


def model_for(path: Path | None, warehouse: Warehouse) -> tuple[Model, list[str]]:
    """The model, and what its user should be told about how it was made."""
    if not path and warehouse.reads_on_demand and not warehouse.tables():
        return Draft("warehouse").finished()  # no statement has named a table yet
    model, notices = read_model(path, warehouse) if path else _from_catalog(warehouse.tables())
    if path and len(notices) > NOTICES_SHOWN:
        notices, rest = notices[:NOTICES_SHOWN], notices[NOTICES_SHOWN:]
        notices.append(f"`ledger model import {path}` lists {len(rest)} more such notices")
    return model, notices + protect_personal(model, NOTICES_SHOWN)


def first_model(warehouse: Warehouse) -> tuple[Model, list[str]]:
    """The model that `model init` starts from. MySQL lists a whole server; its URL names less."""
    tables = warehouse.tables()
    named = [each for each in tables if each.on_search_path and warehouse.dialect == "mysql"]
    model, notices = _from_catalog(named or tables)
    return model, notices + protect_personal(model)


def read_model(path: Path, warehouse: Warehouse | None) -> tuple[Model, list[str]]:
    """Our YAML, a dbt target or an agami tree, and what had to be dropped from it."""
    if manifest := find_manifest(path):
        from pytest_ledger.semantic.dbt.importing import import_dbt

        return import_dbt(manifest, StoredColumns(warehouse).of if warehouse else None)
    if tree := find_tree(path):
        from pytest_ledger.semantic.agami.importing import import_agami

        return import_agami(tree)
    if path.is_dir():
        raise LedgerError(
            f"{path} holds neither dbt's manifest.json nor agami's datasource.yaml; "
            "name a model file by itself"
        )
    return load_model(path, warehouse.dialect if warehouse else None), []


def protect_personal(model: Model, shown: int = 50) -> list[str]:
    """Where a model cannot say what is sensitive, what looks personal is. A notice says which."""
    if not model.guess_sensitive:
        return []
    from pytest_ledger.semantic.personal import mark_personal

    marked = some_of(mark_personal(model), shown=shown)
    return [f"treated as sensitive, because they look personal: {marked}"] if marked else []


class StoredColumns:
    """The warehouse's columns, by names as dbt spells them."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._read: list[TableInfo] | None = None
        self._tables: dict[tuple[str, str], Mapping[str, str]] = {}

    def of(self, schema: str | None, name: str) -> Mapping[str, str] | None:
        self._warehouse.look_for([name])
        if (tables := self._warehouse.tables()) is not self._read:
            self._read = tables
            self._tables = {(fold(t.schema or ""), fold(t.name)): t.columns for t in tables}
        without_schemas = self._tables.get(("", fold(name)))
        return self._tables.get((fold(schema or ""), fold(name)), without_schemas)


def _from_catalog(found: list[TableInfo]) -> tuple[Model, list[str]]:
    if not found:
        raise LedgerError("the warehouse has no tables")
    draft = Draft("warehouse")
    tables = []
    for info in found:
        columns = {name: Column(type=kind or None) for name, kind in info.columns.items()}
        tables.append((info.name, Table(schema_name=info.schema, columns=columns)))
    keys = draft.set_tables(tables)
    for key, info in zip(keys, found, strict=True):
        for unique in (info.key, *info.unique):
            with draft.attempt(f"a key of {key}"):
                draft.add_key(key, unique, primary=unique is info.key)
    for key, info in zip(keys, found, strict=True):
        for foreign in info.foreign_keys:
            with draft.attempt(f"the foreign key {key}({', '.join(foreign.columns)})"):
                schema = foreign.schema or info.schema
                parent = draft.names.table(f"{schema}.{foreign.table}" if schema else foreign.table)
                references = foreign.references or draft.model.tables[parent].key
                draft.relate((key, foreign.columns), (parent, references))
    return draft.finished()
