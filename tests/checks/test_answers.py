import json
import re
from dataclasses import replace

import pytest

from pytest_ledger import Statement, grade_run
from pytest_ledger.cli import main
from tests.checking import build_duckdb, check, grades, part
from tests.statements.reading import read

TOTAL = "SELECT SUM(total) AS revenue FROM orders"  # 200
DOUBLED = "SELECT SUM(total) AS revenue FROM orders JOIN items ON order_id = id"  # 420
BY_CHANNEL = "SELECT channel, SUM(total) AS revenue FROM orders GROUP BY 1"
ASKED = {"question": "What is revenue?", "fit": "plausible"}


@pytest.mark.parametrize(
    ("sql", "given", "status"),
    [
        (TOTAL, {"expected": 200}, "match"),
        (TOTAL, {"expected": 201}, "mismatch"),
        (TOTAL, {"expected": 203}, "mismatch"),
        (TOTAL, {"expected": 200, "question": "Unjudged?"}, "match_unverified"),
        (DOUBLED, {"expected": 420}, "match_unverified"),
        (DOUBLED, {"expected": 200}, "expected_doubtful"),
        (f"{TOTAL} WHERE status = 'Paid'", {"expected": 130}, "expected_doubtful"),
        (BY_CHANNEL, {"expected": 200}, "error"),
        ("DROP TABLE orders", {"expected": 200}, "error"),
        (TOTAL, {"ai_statement": "SELECT 'all', SUM(total) * 1.0 FROM orders"}, "match"),
        (TOTAL, {"ai_statement": DOUBLED}, "mismatch"),
        (TOTAL, {"ai_statement": DOUBLED, "expected": 200}, "mismatch"),
        (TOTAL, {"ai_statement": "SELECT wage FROM payroll"}, "error"),
        (
            BY_CHANNEL,
            {"ai_statement": "SELECT SUM(total), channel FROM orders GROUP BY 2"},
            "match",
        ),
        (BY_CHANNEL, {"ai_statement": BY_CHANNEL.replace("SUM", "MAX")}, "mismatch"),
        ("SELECT * FROM range(2000)", {"ai_statement": "SELECT * FROM range(2001)"}, "error"),
        (TOTAL, {}, None),
    ],
)
def test_status(sql, given, status, check_cases):
    run = check_cases(Statement(1, sql, **given))

    assert json.loads((run.directory / "rows.jsonl").read_text()).get("status") == status


def test_the_tolerance_can_be_set(check_cases):
    run = check_cases(Statement(1, TOTAL, expected=201), tolerance=0.01)

    assert (run.rows[1].line.status, run.rows[1].line.actual) == ("match", 200)


@pytest.mark.parametrize(
    ("answer", "written", "grade"),
    [
        ("212", "212", "confirmed"),
        ("212", "900", "query_defect"),
        ("134", "135", "query_defect"),
        ("212.4", "212", "query_defect"),
        ("212.04", "212.0", "confirmed"),
        ("247.34", "247.3", "confirmed"),
        ("247.25", "247.3", "confirmed"),
        ("247.36", "247.3", "query_defect"),
        ("247.34", "247.30", "query_defect"),
        ("(0.1::DOUBLE + 0.2::DOUBLE) * 10", "3", "confirmed"),
        ("1000000000001", "1000000000000", "query_defect"),
        ("9007199254740993", "9007199254740993", "confirmed"),
        ("9007199254740992", "9007199254740993", "query_defect"),
        ("1240000", "1.2e6", "confirmed"),
        ("NULL", "0", "query_defect"),
        ("1 WHERE false", "1", "query_defect"),
        ("1 UNION ALL SELECT 2", "1", "unresolved"),
    ],
)
def test_an_answer_is_compared_at_the_written_precision(
    answer, written, grade, check_cases, tmp_path
):
    texts = {
        "q.sql": f"-- expected: {written}\nSELECT {answer}",
        "q.jsonl": f'{{"statement": "SELECT {answer}", "expected": {written}}}',
        "q.csv": f"statement,expected\nSELECT {answer},{written}",
    }
    found = [read(tmp_path / name, text)[0] for name, text in texts.items()]

    run = check_cases(*(replace(each, row=row) for row, each in enumerate(found, 1)))

    assert [grades(row)["expected"] for row in run.rows.values()] == [grade] * 3
    assert run.passes() == (grade != "query_defect")


