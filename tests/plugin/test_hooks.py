import sys

import pytest

from tests.grading.rows import outputs, read

PLUGIN = """
from pytest_ledger import Grade, Kind, Part

def pytest_ledger_add_parts(row, statement, parts):
    for part in parts:
        part.grade = Grade.CONFIRMED
    if row == 1 and "SUM" in statement:
        yield Part("house:limit", Grade.QUERY_DEFECT, "No limit.", {"fix": "Add one."})
        yield Part("scope", Grade.MODEL_GAP, "Not ours.", kind=Kind.KEY, subject="Orders.ID")

def pytest_ledger_finished(run_dir, ledgers, findings):
    assert (run_dir / "ledger.json").exists()
    print("finished", *(ledger.verdict for ledger in ledgers.values()), findings[-1].key)

def pytest_ledger_judge_fit(question):
    return "doubtful", question
"""
FINISHED = "*finished query_defect query_defect model_gap unresolved confirmed key:orders.id"


def test_a_conftest_adds_parts_and_receives_the_ledger(pytester, grade, run):
    pytester.makeconftest(PLUGIN)
    result = grade()
    result.stdout.fnmatch_lines(["No limit.", "  = help: Add one."])
    result.stdout.fnmatch_lines([FINISHED])
    added = read(run / "rows/1/ledger.json")["rows"][-2:]
    assert [part["part"] for part in added] == ["house:limit", "scope#2"]


def test_an_installed_plugin_serves_pytest_the_command_and_the_library(pytester, run):
    pytester.makepyfile(house=PLUGIN)
    installed = pytester.mkdir("house-1.dist-info")
    (installed / "METADATA").write_text("Name: house\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[pytest_ledger]\nhouse = house\n")
    pytester.runpytest_subprocess("--ledger-run-dir=run").stdout.fnmatch_lines([FINISHED])
    under_pytest = outputs(run)
    program = """
import sys
from pytest_ledger.cli import main
from pytest_ledger.hooks import installed_hooks
main(["findings", "--run-dir", "run"])
print(installed_hooks().pytest_ledger_judge_fit(question="Why?", statement=""))
assert "pytest" not in sys.modules
"""
    result = pytester.run(sys.executable, "-c", program)
    result.stdout.fnmatch_lines([FINISHED, "('doubtful', 'Why?')"])
    assert result.ret == 0
    assert outputs(run) == under_pytest


@pytest.mark.parametrize(
    "mistake",
    [
        "1 / 0",
        "['text']",
        "[Part('a', 'fine', '')]",
        "[Part('a', 'model_gap', '')]",
        "[Part('a', 'noted', '', {'x': object()})]",
    ],
)
def test_a_plugins_mistake_costs_only_its_row(pytester, grade, run, mistake):
    pytester.makeconftest(f"""
        from pytest_ledger import Part
        def pytest_ledger_add_parts(row):
            return {mistake} if row == 1 else None
    """)
    result = grade()
    result.stdout.fnmatch_lines(["FAILED run/rows/1::plugin:[*] - *"])
    assert result.parseoutcomes()["passed"] == 46
    assert read(run / "rows/1/ledger.json")["verdict"] == "unresolved"


def test_an_unrelated_run_imports_nothing_heavy(pytester):
    pytester.makepyfile("""
        import sys
        def test_modules():
            assert "pytest_ledger.plugin" in sys.modules
            assert not {"pydantic", "sqlglot", "duckdb", "pytest_ledger.ledger"} & set(sys.modules)
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
