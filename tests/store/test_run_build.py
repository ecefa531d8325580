"""A graded run's build, and what of the run reaches an archive."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pytest_ledger.evidence import portable
from pytest_ledger.evidence.fit import QuestionFit
from tests.grading import rows
from tests.sources.packages import SAMPLE, contents
from tests.store.test_package_build import query

SECRET = "planted-marker"


def round_trip(cli, run, *flags):
    """Archive the run and its build, restore them, and return the restored run."""
    cli("publish-raw", run)
    build_id = cli("build-suite", run, "--out", "build", *flags)["build_id"]
    cli("publish-derived", "--dir", "build")
    return Path(cli("restore", build_id, "--out", "back")["raw"])


def graded(cli, run, *flags):
    cli.text("findings", "--run-dir", run, *flags)
    return rows.outputs(run)


def test_a_run_becomes_rows_parts_and_findings_with_their_evidence(cli, tmp_path):
    run = rows.write_run(tmp_path / "run", rows.DEFECT, rows.GAP, rows.undeclared("3"))
    before = contents(run)
    assert cli("build-suite", run, "--out", "build")["valid"]
    assert contents(run) == before
    build = tmp_path / "build"
    assert rows.outputs(build) == graded(cli, run)
    assert query(build, "SELECT verdict, question FROM run_rows")[0] == (
        "query_defect",
        "Question 1?",
    )
    assert query(build, "SELECT kind, row_number FROM run_findings NATURAL JOIN finding_rows") == [
        ("filter", 2),
        ("relationship", 3),
    ]
    assert query(
        build,
        "SELECT path FROM run_parts NATURAL JOIN part_evidence_files NATURAL JOIN evidence_files"
        " WHERE part = 'join_key:items-orders' ORDER BY path",
    ) == [("rows/3/join-1.overlap.0.csv",), ("rows/3/join-probes.json",), ("rows/3/statement.sql",)]


def test_a_runs_place_and_outputs_do_not_change_its_build(cli, tmp_path):
    run = rows.write_run(tmp_path / "run", rows.GAP)
    copy = shutil.copytree(run, tmp_path / "copy")
    graded(cli, copy)
    cli("build-suite", run, "--out", "first")
    cli("build-suite", copy, "--out", "second")
    assert not cli.stderr
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_a_stale_ledger_is_pointed_out(cli, tmp_path):
    run = rows.write_run(tmp_path / "run", rows.claims())
    graded(cli, run, "--with-claims")
    cli("build-suite", run, "--out", "build")
    assert "differs from the ledger.json" in cli.stderr


def test_nothing_private_leaves_the_run_and_it_still_regrades(cli, tmp_path):
    strays = ("statement.csv", "lit-1.exists.csv", "orders.status.distinct.csv", "notes.txt")
    strays += ("filter-values.plan.json", "join-9.overlap.0.csv", "actual.csv")
    leaky_line = {"error": SECRET, "recorded": {"rows": [[SECRET]]}, "actual": [[SECRET]]}
    run = rows.write_run(
        tmp_path / "run",
        dict.fromkeys(strays, SECRET) | {"line": leaky_line} | rows.GAP,
        {rows.RUN: {"status": "failed", "kind": "syntax", "detail": SECRET, "stderr": SECRET}},
        {rows.RUN: {"status": "refused", "rule": "table_scope", "detail": "not in the model"}},
        {rows.PREPARE: {"error": "no_model", "detail": SECRET}, rows.FIT: f"Traceback {SECRET}"},
        {rows.JOINS: f'{{"joins": ["{SECRET}', rows.RECEIPT: "", "line": {"actual": SECRET}},
        rows.undeclared("3") | {"join-1.overlap.0.csv": f"ERROR: {SECRET}"},
        rows.judge("query_defect", column={"sensitive": True}, observed=[SECRET], near_miss=SECRET),
        dict.fromkeys(rows.CLEAN),
    )
    (run / ".env").write_text(SECRET)
    (run / "rows/2/statement.sql").unlink()
    (run / "rows/2/statement.sql").symlink_to(run / ".env")
    with (run / "rows.jsonl").open("a") as file:
        file.write(f'{{"row": 1, "error": "{SECRET}')
    restored = round_trip(cli, run)
    for folder in (".ledger", "build", "back"):
        assert [
            n for n, data in contents(tmp_path / folder).items() if SECRET.encode() in data
        ] == []
    assert contents(restored / "rows/1").keys() == rows.CLEAN.keys()
    assert contents(restored / "rows/1").items() <= contents(run / "rows/1").items()
    assert graded(cli, restored) == graded(cli, run) == rows.outputs(tmp_path / "back/build")


def test_the_conformance_run_regrades_from_the_archive(cli, tmp_path):
    run = tmp_path / "run"
    rows.conformance_run(run)
    restored = round_trip(cli, run, "--with-claims")
    assert graded(cli, restored, "--with-claims") == graded(cli, run, "--with-claims")
    assert not list(restored.rglob("statement.csv"))


def test_a_live_check_keeps_its_citation_and_regrades_from_the_archive(cli, tmp_path):
    with closing(sqlite3.connect("shop.db")) as warehouse:
        warehouse.executescript(
            "CREATE TABLE orders (id INTEGER PRIMARY KEY, total INTEGER, buyer INTEGER);"
            "INSERT INTO orders VALUES (1, 200000, 1), (2, 80000, NULL)"
        )
    lines = [
        {
            "statement": "SELECT SUM(total) FROM orders",
            "expected": "fact:fernway.2025.total.revenue",
        },
        {"statement": "SELECT COUNT(*) FROM orders WHERE id NOT IN (SELECT buyer FROM orders)"},
    ]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, lines)))
    cli("build-suite", SAMPLE, "--out", "facts")
    cli.text(
        "check", "rows.jsonl", "--db", "shop.db", "--facts", "facts", "--run-dir", "run", code=1
    )
    checked = rows.outputs(tmp_path / "run")
    assert graded(cli, round_trip(cli, "run")) == checked
    build = tmp_path / "build"
    cited = "SELECT expected, json_extract(citation_json, '$.cell') FROM run_rows"
    assert query(build, cited)[0] == (280000, "B9")
    behind = "SELECT path FROM run_parts NATURAL JOIN part_evidence_files WHERE family = 'not_in'"
    assert query(build, behind) == [("rows/2/statement.sql",), ("rows/2/traps.json",)]


def test_a_file_that_is_graded_and_not_archived_fails_qa(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(
        portable, "DOCUMENTS", [d for d in portable.DOCUMENTS if d is not QuestionFit]
    )
    summary = cli("build-suite", rows.write_run(tmp_path / "run", {}), "--out", "build", code=1)
    assert [error["code"] for error in summary["errors"]] == ["regrades"]


def test_a_run_that_checked_nothing_fails_qa(cli, tmp_path):
    down = dict.fromkeys(rows.CLEAN) | {rows.RUN: {"status": "failed", "kind": "network"}}
    cli("build-suite", rows.write_run(tmp_path / "run", down), "--out", "build", code=1)
    report = json.loads((tmp_path / "build/reports/agent_acceptance.json").read_text())
    assert report["gates"] == {"regrades": "pass", "checked_something": "fail"}


@pytest.mark.parametrize("named_when_built", [True, False])
def test_a_run_is_filed_under_its_name(cli, tmp_path, named_when_built):
    run = rows.write_run(tmp_path / "run", {})
    name = ["--source-id", "acme", "--package-id", "nightly", "--year", 2026]
    cli("publish-raw", "--root", run, *name)
    cli("build-suite", run, "--out", "build", *name * named_when_built)
    published = cli("publish-derived", "--dir", "build", *name * (not named_when_built))
    assert "/derived/acme/nightly/2026/" in published["uri"]
    assert cli("restore", published["build_id"], "--out", "back")["package_id"] == "nightly"
