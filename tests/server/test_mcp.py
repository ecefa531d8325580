"""`ledger mcp`, through the official client over stdio."""

import gc
import json
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import anyio
import mcp
import pytest

from pytest_ledger import Checker, Settings
from pytest_ledger.sql.tables import Table
from tests import engines
from tests.checking import SHOP, build_duckdb

ROOT = SHOP.parents[1]
PAGE = (ROOT / "docs" / "agents.md").read_text()
DOUBLED = "SELECT SUM(o.total) AS revenue FROM orders o JOIN order_items i ON i.order_id = o.id"
SOUND = {"verdict": "confirmed", "parts": [], "fix": None}


def talk(arguments, conversation):
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "pytest_ledger", *map(str, arguments)], cwd=ROOT
    )

    async def run():
        async with mcp.Client(server) as client:

            async def check(sql, **more):
                result = await client.call_tool("check_sql", {"sql": sql, **more})
                assert not result.is_error, result
                return result.structured_content

            await conversation(client, check)

    anyio.run(run)


def test_the_documented_server_finds_a_defect_and_passes_its_fix(tmp_path):
    settings = json.loads(re.search(r"```json\n(.*?)```", PAGE, re.DOTALL)[1])

    async def conversation(client, check):
        tools = (await client.list_tools()).tools
        assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
            ("check_sql", "describe", "explain"), True
        )

        wrong = await check("SELECT COUNT(*) AS n\nFROM orders WHERE customer_id = NULL")
        (part,) = [each for each in wrong["parts"] if each["grade"] == "query_defect"]
        assert part["position"] == {"line": 2, "column": 19, "text": "customer_id = NULL"}
        assert part["size"].startswith("n is 0, and 9")
        assert (part["fixed"], part["what_to_do"]) == (True, "Write IS NULL.")
        assert (await check(wrong["fix"]))["verdict"] == "model_gap"  # it lacks a default filter

        assert (await check(DOUBLED))["verdict"] == "query_defect"
        assert (await check("SELEC 1 FORM"))["verdict"] != "confirmed"
        assert (await check("DELETE FROM orders"))["verdict"] == "unresolved"
        assert await check("SELECT name, email FROM customers") == SOUND

        asked = {"sql": "SELECT COUNT(*) FROM products", "question": "How many products?"}
        assert "plausible or doubtful" in (await check(**asked))["parts"][0]["note"]
        assert await check(**asked, fit="plausible") == SOUND

        everything = (await client.call_tool("describe", {})).structured_content
        assert "orders.customer_id = customers.id (many_to_one)" in everything["joins"]
        orders = (await client.call_tool("describe", {"table": "Orders"})).structured_content
        assert orders["key"] == ["id"]
        assert "paid" in orders["columns"]["status"]["values"]
        assert orders["metrics"]
        unknown = await client.call_tool("describe", {"table": "ordrs"})
        assert unknown.is_error
        assert "orders" in unknown.content[0].text
        manual = await client.call_tool("explain", {"family": part["id"]})
        assert manual.content[0].text.startswith("A comparison with NULL")

    talk([*settings["mcpServers"]["ledger"]["args"], "--run-dir", tmp_path / "run"], conversation)

    ledgers = json.loads((tmp_path / "run" / "ledger.json").read_bytes())
    assert [ledgers[row]["verdict"] for row in "12"] == ["query_defect", "model_gap"]
    assert len(ledgers) == 8


def test_it_holds_no_lock_and_sees_what_changed(tmp_path):
    db = build_duckdb(tmp_path / "shop.duckdb", "CREATE TABLE t AS SELECT 1 AS n")
    nulls, slow = (
        "SELECT COUNT(*) FROM t WHERE n = NULL",
        "SELECT MAX(n * i) FROM t, range(1e13::BIGINT) r(i)",
    )

    async def conversation(client, check):
        assert await check(nulls) == SOUND
        assert (await check("SELECT n FROM later"))["verdict"] == "query_defect"
        build_duckdb(db, "INSERT INTO t VALUES (NULL); CREATE TABLE later AS FROM t")
        assert (await check(nulls))["verdict"] == "query_defect"
        assert await check("SELECT n FROM later") == SOUND
        assert (await check(slow))["verdict"] == "unresolved"
        shutil.move(db, tmp_path / "away")
        assert "no such file" in (await check(nulls))["parts"][0]["note"]
        shutil.move(tmp_path / "away", db)
        assert (await check(nulls))["verdict"] == "query_defect"

    talk(["mcp", "--db", db, "--time-limit", "2"], conversation)


def test_it_connects_again_when_its_connections_are_cut(tmp_path, request):
    db = engines.load("postgres", {"t": ("n INTEGER", [(1,)])}, tmp_path, request)
    cut = """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
             WHERE datname = current_database() AND pid <> pg_backend_pid()"""

    async def conversation(client, check):
        assert await check("SELECT n FROM t") == SOUND
        with closing(engines.administer(db)) as connection:
            assert connection.execute(cut).fetchall()
        assert await check("SELECT n FROM t") == SOUND

    talk(["mcp", "--db", db], conversation)


@pytest.mark.parametrize("code", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))
def test_the_page_s_python_holds_and_writes_no_file(code, tmp_path, monkeypatch):
    shutil.copytree(SHOP, tmp_path / "sample_runs" / "shop")
    monkeypatch.chdir(tmp_path)
    before = set(tmp_path.rglob("*"))

    exec(code, {})

    assert set(tmp_path.rglob("*")) == before


def test_the_page_s_command_prints_a_reply_and_nothing_else(tmp_path):
    shutil.copytree(SHOP, tmp_path / "sample_runs" / "shop")
    (command,) = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
    program = Path(sys.executable).with_name("ledger")

    done = subprocess.run(
        command.replace("| ledger", f"| {program}"), shell=True, cwd=tmp_path, capture_output=True
    )

    reply = json.loads(done.stdout)
    assert (done.returncode, reply["verdict"]) == (1, "query_defect")
    assert reply["parts"][0]["position"]["text"] == "'Paid'"


def test_a_check_keeps_nothing_of_the_ones_before_it():
    def tables_alive():
        gc.collect()
        return sum(isinstance(each, Table) for each in gc.get_objects())

    wrong_key = "SELECT SUM(o.total) FROM orders o JOIN customers c ON c.id = o.id"
    with Checker(Settings(SHOP / "data")) as checker:
        before = tables_alive()
        assert [checker.check_sql(sql).verdict for sql in (DOUBLED, wrong_key)] == [
            "query_defect"
        ] * 2

        assert tables_alive() <= before
