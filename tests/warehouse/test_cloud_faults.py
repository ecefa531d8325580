"""The checks' own cases in BigQuery's and Snowflake's dialects. Both stand-ins run on DuckDB."""

import uuid

import duckdb
import pytest

from tests import engines, servers
from tests.checks import test_faults


@pytest.fixture
def load_bigquery(monkeypatch):
    servers.import_driver("sqlalchemy_bigquery")
    from tests.warehouse.bigquery_stub import Service

    def load(tables):
        data.execute(";".join(engines.as_script(tables, "duckdb")) or "SELECT 1")
        return "bigquery://proj/shop"

    with duckdb.connect() as data:
        data.execute("ATTACH ':memory:' AS proj; CREATE SCHEMA proj.shop; USE proj.shop")
        # Left alone, the dialect would look for credentials at a cloud's metadata address.
        client = Service(data).client
        monkeypatch.setattr(
            "sqlalchemy_bigquery._helpers.create_bigquery_client", lambda **_: client
        )
        yield load


@pytest.fixture(scope="module")
def fakesnow_port():
    servers.import_driver("snowflake.sqlalchemy")
    with servers.fakesnow_server() as port:
        yield port


@pytest.fixture
def load_snowflake(fakesnow_port, monkeypatch):
    monkeypatch.setattr(  # a URL cannot hold `protocol`
        "pytest_ledger.warehouse.engines.snowflake.Snowflake._connect_args",
        lambda _: dict(servers.FAKESNOW_ARGUMENTS),
    )

    def load(tables):
        place = f"127.0.0.1:{fakesnow_port}/db_{uuid.uuid4().hex[:12]}/public"
        url = f"snowflake://dummy:dummy@{place}?account=dummy"
        engines.execute(url, *engines.as_script(tables, "snowflake"), **servers.FAKESNOW_ARGUMENTS)
        return url

    return load


@pytest.mark.parametrize("name", test_faults.PORTABLE)
@pytest.mark.parametrize(
    "cloud",
    [
        pytest.param("bigquery", marks=pytest.mark.bigquery),
        pytest.param("snowflake", marks=pytest.mark.snowflake),
    ],
)
def test_a_fault_is_found_and_its_look_alikes_are_not(name, cloud, request, tmp_path):
    load = request.getfixturevalue(f"load_{cloud}")
    test_faults.test_the_same_on_other_engines(name, cloud, load, tmp_path)
