import os
import shutil
from pathlib import Path

import duckdb
import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.models.reading import model_for
from pytest_ledger.statements import read_statements
from pytest_ledger.warehouse import open_warehouse
from tests.semantic.test_dbt import LIBRARY

SHOP = """
CREATE TABLE customers (id INT PRIMARY KEY, name TEXT, code TEXT UNIQUE, country TEXT);
CREATE TABLE loans (id INT PRIMARY KEY, customer INT REFERENCES customers, product_name TEXT);
CREATE SCHEMA main_archive;
CREATE TABLE main_archive.loans (id INT, reader_id INT, parent_id INT, day DATE, added INT);
"""


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "shop.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(SHOP)
    with open_warehouse(str(path)) as opened:
        yield opened


def test_without_a_model_the_catalog_is_one(warehouse):
    model, notices = model_for(None, warehouse)
    assert model.origin == "warehouse"
    assert list(model.tables) == ["customers", "main.loans", "main_archive.loans"]
    customers = model.tables["customers"]
    assert (customers.key, customers.unique) == (["id"], [["code"]])
    assert [(r.source, r.target) for r in model.relationships] == [
        (["main.loans.customer"], ["customers.id"])
    ]
    assert customers.columns["name"].sensitive
    assert notices == ["treated as sensitive, because they look personal: customers.name"]


def test_our_own_file_alone_says_what_is_sensitive(warehouse, tmp_path):
    (tmp_path / "model.yaml").write_text("tables: {customers: {columns: [email]}}")
    model, notices = model_for(tmp_path / "model.yaml", warehouse)
    assert (model.tables["customers"].columns["email"].sensitive, notices) == (False, [])


@pytest.mark.parametrize("files", [["manifest.json"], ["manifest.json", "catalog.json"]])
def test_the_warehouse_gives_dbts_columns_when_its_catalog_is_absent_or_old(
    warehouse, tmp_path, files
):
    for name in files:
        shutil.copy(LIBRARY / name, tmp_path)
    model, notices = model_for(tmp_path, warehouse)
    assert "added" in model.tables["main_archive.loans"].columns
    assert model.tables["readers_v2"].columns["email"].sensitive
    assert not model.tables["readers_v2"].columns["name"].sensitive  # its meta says so
    assert "ledger model import" in notices[-2]
    assert "readers_v2.email" in notices[-1]


def test_a_folder_that_is_no_model(warehouse, tmp_path):
    with pytest.raises(LedgerError, match="holds neither"):
        model_for(tmp_path, warehouse)


@pytest.mark.skipif(not os.environ.get("LEDGER_CORPUS"), reason="needs LEDGER_CORPUS")
def test_an_untrimmed_dbt_project(warehouse):
    project = Path(os.environ["LEDGER_CORPUS"], "dbt")
    model, _ = model_for(project, warehouse)
    assert model.metrics["fee_per_hire"].sql == "SUM(hires.fee) / COUNT(hires.hire_id)"
    assert "total_spent" not in model.tables["members"].columns
    assert len(read_statements([project], dialect="duckdb")) == 6