def test_the_tolerance_never_narrows(check_cases):
    run = check_cases(Statement(1, "SELECT 247.34", expected=247.3), tolerance=1e-9)

    assert grades(run.rows[1])["expected"] == "confirmed"


def test_each_statement_s_number_is_recorded_and_only_its_own_is_graded(check_cases):
    run = check_cases(
        Statement(1, TOTAL, ai_statement=DOUBLED, expected=200),
        Statement(2, TOTAL, ai_statement=DOUBLED, expected=420),
        Statement(3, TOTAL, ai_statement=f"SELECT revenue * 1.001 FROM ({TOTAL})"),
    )

    right, wrong, unstated = run.rows.values()
    assert (right.line.answers.statement, right.line.answers.ai_statement) == (200, 420)
    assert grades(right)["expected"] == "confirmed"
    assert part(wrong, "expected").note == "The statement returns 200, but 420 was expected."
    assert (unstated.line.status, "expected" in grades(unstated)) == ("mismatch", False)


def test_a_sensitive_answer_fails_without_being_written_down(tmp_path):
    db = build_duckdb(tmp_path / "w.duckdb", "CREATE TABLE staff AS SELECT 73519 AS pay")
    model = tmp_path / "model.yaml"
    model.write_text("tables: {staff: {columns: {pay: {sensitive: true}}}}")

    run = check([Statement(1, "SELECT MAX(pay) FROM staff", expected=5)], db, model, tmp_path / "r")

    assert grades(run.rows[1])["expected"] == "query_defect"
    files = [path.read_text() for path in run.directory.rglob("*") if path.is_file()]
    assert not [text for text in files if re.search("73,?51[49]", text)]


def test_a_run_that_records_no_precision_gets_no_part(check_cases):
    path = check_cases(Statement(1, TOTAL, expected=900)).directory / "rows.jsonl"
    line = json.loads(path.read_text())
    del line["answers"]
    path.write_text(json.dumps(line))

    assert "expected" not in grades(grade_run(path.parent).rows[1])


def test_an_ai_that_differs_from_a_sound_statement_makes_an_example(check_cases):
    run = check_cases(Statement(1, TOTAL, ai_statement=DOUBLED, **ASKED))

    (finding,) = run.findings
    assert (finding.key, finding.evidence[0]["expected"]) == ("example:what is revenue?", 200)


def test_judging_the_fit_brings_the_status_up_to_date(check_cases):
    run = check_cases(Statement(1, TOTAL, expected=200, question="What is revenue?"))

    assert main(["fit", "--run-dir", str(run.directory), "--row", "1", "plausible"]) == 0

    assert json.loads((run.directory / "rows.jsonl").read_text())["status"] == "match"


JANUARY = "SELECT SUM(units) FROM stock WHERE day >= '2025-01-01' AND day < '2025-02-01'"


@pytest.mark.parametrize(
    ("ai", "predicates", "window"),
    [
        (
            "SELECT SUM(s.units) FROM stock s WHERE s.day BETWEEN '2025-01-01' AND DATE '2025-01-31'",
            "confirmed",
            "confirmed",
        ),
        ("SELECT SUM(units) FROM stock WHERE YEAR(day) = 2025", "confirmed", "unresolved"),
        (f"{JANUARY} AND product_id = 1", "unresolved", "confirmed"),
        ("SELECT SUM(units) FROM stock WHERE MONTH(day) = 1", "unresolved", "unresolved"),
        ("SELEC units", "unresolved", "unresolved"),
    ],
)
def test_claims(ai, predicates, window, check_cases):
    run = check_cases(Statement(1, JANUARY, ai_statement=ai))

    found = grades(grade_run(run.directory, with_claims=True).rows[1])
    assert (found["predicates"], found["date_window"]) == (predicates, window)
