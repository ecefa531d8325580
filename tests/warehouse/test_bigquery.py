"""The real SQLAlchemy dialect and Google's client, over a stand-in that answers from DuckDB."""

import duckdb
import pytest

from pytest_ledger.warehouse import QueryFailed, open_warehouse
from tests import servers
from tests.checking import check, grades, part
from tests.warehouse.asking import ask, failure

URL = "bigquery://proj/shop?user_supplied_client=true"
FAN_OUT = "SELECT SUM(o.total) FROM {0}orders o JOIN {0}items i ON i.order_id = o.id"
DATA = """
    ATTACH ':memory:' AS proj; USE proj; CREATE SCHEMA shop; CREATE SCHEMA dev_ann;
    CREATE TABLE shop.orders AS FROM (VALUES (1, 10), (2, 20)) t(id, total);
    CREATE TABLE shop.items AS FROM (VALUES (1), (1), (2)) t(order_id);
    CREATE TABLE shop.closed (id INTEGER);
    CREATE TABLE dev_ann.orders AS FROM shop.orders;
    CREATE TABLE dev_ann.items AS SELECT DISTINCT * FROM shop.items;
"""


@pytest.fixture
def stub():
    servers.import_driver("sqlalchemy_bigquery")
    from tests.warehouse import bigquery_stub

    return bigquery_stub


@pytest.fixture
def service(stub):
    with duckdb.connect() as data:
        yield stub.Service(data.execute(DATA))


@pytest.fixture
def signed_in(service):
    return {"connect_args": {"client": service.client}}


@pytest.mark.parametrize(("url", "prefix"), [(URL, ""), (URL.replace("/shop", ""), "shop.")])
def test_probes_read_the_dataset_that_the_statement_reads(
    service, signed_in, url, prefix, tmp_path
):
    run = check([FAN_OUT.format(prefix)], url, None, tmp_path, **signed_in)
    assert grades(run.rows[1])["fan_out:SUM(o.total)"] == "query_defect"
    assert "unresolved" not in grades(run.rows[1]).values()
    assert "shop.closed" not in service.described
    sent = [job["configuration"] for job in service.jobs.values()]
    assert {(job["labels"]["tool"], job["jobTimeoutMs"]) for job in sent} == {
        ("pytest-ledger", "30000")
    }


def test_a_table_that_cannot_be_read_stops_nothing(signed_in):
    with open_warehouse(URL, **signed_in) as warehouse:
        reached = [table.name for table in warehouse.tables() if table.on_search_path]
    assert reached == ["items", "orders"]


def test_each_run_stops_at_its_limit_on_bytes(stub, signed_in):
    with open_warehouse(URL, max_bytes=int(2.5 * stub.BILL), **signed_in) as warehouse:
        for run in (1, 2):
            with warehouse.snapshot():
                for _ in range(2):
                    assert ask(warehouse, "SELECT MAX(id) FROM orders").rows == [(2,)]
                assert failure(warehouse, "SELECT MAX(id) FROM orders") == "byte_limit"
            assert warehouse.bytes_billed == run * 2 * stub.BILL


def test_a_check_that_is_cut_short_by_bytes_fails(stub, service, signed_in, tmp_path):
    run = check([FAN_OUT.format("")], URL, None, tmp_path, max_bytes=stub.BILL, **signed_in)
    assert len(service.results) == 1
    assert "--max-bytes" in part(run.rows[1], "spending_limit").note
    assert not run.passes()


def test_a_job_is_cancelled_at_the_time_limit(service, signed_in):
    service.hangs = True
    with open_warehouse(URL, time_limit=0.3, **signed_in) as warehouse:
        assert failure(warehouse, "SELECT 1") == "timeout"
    assert [job["status"]["errorResult"]["reason"] for job in service.jobs.values()] == ["stopped"]


@pytest.mark.parametrize(
    ("status", "reason", "message", "expected"),
    [
        (400, "invalidQuery", "Unrecognized name: nope at [1:8]", "column_not_found"),
        (None, "notFound", "Not found: Table proj:shop.nope was not found", "table_not_found"),
        (404, "notFound", "Not found: Dataset proj:shopp was not found", "table_not_found"),
        (404, "notFound", "Not found: Dataset proj:shop was not found in location EU", "other"),
        (404, "notFound", "Not found: Dataset far:away was not found in location EU", "other"),
        (400, "invalidQuery", "Function not found: nope at [1:8]", "unknown function"),
        (400, "invalidQuery", "Analytic function not allowed in WHERE clause", "misused"),
        (400, "invalidQuery", "Invalid DATE literal at [1:8]", "cast"),
        (None, "invalidQuery", "division by zero: 1 / 0", "division by zero"),
        (None, "invalidQuery", "int64 overflow: 9223372036854775807 + 1", "too large"),
        (403, "accessDenied", "Access Denied: Table proj:shop.closed", "permission"),
        (401, "authError", "Request had invalid authentication credentials.", "auth"),
        (None, "resourcesExceeded", "Resources exceeded during query execution", "other"),
    ],
)
def test_failures_have_kinds(service, signed_in, status, reason, message, expected):
    service.error = status, reason, message
    with open_warehouse(URL, **signed_in) as warehouse:
        warehouse.look_for([])
        with pytest.raises(QueryFailed) as caught:
            ask(warehouse, "SELECT 1")
    assert expected in (caught.value.cause or [caught.value.kind])
