"""A plugin's check, as the docs write one."""

import json
import re
from pathlib import Path

import pytest

from pytest_ledger import grade_run
from tests.checking import build_duckdb, grades

PAGE = (Path(__file__).parents[2] / "docs" / "writing-a-check.md").read_text()
PLUGIN, STATEMENT = (re.search(rf"```{k}\n(.*?)```", PAGE, re.DOTALL)[1] for k in ("python", "sql"))
PART = "absolute_sum:payments.amount"


@pytest.fixture
def run(pytester):
    script = "CREATE TABLE payments AS FROM (VALUES (100), (-20)) t(amount)"
    build_duckdb(pytester.path / "shop.duckdb", script)
    pytester.makefile(".sql", revenue=STATEMENT)

    def run(plugin):
        pytester.makeconftest(plugin)
        result = pytester.runpytest("--ledger-sql=revenue.sql", "--ledger-db=shop.duckdb")
        ledger = pytester.path / ".ledger" / "run" / "ledger.json"
        parts = json.loads(ledger.read_bytes())["1"]["rows"] if ledger.exists() else []
        return result, {part["part"]: part for part in parts}

    return run


def test_it_gives_the_part_and_the_size_that_the_page_says(run):
    result, parts = run(PLUGIN)

    assert result.parseoutcomes()["failed"] == 1
    assert f'"{parts[PART]["evidence"]["size"]["says"]}"' in PAGE


def test_without_its_plugin_the_part_is_open(run, pytester):
    run(PLUGIN)

    regraded = grade_run(pytester.path / ".ledger" / "run")

    assert grades(regraded.rows[1])[PART] == "unresolved"


@pytest.mark.parametrize("line", ["        if isinstance(node.parent", "        note = f"])
def test_a_check_that_raises_opens_only_its_own_part(run, line):
    _, parts = run(PLUGIN.replace(line, f"        raise KeyError('a secret')\n{line}"))

    opened = [id for id, part in parts.items() if part["verdict"] == "unresolved"]
    assert [id.partition(":")[0] for id in opened] == ["absolute_sum"]
    assert parts["runs"]["verdict"] == "confirmed"
    assert "secret" not in json.dumps(parts)


def test_a_fact_may_have_an_alias(run):
    aliased = PLUGIN.replace("negative_rows: int", "negative_rows: int = Field(alias='from')")

    _, parts = run(f"from pydantic import Field\n{aliased}")

    assert parts[PART]["verdict"] == "query_defect"


@pytest.mark.parametrize("kind", ["exp.Expr", "object"])
def test_a_fact_that_cannot_be_saved_opens_only_its_own_part(run, kind):
    plugin = PLUGIN.replace("negative_rows: int", f"negative_rows: int\n    node: {kind}")

    _, parts = run(plugin.replace("negative_rows=rows,", "negative_rows=rows, node=node,"))

    assert parts["absolute_sum"]["verdict"] == "unresolved"
    assert parts["runs"]["verdict"] == "confirmed"


def test_a_family_cannot_be_taken_over(run):
    result, _ = run(PLUGIN.replace('"absolute_sum"', '"fan_out"'))

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*fan_out, which is already taken*"])
