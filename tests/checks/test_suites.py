"""Labelled suites of statements, held to the marks that the project sets itself."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_ledger import Checker, Grade, Settings
from tests.checking import SUITES, build_duckdb

# What we make of the rows that we get wrong. docs/figures.md says which kinds they are.
MISSES = {
    "hotel": {3: "accused", 19: "accused"},
    "insurer": {20: "clean", 24: "clean"},
    "campus": {3: "accused", 28: "clean", 84: "accused"},
}


def check_suite(suite, db, run_dir):
    with Checker(Settings(db, suite / "model.yaml")) as checker:
        return checker.check(checker.read([suite / "rows.jsonl"]), run_dir)


def outcome(row, label):
    parts = [part for part in row.ledger.parts if part.id != "question_fit"]
    named = {part.grade for part in parts if part.id.startswith(tuple(label["parts"]))}
    found = {part.grade for part in parts}
    if Grade.QUERY_DEFECT in found:
        return "defect" if Grade.QUERY_DEFECT in named else "accused"
    return "open" if Grade.UNRESOLVED in found else "gap" if Grade.MODEL_GAP in named else "clean"


@pytest.mark.parametrize("suite", sorted(SUITES.glob("*/")), ids=lambda path: path.name)
def test_every_row_gets_its_label(suite, tmp_path):
    db = build_duckdb(tmp_path / "db.duckdb", (suite / "warehouse.sql").read_text())
    labels = [json.loads(line) for line in (suite / "labels.jsonl").read_text().splitlines()]

    run = check_suite(suite, db, tmp_path / "run")

    outcomes = {label["row"]: outcome(run.rows[label["row"]], label) for label in labels}
    assert outcomes == {label["row"]: label["label"] for label in labels} | MISSES.get(
        suite.name, {}
    )


@pytest.mark.skipif(not os.environ.get("LEDGER_CORPUS"), reason="needs LEDGER_CORPUS")
def test_the_truth_suites_meet_their_marks(tmp_path):
    corpus = Path(os.environ["LEDGER_CORPUS"])
    tool, pairs = [sys.executable, corpus / "tools" / "truth.py"], []
    for suite in sorted((corpus / "truth").glob("*/")):
        db, run_dir = tmp_path / f"{suite.name}.duckdb", tmp_path / suite.name
        subprocess.run([*tool, "build", suite, db], check=True)
        check_suite(suite, db, run_dir)
        pairs += [suite, run_dir]

    scored = json.loads(subprocess.check_output([*tool, "score", "--json", *pairs]))

    share = {name: tally["count"] / tally["of"] for name, tally in scored["overall"].items()}
    assert share["defects_caught"] >= 0.95
    assert share["false_alarms"] <= 0.01
    assert share["false_passes"] <= 0.01
    assert share["gaps_found"] >= 0.90
    assert share["rows_decided"] >= 0.97
