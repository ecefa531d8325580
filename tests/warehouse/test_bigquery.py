"""The real SQLAlchemy dialect, over a stub of Google's client that answers from DuckDB."""

from types import SimpleNamespace

import duckdb
import pytest
import sqlglot

from pytest_ledger.warehouse import open_warehouse
from tests import servers
from tests.checking import check, grades
from tests.warehouse.asking import ask, failure

BILL = 10_000_000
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
def client():
    servers.import_driver("sqlalchemy_bigquery")
    from google.api_core.exceptions import BadRequest, Forbidden
    from google.cloud import bigquery

    data = duckdb.connect().execute(DATA)

    class Rows(list):
        schema = ()

    class Client:
        """It has no endpoint and no credentials."""

        project, default_query_job_config = "proj", None

        def __init__(self):
            self.described, self.jobs, self.error = [], [], None

        def _ensure_bqstorage_client(self, *_):
            return None

        def list_datasets(self, project):
            return [SimpleNamespace(dataset_id=name) for name in ("dev_ann", "shop")]

        def list_tables(self, dataset):
            names = data.cursor().execute(f"SHOW TABLES FROM {dataset}").fetchall()
            return [SimpleNamespace(table_id=name, table_type="TABLE") for (name,) in names]

        def get_table(self, path):
            self.described.append(path)
            if path.endswith("closed"):
                raise Forbidden("Access Denied")
            columns = data.cursor().execute(f"DESCRIBE {path}").fetchall()
            return bigquery.Table(path, [bigquery.SchemaField(c[0], "INTEGER") for c in columns])

        def query(self, sql, job_config):
            self.jobs.append(job_config)
            if (job_config.maximum_bytes_billed or BILL) < BILL:
                raise BadRequest("", errors=[{"reason": "bytesBilledLimitExceeded"}])
            if self.error:
                raise BadRequest("", errors=[self.error])
            cursor = data.cursor()
            cursor.execute(f"USE {job_config.default_dataset or 'proj.main'}".replace("/", "."))
            cursor.execute(sqlglot.transpile(sql, "bigquery", "duckdb")[0])
            names = {column[0]: place for place, column in enumerate(cursor.description)}
            rows = Rows(bigquery.Row(row, names) for row in cursor.fetchall())
            rows.schema = [bigquery.SchemaField(name, "INTEGER") for name in names]
            return SimpleNamespace(result=lambda max_results: rows, total_bytes_billed=BILL)

    with data:
        yield Client()


@pytest.mark.parametrize(("url", "prefix"), [(URL, ""), (URL.replace("/shop", ""), "shop.")])
def test_probes_read_the_dataset_that_the_statement_reads(client, url, prefix, tmp_path):
    run = check([FAN_OUT.format(prefix)], url, None, tmp_path, connect_args={"client": client})
    assert grades(run.rows[1])["fan_out:SUM(o.total)"] == "query_defect"
    assert "proj.shop.closed" not in client.described
    assert {(job.labels["tool"], int(job.job_timeout_ms)) for job in client.jobs} == {
        ("pytest-ledger", 30_000)
    }


def test_a_table_that_cannot_be_read_stops_nothing(client):
    with open_warehouse(URL, connect_args={"client": client}) as warehouse:
        reached = [table.name for table in warehouse.tables() if table.on_search_path]
    assert reached == ["items", "orders"]


def test_each_run_stops_at_its_limit_on_bytes(client):
    limit = int(2.5 * BILL)
    with open_warehouse(URL, max_bytes=limit, connect_args={"client": client}) as warehouse:
        for run in (1, 2):
            with warehouse.snapshot():
                for _ in range(2):
                    assert ask(warehouse, "SELECT MAX(id) FROM orders").rows == [(2,)]
                assert failure(warehouse, "SELECT MAX(id) FROM orders") == "byte_limit"
            assert warehouse.bytes_billed == run * 2 * BILL


@pytest.mark.parametrize(
    ("reason", "message", "kind"),
    [
        ("invalidQuery", "Unrecognized name: nope at [1:8]", "column_not_found"),
        ("notFound", "Not found: Table proj:shop.nope was not found", "table_not_found"),
        ("invalidQuery", "Function not found: nope at [1:8]", "invalid"),
        ("accessDenied", "Access Denied: Table proj:shop.closed", "permission"),
        ("rateLimitExceeded", "Exceeded rate limits", "other"),
    ],
)
def test_failures_have_kinds(client, reason, message, kind):
    client.error = {"reason": reason, "message": message}
    with open_warehouse(URL, connect_args={"client": client}) as warehouse:
        assert failure(warehouse, "SELECT 1") == kind
