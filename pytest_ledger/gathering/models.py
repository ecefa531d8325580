"""The model a check uses: the one it was given, or else what the warehouse says of itself."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic import Model, load_model
from pytest_ledger.semantic.draft import Draft
from pytest_ledger.semantic.model import Column, Table
from pytest_ledger.semantic.text import some_of

if TYPE_CHECKING:
    from pytest_ledger.warehouse import Warehouse


def model_for(path: Path | None, warehouse: Warehouse) -> tuple[Model, list[str]]:
    """The model, and what its user should be told about how it was made."""
    if path is not None:
        return load_model(path, warehouse.dialect), []
    model, notices = _from_catalog(warehouse)
    from pytest_ledger.semantic.personal import mark_personal

    if personal := mark_personal(model):
        notices.append(f"treated as sensitive, because they look personal: {some_of(personal)}")
    return model, notices


def _from_catalog(warehouse: Warehouse) -> tuple[Model, list[str]]:
    found = warehouse.tables()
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
    return draft.model, draft.notices
