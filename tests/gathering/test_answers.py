import json

import pytest

from pytest_ledger import Statement, grade_run
from pytest_ledger.cli import main
from tests.checking import grades

TOTAL = "SELECT SUM(total) AS revenue FROM orders"  # 200
DOUBLED = "SELECT SUM(total) AS revenue FROM orders JOIN items ON order_id = id"  # 420
BY_CHANNEL = "SELECT channel, SUM(total) AS revenue FROM orders GROUP BY 1"
ASKED = {"question": "What is revenue?", "fit": "plausible"}


@pytest.mark.parametrize(
    ("sql", "given", "status"),
    [
        (TOTAL, {"expected": 200}, "match"),
        (TOTAL, {"expected": 202}, "match"),
        (TOTAL, {"expected": 203}, "mismatch"),
        (TOTAL, {"expected": 200, "question": "Unjudged?"}, "match_unverified"),
        (DOUBLED, {"expected": 420}, "match_unverified"),
        (DOUBLED, {"expected": 200}, "expected_doubtful"),
        (f"{TOTAL} WHERE status = 'Paid'", {"expected": 130}, "expected_doubtful"),
        (BY_CHANNEL, {"expected": 200}, "error"),
        ("DROP TABLE orders", {"expected": 200}, "error"),
        (TOTAL, {"ai_statement": "SELECT 'all', SUM(total) * 1.001 FROM orders"}, "match"),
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
    run = check_cases(Statement(1, TOTAL, expected=201), tolerance=0)

    assert (run.rows[1].line.status, run.rows[1].line.actual) == ("mismatch", 200)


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
