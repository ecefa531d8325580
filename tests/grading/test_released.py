"""A run directory that commit 714c9c3 wrote, from the statements of `tests/checks/cases`."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from pytest_ledger import grade_run
from tests.grading.rows import DEFECT, GAP, write_run


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("released_run.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "run"


def imported_by_regrading(run_dir):
    program = (
        "import sys; from pytest_ledger import cli;"
        "assert cli.main(['findings', '--run-dir', sys.argv[1]]) == 0; print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, run_dir], text=True)
    return set(printed.splitlines()[-1].split())


def test_it_regrades_to_the_same_parts_and_grades(released):
    ledgers = json.loads((released / "ledger.json").read_bytes())
    findings = json.loads((released / "findings.json").read_bytes())["findings"]

    run = grade_run(released)

    assert len(ledgers) > 150
    assert {n: [(p.id, p.grade) for p in each.parts] for n, each in run.ledgers.items()} == {
        int(n): [(p["part"], p["verdict"]) for p in each["rows"]] for n, each in ledgers.items()
    }
    assert [finding.key for finding in run.findings] == [finding["key"] for finding in findings]


def test_regrading_it_imports_no_optimizer_and_no_engine(released):
    # sqlglot itself imports `optimizer.scope`, but none of the optimizer's rules.
    assert not imported_by_regrading(released) & {"sqlglot.optimizer.qualify", "duckdb"}


def test_regrading_the_spec_s_files_imports_no_parser_and_no_engine(tmp_path):
    run_dir = write_run(tmp_path, {}, DEFECT, GAP)

    assert not imported_by_regrading(run_dir) & {"sqlglot", "duckdb", "pydantic"}
