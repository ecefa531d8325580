"""The bakery project, built by dbt itself. LEDGER_DBT names a dbt that has dbt-duckdb."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from pytest_ledger.cli import main
from pytest_ledger.grading.run import grade_run
from tests.servers import not_installed

DBT = os.environ.get("LEDGER_DBT")


def dbt(folder, *arguments):
    quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    done = subprocess.run(
        [DBT, *arguments], cwd=folder, env=os.environ | quiet, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Built twice, so that its snapshot has a history and its incremental model a filter."""
    if not DBT:
        not_installed("dbt (LEDGER_DBT)")
    folder = tmp_path_factory.mktemp("dbt") / "bakery"
    shutil.copytree(Path(__file__).with_name("bakery"), folder)
    dbt(folder, "build", "--exclude-resource-type=test")
    dbt(folder, "build", "--exclude-resource-type=test", "--vars={later: true}")
    return folder


@pytest.fixture
def project(built, tmp_path, monkeypatch):
    """A copy to change, as the current folder."""
    shutil.copytree(built, tmp_path / "bakery")
    monkeypatch.chdir(tmp_path / "bakery")
    monkeypatch.setenv("PATH", f"{Path(DBT).parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / "bakery"


@pytest.fixture(scope="session")
def rows(built):
    """What `ledger check .` makes of each model, by name."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(built)
        assert main(["check", ".", "--run-dir=../run"]) == 1
    return {row.line.name: row for row in grade_run(built.parent / "run").rows.values()}
