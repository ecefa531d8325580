"""The sample runs are what a check of the sample shop writes."""

import shutil
from pathlib import Path

import pytest

from pytest_ledger import Grade, grade_run
from pytest_ledger.cli import main

SAMPLES = Path(__file__).parent.parent / "sample_runs"
SHOP = ["--db", "sample_runs/shop/data", "--model", "sample_runs/shop/model.yaml"]


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture
def samples(pytester):
    return shutil.copytree(SAMPLES, pytester.path / "sample_runs")


@pytest.mark.parametrize(
    ("name", "queries"), [("clean", "queries/sound"), ("every_grade", "queries")]
)
def test_a_sample_run_is_up_to_date(name, queries, samples):
    main(["check", f"sample_runs/shop/{queries}", *SHOP, "--run-dir", f"sample_runs/{name}"])

    for output in ("ledger.json", "findings.json", "query_defects.json", "rows.jsonl"):
        assert (samples / name / output).read_text() == (SAMPLES / name / output).read_text()


@pytest.mark.parametrize(("name", "code"), [("clean", 0), ("every_grade", 1)])
def test_grading_a_sample_changes_no_file(name, code, samples, pytester):
    assert pytester.runpytest_subprocess(f"--ledger-run-dir=sample_runs/{name}").ret == code
    assert contents(samples) == contents(SAMPLES)


def test_one_sample_shows_every_grade():
    assert all(map(grade_run(SAMPLES / "every_grade").parts, Grade))


def test_an_expected_fact_is_cited_down_to_its_cell(samples):
    assert main(["build-suite", "sample_runs/published", "--out", "facts"]) == 0
    assert main(["check", "sample_runs/shop/published.jsonl", *SHOP, "--facts", "facts"]) == 0
    assert main(["report", "--run-dir", ".ledger/run", "--out", "page.html"]) == 0

    row = grade_run(".ledger/run").rows[1]
    cited = row.ledger.parts[-1].evidence
    assert (row.line.status, cited["expected"], cited["sheet"], cited["cell"]) == (
        "match",
        280000,
        "Revenue",
        "B9",
    )
    for output in (".ledger/run/ledger.json", "page.html"):
        assert cited["sha256"] in Path(output).read_text()
