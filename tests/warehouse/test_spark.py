import time
from datetime import UTC, datetime

import duckdb
import pytest

from pytest_ledger.warehouse import open_warehouse
from tests.servers import PASSWORD, free_port, import_driver
from tests.warehouse.asking import ask, why_not

pytestmark = pytest.mark.spark


@pytest.fixture(autouse=True)
def tokyo():
    import_driver("pyspark")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(params=["local", "connect"])
def db(request, tmp_path):
    if request.param == "connect":
        return request.getfixturevalue("spark_connect_url")
    duckdb.connect().execute(f"COPY (SELECT 1 AS a) TO '{tmp_path}/t.parquet'")
    return f"spark-local://{tmp_path}"


def test_text_and_times_are_read_as_written(db):
    with open_warehouse(db, time_limit=120) as warehouse:
        sql = "SELECT '${env:HOME}', TIMESTAMP '2024-01-01 23:00:00'"
        assert ask(warehouse, sql).rows == [("${env:HOME}", datetime(2024, 1, 1, 23, tzinfo=UTC))]


def test_a_sub_folder_of_parts_is_a_table(tmp_path):
    duckdb.connect().execute(
        f"COPY (SELECT 1 AS a, {{'b': [1]}} AS s, 7 AS day) TO '{tmp_path}/parts'"
        " (FORMAT parquet, PARTITION_BY day)"
    )
    with open_warehouse(f"spark-local://{tmp_path}", time_limit=120) as warehouse:
        [table] = warehouse.tables()
        assert (table.name, list(table.columns)) == ("parts", ["a", "s", "day"])
        assert ask(warehouse, "SELECT a, day FROM parts").rows == [(1, 7)]


def test_what_cannot_be_opened(tmp_path):
    (tmp_path / "t.csv").write_text("a\n1\n")
    assert "only Parquet" in why_not(f"spark-local://{tmp_path}")
    assert "no such folder" in why_not(f"spark-local://{tmp_path}/missing")
    message = why_not(f"sc://127.0.0.1:{free_port()}/;token={PASSWORD}")
    assert "does not answer" in message
    assert PASSWORD not in message
