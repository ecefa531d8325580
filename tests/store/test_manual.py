"""The commands of the two manual pages, run as they are written."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

from tests import servers
from tests.sources.packages import SAMPLE, read_jsonl, xlsx
from tests.store.test_registry import select
from tests.test_docs import PAGES, ROOT, blocks

PACKAGES, STORE = (PAGES[ROOT / "docs" / name] for name in ("source-packages.md", "store.md"))


def follow(cli, page, check_exits):
    """Each command prints what the page shows under it. The fixtures stand in for `export`."""
    steps = re.findall(r"^\$ ledger (.*)\n([^$]*)", "".join(blocks("console", page)), re.MULTILINE)
    assert steps
    for command, shown in steps:
        printed = cli.text(*shlex.split(command), code=check_exits * command.startswith("check"))
        assert shown in printed


def test_from_a_new_workbook_to_a_failing_cited_check(cli):
    shutil.copytree(ROOT / "sample_runs/shop", "sample_runs/shop")
    rows = [["Revenue by quarter"], [], [], ["Quarter", 2025], ["Q1", 61250], ["Q2", 88400]]
    rows += [["Q3", 74150], ["Q4", 56200], ["Total", 280000]]
    Path("sample_runs/published").mkdir()
    Path("sample_runs/published/fernway-finance-2025.xlsx").write_bytes(xlsx(Revenue=rows))
    [statement] = blocks("sql", PACKAGES)
    Path("revenue.sql").write_text(statement)

    follow(cli, PACKAGES, check_exits=1)

    [line] = read_jsonl(Path(".ledger/run/rows.jsonl"))
    assert (line["expected"], line["citation"]["cell"]) == (280000, "B9")
    parts = json.loads(Path(".ledger/run/rows/1/ledger.json").read_bytes())["rows"]
    assert [each["part"] for each in parts if each["verdict"] == "query_defect"] == ["expected"]
    Path("revenue.sql").write_text(f"{statement}WHERE status <> 'cancelled'")
    cli.text("check", "revenue.sql", "--db", "sample_runs/shop/data", "--facts", "builds/finance")


def test_the_stores_page(cli, empty_database):
    shutil.copytree(SAMPLE.parent, "sample_runs")

    follow(cli, STORE, check_exits=0)

    grant, query = blocks("sql", STORE)
    empty_database.execute(
        f"CREATE ROLE analyst LOGIN PASSWORD '{servers.PASSWORD}'; {grant}{grant}"
    )
    url = os.environ["LEDGER_REGISTRY_URL"].replace("//postgres:", "//analyst:")
    assert len(cli("facts", url, "--json")["facts"]) == 5
    assert ("fernway.2025.q4.revenue", 56200, "value", "Revenue", "B8") in select(
        empty_database, query
    )
