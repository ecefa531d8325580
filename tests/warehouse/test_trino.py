"""What is particular to Trino, on a real server."""

import pytest

from pytest_ledger.warehouse import open_warehouse
from tests import engines
from tests.servers import free_port
from tests.warehouse.asking import ask, past_the_guard, why_not

pytestmark = pytest.mark.trino


def test_views_settings_and_the_tag(tmp_path, request):
    db = engines.load("trino", {"t": ("a INTEGER", [(1,)])}, tmp_path, request)
    engines.execute(db, "CREATE VIEW viewed AS SELECT a + 41 AS b FROM t")
    with open_warehouse(db, max_bytes=1000) as warehouse:
        warehouse.look_for(["SELECT b FROM viewed"])
        _, view = warehouse.tables()
        assert (view.is_view, view.columns) == (True, {"b": "INTEGER"})
        assert "+ 41" in view.definition
        assert ask(warehouse, "SELECT b, current_timezone() FROM viewed").rows == [(42, "UTC")]
        own = "SELECT source FROM system.runtime.queries WHERE query LIKE '%current_timezone()%'"
        assert set(past_the_guard(warehouse, own)) == {("pytest-ledger",)}


def test_a_limit_on_bytes_reaches_the_server(tmp_path, request):
    db = engines.load("trino", {}, tmp_path, request)
    with open_warehouse(db, max_bytes=1000) as warehouse:
        [(_, value, *_)] = past_the_guard(warehouse, "SHOW SESSION LIKE 'query_max_scan%'")
    assert value == "1000B"


def test_a_server_that_is_not_there():
    url = f"trino://ledger@127.0.0.1:{free_port()}/memory"
    assert "does not answer" in why_not(url, connect_args={"max_attempts": 1})
