import os
import subprocess
import sys
from pathlib import Path

import yaml

from pytest_ledger.cli import main
from tests.report.test_forges import valid

ROOT = Path(__file__).parents[2]
WORKFLOW = ROOT / "docs" / "ledger-workflow.yml"
HOOKS = ROOT / ".pre-commit-hooks.yaml"


def shell(command, **variables):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    env = os.environ | path | {"DO_NOT_TRACK": "1"} | variables
    return subprocess.run(["bash", "-ec", command], env=env, capture_output=True, text=True)


def test_the_workflow_and_the_hook_are_valid():
    assert shell(f"check-jsonschema --builtin-schema github-workflows '{WORKFLOW}'").returncode == 0
    assert shell(f"pre-commit validate-manifest '{HOOKS}'").returncode == 0


def test_the_workflow_fails_on_a_new_defect_and_reports_only_that(project):
    assert main(["check", ".", "--baseline=ledger-baseline.json", "--update-baseline"]) == 0
    source = Path("models/marts/customer_totals.sql").read_text()
    Path("models/marts/new.sql").write_text(source.replace("ephemeral", "view"))
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["check"]["steps"]
    commands = [step["run"] for step in steps if "pip " not in step.get("run", "pip ")]

    build, check, report = (shell(each, GITHUB_STEP_SUMMARY="step.md") for each in commands)

    assert (build.returncode, check.returncode, report.returncode) == (0, 1, 0)
    line = source.splitlines().index("    sum(o.total) as spent") + 1
    (error,) = [each for each in check.stdout.splitlines() if each.startswith("::error")]
    assert error.startswith(f"::error file=models/marts/new.sql,line={line},")
    assert (
        f"### New defects\n\n- `new (models/marts/new.sql:{line}:5)`" in Path("step.md").read_text()
    )
    results = valid(Path(steps[-1]["with"]["sarif_file"]).read_text())
    (new,) = [each for each in results if each["level"] == "error" and "suppressions" not in each]
    assert new["locations"][0]["physicalLocation"]["region"]["startLine"] == line


def test_pytest_annotates_and_names_each_model(built, pytester):
    model = built / "models/marts/daily_sales.sql"
    result = pytester.runpytest(
        f"--ledger-sql={model}", "--ledger-format=github", "--junitxml=j.xml"
    )
    result.stdout.fnmatch_lines(
        ["*_ daily_sales fan_out:*", "::error file=*daily_sales.sql,line=3,*"]
    )
    assert 'name="model" value="daily_sales"' in (pytester.path / "j.xml").read_text()


def test_the_hook_checks_the_files_of_a_commit(project):
    (hook,) = yaml.safe_load(HOOKS.read_text())
    installed = {"repo": "local", "hooks": [hook | {"language": "system"}]}
    Path(".pre-commit-config.yaml").write_text(yaml.safe_dump({"repos": [installed]}))
    shell("git init -q")

    def commit(file):
        return shell(f"git reset -q; git add {file}; pre-commit run", PRE_COMMIT_HOME="../cache")

    assert commit("models/staging macros").returncode == 0
    failed = commit("models/marts/daily_sales.sql")
    assert failed.returncode == 1
    assert "models/marts/daily_sales.sql:3" in failed.stdout
