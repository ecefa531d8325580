"""What the page's file holds. test_page_browser.py opens it."""

import json
import re
import shutil

import pytest

from pytest_ledger import update_run
from pytest_ledger.cli import main
from pytest_ledger.errors import LedgerError
from pytest_ledger.grading.run import grade_run
from pytest_ledger.report.page.content import run_content
from pytest_ledger.report.writing import check_report_path
from tests.grading.rows import (
    DEFECT,
    RUN,
    SQL,
    aggregate,
    claims,
    join,
    joins,
    judge,
    prepare,
    undeclared,
    write_run,
)
from tests.report.runs import contents, report

SECRET = "48151623"


def proved_by(*stems, **proof):
    return prepare(aggregate("multiplied", fan_out={"probes": list(stems), **proof}))


def shown(tmp_path, files):
    return run_content(grade_run(write_run(tmp_path / "run", files)))["rows"][0]


def test_the_same_run_gives_the_same_bytes_anywhere_and_is_left_as_it_was(tmp_path):
    run = write_run(tmp_path / "run", DEFECT, undeclared(1, 1))
    copy, before = shutil.copytree(run, tmp_path / "copy"), contents(run)
    assert report(run, tmp_path / "a.html") == report(copy, tmp_path / "new/folder/b.HTML")
    assert contents(run) == before


def test_claims_are_graded_if_the_ledger_has_them(tmp_path):
    run = write_run(tmp_path / "run", claims("differs"))
    assert "The filters differ" not in report(run, tmp_path / "a.html")
    update_run(run, with_claims=True)
    assert "The filters differ" in report(run, tmp_path / "a.html")


def test_repeated_text_is_stored_once(tmp_path):
    text = report(write_run(tmp_path / "run", *[DEFECT] * 30), tmp_path / "a.html")
    assert text.count(json.dumps(SQL)) == 1


def test_a_proof_is_its_query_and_its_counts(tmp_path):
    files = {**proved_by("p", "absent"), "p.sql": "SELECT 1\n", "p.csv": "times_read\r\n1200\r\n"}
    proofs = shown(tmp_path, files)["parts"][0]["proofs"]
    assert proofs == [{"sql": "SELECT 1", "counts": [("times read", "1,200")]}]


@pytest.mark.parametrize(
    "files",
    [
        {**proved_by("statement", "Statement"), "statement.csv": f"total\n{SECRET}\n"},
        {**proved_by("values"), "values.csv": f"v,n\n{SECRET},3\n"},
        {**proved_by("lines"), "lines.csv": f"id\n{SECRET}\n2\n"},
        proved_by("../../../outside", "nul\0"),
        proved_by("link"),
        {"statement.sql": None},
        judge("query_defect", observed=[SECRET]),
        {RUN: {"status": "failed", "kind": "syntax", "detail": SECRET}},
        {"line": {"actual": [[SECRET]]}},
    ],
)
def test_results_values_and_other_files_stay_out(tmp_path, files):
    row = write_run(tmp_path / "run", files) / "rows/1"
    for name in ("outside.sql", "outside.csv"):
        (tmp_path / name).write_text(f"n\n{SECRET}\n")
    for name in ("link.sql", "link.csv", "statement.sql"):
        if not (row / name).exists():
            (row / name).symlink_to(tmp_path / "outside.sql")
    assert SECRET not in report(tmp_path / "run", tmp_path / "a.html").replace(",", "")


def test_spans_outside_the_statement_are_dropped(tmp_path):
    files = proved_by(spans=[[-1, 3], [9, 2], [7, 19], [0, 10**30]])
    assert shown(tmp_path, files)["parts"][0]["spans"] == [(7, 19)]


def edges(row):
    return [
        (*(diagram["nodes"][end]["alias"] for end in edge["ends"]), edge["multiplies"])
        for diagram in row["diagrams"]
        for edge in diagram["edges"]
    ]


def test_only_the_edge_that_repeats_rows_is_marked(tmp_path):
    def link(left, right, aliases, sides, **fields):
        return join(left=left, right=right, aliases=list(aliases), sides=sides.split(), **fields)

    written = joins(
        link("items", "notes", "xy", "one many", scope="cte:other"),
        link("orders", "items", "oi", "one many"),
        link("items", "parts", "ip", "many one"),
        link("orders", "items", "oj", "one one"),
        link("orders", "items", "ok", "one many", kind="semi"),
    )
    size = {"table": "orders", "rows": 2, "counted": 3, "through": ["items"]}
    row = shown(tmp_path, written | prepare(aggregate("multiplied", fan_out={}, size=size)))
    assert [edge[:2] for edge in edges(row) if edge[2]] == [("o", "i")]
    places = [(node["column"], node["lane"]) for node in row["diagrams"][0]["nodes"]]
    assert places == [(0, 0), (1, 0), (2, 0), (1, 1), (1, 2)]


def test_another_writers_row_gets_marks_sides_and_proofs_too(tmp_path):
    row = shown(tmp_path, DEFECT)
    assert (row["parts"][0]["spans"], edges(row)) == ([(7, 19)], [("orders", "items", 1)])
    row = shown(tmp_path, undeclared(2))
    assert row["diagrams"][0]["edges"][0]["sides"] == ("one", "many")
    proofs = {part["id"]: part["proofs"] for part in row["parts"]}
    assert proofs["join:items-orders"][0]["counts"] == [("matched", "2")]


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("report.pdf", "must end in .html (a page), .md (a summary)"),
        ("run", "is a directory"),
        ("run/rows.jsonl/report.html", "rows.jsonl is not a directory"),
        ("run/rows/1/report.md", "among the run's evidence"),
    ],
)
def test_a_bad_target_is_refused_and_nothing_is_written(tmp_path, capsys, out, message):
    run = write_run(tmp_path / "run", {})
    before = contents(tmp_path)
    with pytest.raises(LedgerError, match=re.escape(message)):
        check_report_path(tmp_path / out, run)
    assert main(["report", "--run-dir", str(run), "--out", str(tmp_path / out)]) == 2
    assert message in capsys.readouterr().err
    assert contents(tmp_path) == before
