"""What the first release wrote opens whole. `released/make.sh` says how it was made."""

import os
import shutil
from pathlib import Path

import psycopg
import pytest
import yaml

from pytest_ledger.store.database import TABLES
from tests.sources.packages import contents
from tests.store.test_registry import select

NAMES = {"fernway-revenue": "workbook", "prices": "prices", "default": "run"}


@pytest.fixture(autouse=True)
def _released(cli, monkeypatch):
    shutil.unpack_archive(Path(__file__).parent / "released/0.1.0.tar.xz", filter="data")
    monkeypatch.setenv("LEDGER_STORE", "store")


def test_its_builds_are_cited_and_exported(cli):
    facts = cli("facts", "builds/workbook", "--json")["facts"]
    assert [fact["value"] for fact in facts] == [61250, 88400, 74150, 56200, 280000]
    for name in NAMES.values():
        cli("export-db-tables", "--db", f"builds/{name}", "--out", name + "-mirror")
        assert contents(Path(name + "-mirror")) == contents(Path("mirrors", name))


def test_its_archives_list_and_restore(cli):
    archives = contents(Path("store"))
    builds = cli("restore")["builds"]
    assert sorted(build["package_id"] for build in builds) == sorted(NAMES)
    for build in builds:
        name = NAMES[build["package_id"]]
        cli("restore", build["build_id"], "--out", f"back/{name}")
        assert contents(Path("back", name, "build")) == contents(Path("builds", name))
        again = cli("build-suite", f"back/{name}/raw", "--out", f"again/{name}")
        assert again["row_counts"].get("run_rows") or again["build_id"] == build["build_id"]
        assert cli("publish-derived", "--dir", f"builds/{name}")["uploaded"] == 0
    assert contents(Path("store")) == archives


def test_its_manifest_finds_the_archived_file_and_loses_the_archives_address(cli):
    Path("prices/products.csv").unlink()
    assert cli("validate-package", "prices")["valid"]
    cli("publish-raw", "prices")
    storage = yaml.safe_load(Path("prices/manifest.yaml").read_text())["files"][2025]["storage"]
    assert {name: list(place) for name, place in storage.items()} == {
        "r2": ["provider", "bucket", "key"]
    }


def test_its_registry_is_migrated_with_every_row(cli, empty_database):
    def rows():
        return {
            table: sorted(select(empty_database, f"SELECT t::text FROM {table} t"))
            for table in (*TABLES, "build_loads", "source_row_values")
        }

    with psycopg.connect(os.environ["LEDGER_REGISTRY_URL"]) as connection:
        connection.execute(Path("registry.sql").read_bytes())
    before = rows()
    assert len(before["source_row_values"]) == 48
    assert "ledger migrate-registry" in cli.refuses("history")

    assert cli("migrate-registry")["applied"][0].startswith("0002")

    assert rows() == before
    assert len(cli("facts", "registry", "--json")["facts"]) == 6
    history = cli("history", "--json")
    assert "paid_revenue" in [defect["name"] for defect in history["defects"]]
    assert history["findings"]
    for name in NAMES.values():
        assert cli("load-supabase-mirror", "--dir", f"mirrors/{name}")["status"] == "already_loaded"
