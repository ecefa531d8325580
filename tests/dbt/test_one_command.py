import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from pytest_ledger.cli import main
from pytest_ledger.semantic.dbt.importing import import_dbt
from tests.dbt.conftest import dbt
from tests.test_doc_commands import commands
from tests.test_docs import PAGES


@pytest.fixture
def check(project, capsys):
    """Runs `ledger check`, and gives its exit code, the rows' names and all that it printed."""

    def run(*arguments):
        shutil.rmtree(".ledger", ignore_errors=True)
        code = main(["check", *arguments])
        lines = Path(".ledger/run/rows.jsonl")
        rows = map(json.loads, lines.read_text().splitlines()) if lines.exists() else ()
        return code, [row["name"] for row in rows], "".join(capsys.readouterr())

    return run


def append(file, text):
    Path(file).write_text(Path(file).read_text() + text)


def test_each_model_is_a_row_that_is_decided(rows, built):
    assert set(rows) == {file.stem for file in (built / "models").rglob("*.sql")}
    assert [name for name, row in rows.items() if row.ledger.verdict == "unresolved"] == []
    assert rows["stg_orders"].line.file == "models/staging/stg_orders.sql"


def test_pytest_needs_no_other_flag(built, pytester, rows):
    result = pytester.runpytest(f"--ledger-sql={built}")
    defects = sum(row.ledger.counts["query_defect"] for row in rows.values())
    assert result.parseoutcomes()["failed"] == defects > 0


def test_files_and_folders_name_their_models(check):
    code, names, _ = check("models/staging", "models/marts/order_lines.sql", "macros/macros.sql")
    assert (code, names) == (0, ["order_lines", "stg_customers", "stg_items", "stg_orders"])


def test_plain_sql_in_the_project_is_checked_against_it(check):
    Path("ask.sql").write_text("SELECT COUNT(*) FROM stg_orders WHERE status = 'shipped'")
    assert check("ask.sql")[:2] == (1, ["ask"])


def test_dbt_selects_and_leaves_the_compiled_sql_alone(check):
    before = Path("target/manifest.json").read_bytes()
    code, names, _ = check(".", "--select", "+order_lines", "--exclude", "stg_items")
    assert (code, names) == (0, ["order_lines", "stg_orders"])
    assert Path("target/manifest.json").read_bytes() == before


def test_state_checks_what_changed_and_what_lies_downstream(check):
    shutil.copytree("target", "../production")
    code, names, printed = check(".", "--state", "../production")
    assert (code, names) == (0, [])
    assert "No model has changed" in printed

    append("models/marts/paid_lines.sql", "and quantity > 0\n")
    dbt(".", "compile", "--select", "paid_lines+")
    changed = ["daily_revenue", "daily_units", "paid_lines"]
    assert check(".", "--state", "../production")[1] == changed

    _, names, printed = check(".")  # the others were not compiled
    assert names == changed
    assert "order_lines" in printed  # whose SQL is that of the earlier build
    assert "that dbt's last command did not compile" in printed
    assert "no compiled SQL for orders; run `dbt compile`" in check("models/marts/orders.sql")[2]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("models/marts/orders.sql", "select 1 as one"),
        ("models/marts/new.sql", "select 1 as one"),
        ("macros/macros.sql", "{% macro in_cents(column) %}0{% endmacro %}"),
        ("models/marts/orders.sql", None),
    ],
)
def test_stale_sql_is_not_checked(check, file, text):
    Path(file).write_text(text) if text else Path(file).unlink()
    code, _, printed = check(".")
    assert code == 2
    assert f"{file} changed after it was written; run `dbt build`" in printed


def test_line_ends_and_ignored_files_are_no_change(check):
    file = Path("models/staging/stg_orders.sql")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    Path(".dbtignore").write_text("scratch*\n")
    Path("models/scratch.sql").write_text("select 1")
    assert check("models/staging")[0] == 0


def test_a_project_that_was_never_compiled_says_what_to_run(check):
    shutil.rmtree("target")
    assert "run `dbt build`" in check(".")[2]


def test_sql_that_was_compiled_for_another_target_is_not_checked(check):
    assert "run `dbt compile --target prod`" in check(".", "--target", "prod")[2]


def test_a_table_that_is_not_built_accuses_nothing(check):
    with duckdb.connect("bakery.duckdb") as connection:
        connection.execute("DROP VIEW stg_items")
    code, _, printed = check("models/marts/order_lines.sql", "models/staging")
    assert code == 0
    assert "run `dbt build --select +stg_items`" in printed


def test_an_incremental_model_is_measured_without_its_filter(rows, built):
    compiled = built / "target/compiled/bakery/models/marts/daily_sales.sql"
    assert "max(ordered_on)" in compiled.read_text()
    assert "max(ordered_on)" not in rows["daily_sales"].line.statement
    assert rows["daily_sales"].ledger.verdict == "query_defect"


def test_a_warning_is_no_key_and_a_pii_tag_is_sensitive(built):
    tables = import_dbt(built / "target" / "manifest.json")[0].tables
    assert tables["orders"].unique == [["order_id"]]
    assert tables["draft_orders"].unique == tables["draft_orders"].key == []
    assert tables["stg_customers"].columns["handle"].sensitive


def test_a_column_that_is_compiled_but_not_built_accuses_nothing(check):
    items = Path("models/staging/stg_items.sql")
    items.write_text(items.read_text().replace("quantity", "quantity, 1 as price"))
    Path("models/marts/prices.sql").write_text("select price from {{ ref('stg_items') }}")
    dbt(".", "compile")
    code, _, printed = check("models/marts/prices.sql", "models/staging")
    assert code == 0
    assert "stg_items has changed since it was built" in printed


def test_a_deferred_build_is_followed_into_the_tables_that_it_read(check):
    shutil.copytree("target", "../production")
    shutil.rmtree("target")
    append("profiles.yml", "    ci: {type: duckdb, path: bakery.duckdb, schema: ci}\n")
    dbt(".", "run", "--select=daily_revenue", "--defer", "--state=../production", "--target=ci")
    code, _, printed = check("models/marts/daily_revenue.sql")
    assert code == 1
    assert "order_lines" in printed


def test_the_docs_commands_for_a_dbt_project_run(project, monkeypatch):
    lines = [
        line
        for path, text in PAGES.items()
        for line in commands(text)
        if path.name == "dbt.md" or "target/" in line
    ]
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("DBT_SEND_ANONYMOUS_USAGE_STATS", "false")

    codes = {line.split()[1]: subprocess.run(line, shell=True).returncode for line in lines}

    # The bakery has faults, which fail both its own tests and the check.
    assert codes == {"build": 1, "check": 1, "model": 0}
    assert (project / "model.yaml").stat().st_size
