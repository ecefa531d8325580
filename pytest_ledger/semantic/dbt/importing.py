"""The order in which a manifest becomes a model."""

from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic.dbt.claims import Claims
from pytest_ledger.semantic.dbt.manifest import Manifest
from pytest_ledger.semantic.dbt.semantics import Semantics
from pytest_ledger.semantic.dbt.tables import ColumnLookup, Tables
from pytest_ledger.semantic.draft import Draft
from pytest_ledger.semantic.fragments import known_dialect
from pytest_ledger.semantic.model import Model


def import_dbt(path: Path, in_warehouse: ColumnLookup | None = None) -> tuple[Model, list[str]]:
    """The model in a `manifest.json`, and a notice for each thing that had to be dropped."""
    manifest = Manifest(path)
    draft = Draft("dbt", known_dialect(manifest.adapter))
    tables = Tables(manifest, draft, in_warehouse)
    if not draft.model.tables:
        raise LedgerError(f"{path} has no model, seed, snapshot or source that is a table")
    claims = Claims(manifest, draft, tables)
    semantics = Semantics(manifest, draft, tables)
    # The first primary key is the grain, so the most deliberate declarations come first.
    claims.add_declared_keys()
    semantics.add_keys()
    claims.add_tested_keys()
    claims.add_own_keys()
    claims.add_values()
    semantics.add_relationships()
    claims.add_relationships()
    semantics.add_metrics()
    return draft.finished()
