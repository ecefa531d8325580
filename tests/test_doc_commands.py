"""Every command in the docs runs, page by page, in a project made of the sample shop."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.checking import SHOP, build_duckdb
from tests.test_docs import PAGES

# These pages need servers or dbt, and their commands run in the tests of those.
ELSEWHERE = ("store.md", "source-packages.md", "dbt.md", "warehouses.md", "agents.md")
INSTALLS = re.compile(r"python3 -m venv \S+ && \S+ install .*? && |^pip install .*")


def commands(text):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    lines = (line for kind, block in blocks if kind == "sh" for line in block.splitlines())
    found = (INSTALLS.sub("", line).replace(".venv/bin/", "") for line in lines)
    return [line for line in found if line and line != "pytest -n auto"]  # which is running


BY_PAGE = {
    path.name: found
    for path, text in PAGES.items()
    if path.name not in ELSEWHERE and (found := [c for c in commands(text) if "target/" not in c])
}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    shutil.copytree(SHOP, folder / "sample_runs" / "shop")
    shutil.copytree(SHOP / "queries", folder / "queries")
    tables = (f"CREATE TABLE {csv.stem} AS FROM '{csv}';" for csv in SHOP.glob("data/*.csv"))
    build_duckdb(folder / "shop.duckdb", "".join(tables))
    (folder / "pyproject.toml").write_text('[tool.ledger]\ndb = "shop.duckdb"\n')
    identity = "-c user.name=test -c user.email=test@example.com"
    start = (
        f"git init -qb main && git add . && git {identity} commit -qm start && git switch -qc new"
    )
    subprocess.run(start, shell=True, cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("page", BY_PAGE)
def test_a_page_s_commands_run(page, project):
    if not any("model init" in line for line in BY_PAGE[page]):
        shutil.copy(SHOP / "model.yaml", project)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": str(project / "step.md")}

    for number, line in enumerate(BY_PAGE[page]):
        done = subprocess.run(
            line, shell=True, cwd=project, env=environment, capture_output=True, text=True
        )

        printed = f"{line}\n{done.stdout}{done.stderr}"
        finds_defects = re.match(r"ledger (check|fix)|pytest", line)
        is_first_of_all = (page, number) == ("README.md", 0)
        assert done.returncode in ((0, 1) if finds_defects and not is_first_of_all else (0,)), (
            printed
        )
        assert "Traceback" not in printed


def test_no_command_hides_in_a_block_with_no_language():
    blocks = (b for text in PAGES.values() for b in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text))

    assert [b for kind, b in blocks if not kind and re.match("ledger |pytest |dbt ", b)] == []
