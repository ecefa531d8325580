from xml.etree import ElementTree

import pytest

from tests.grading.rows import (
    DEFECT,
    FIT,
    GAP,
    JOINS,
    JUDGE,
    OPEN,
    PREPARE,
    RECEIPT,
    RUN,
    read,
    write_run,
)

EVERY_GRADE = {"passed": 46, "failed": 1, "xfailed": 1, "skipped": 1, "noted": 1}
WATCHER = "def pytest_runtest_setup(item): pass"


@pytest.fixture(params=["direct", "through every hook"])
def either_protocol(request, pytester):
    if request.param != "direct":
        pytester.makeconftest(WATCHER)


@pytest.mark.usefixtures("either_protocol")
@pytest.mark.parametrize("options", [(), ("--runxfail", "-o", "xfail_strict=true", "-W", "error")])
def test_each_grade_has_its_outcome(grade, options):
    result = grade("-rA", *options)
    assert result.parseoutcomes() == EVERY_GRADE
    assert result.ret == 1


@pytest.mark.parametrize("with_a_failing_test", [False, True])
def test_a_defect_is_a_paragraph_and_the_summary_follows(pytester, grade, with_a_failing_test):
    tests = [pytester.makepyfile("def test_no(): assert 0")] if with_a_failing_test else []
    result = grade(*tests)
    result.stdout.fnmatch_lines(
        [
            "*= FAILURES =*",
            "A join repeats the rows that SUM(o.total) reads*",
            "1 | SELECT SUM(o.total) AS revenue",
            "  |        ^^^^^^^^^^^^",
            "  = question: Question 2?",
            "  = help: Aggregate each table*",
            "*= ledger of run =*",
            "5 statements: 1 with a defect, 1 not fully checked, 1 with a gap in the model, 2 confirmed.*",
        ]
    )
    assert ("assert 0" in result.stdout.str()) == with_a_failing_test
    assert "pytest_ledger/" not in result.stdout.str()


@pytest.mark.parametrize(
    ("fail_on", "failed"), [("query_defect", 1), ("unresolved", 2), ("model_gap", 3)]
)
def test_fail_on_is_stricter_and_changes_no_file(grade, run, whole, fail_on, failed):
    assert grade(f"--ledger-fail-on={fail_on}").parseoutcomes()["failed"] == failed
    assert (run / "ledger.json").read_bytes() == whole["ledger.json"]


def test_fail_on_in_the_ini_file(pytester):
    write_run(pytester.path / "run", GAP, OPEN)
    assert pytester.runpytest("--ledger-run-dir=run").ret == 0
    pytester.makeini("[pytest]\nledger_fail_on = unresolved")
    assert pytester.runpytest("--ledger-run-dir=run").ret == 1
    assert pytester.runpytest("--ledger-run-dir=run", "--ledger-fail-on=query_defect").ret == 0
    result = pytester.runpytest("--ledger-run-dir=run", "-o", "ledger_fail_on=noted")
    result.stderr.fnmatch_lines(["ERROR: ledger_fail_on is 'noted'; use one of *"])


@pytest.mark.parametrize(
    "files",
    [
        dict.fromkeys((RUN, FIT, PREPARE, RECEIPT, JOINS, JUDGE)),
        dict.fromkeys((RUN, PREPARE, RECEIPT, JOINS, JUDGE)),
        {RUN: {"status": "failed", "kind": "auth"}},
    ],
)
def test_a_run_that_checked_nothing_fails(pytester, files):
    write_run(pytester.path / "run", files, files)
    result = pytester.runpytest("--ledger-run-dir=run")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["Nothing in this run could be checked."])


def test_a_damaged_line_is_named_and_counts_as_unresolved(pytester):
    (write_run(pytester.path / "run", {}) / "rows.jsonl").write_text("{oops\n")
    result = pytester.runpytest("--ledger-run-dir=run")
    result.stdout.fnmatch_lines(["Could not be read:", "  rows.jsonl line 1 is not valid*"])
    assert result.ret == 0
    assert pytester.runpytest("--ledger-run-dir=run", "--ledger-fail-on=unresolved").ret == 1


@pytest.mark.usefixtures("either_protocol")
def test_junit_and_json_reports(pytester, grade):
    grade("--junitxml=junit.xml", "--json-report", "-W", "error")
    cases = list(ElementTree.parse(pytester.path / "junit.xml").iter("testcase"))
    assert len(cases) == 50
    (failed,) = (case for case in cases if case.find("failure") is not None)
    properties = [(each.get("name"), each.get("value")) for each in failed.iter("property")]
    assert properties[:3] == [
        *(("row", "2"), ("part", "fan_out:SUM(o.total)"), ("grade", "query_defect"))
    ]
    assert [name for name, _ in properties[3:]] == ["note"]

    report = read(pytester.path / ".report.json")
    assert report["summary"].items() >= EVERY_GRADE.items()
    (failed,) = (test["metadata"] for test in report["tests"] if test["outcome"] == "failed")
    assert (failed["row"], failed["grade"]) == (2, "query_defect")
    assert failed["evidence"]["risks"] == ["fan_trap"]
    (summary,) = report["ledger"]
    assert summary["rows"] == {"confirmed": 2, "model_gap": 1, "unresolved": 1, "query_defect": 1}
    assert summary["findings"] == ["filter:orders:deleted_at is null"]


def test_failures_come_worst_first_once_each_and_junit_has_the_size_and_fix(pytester, monkeypatch):
    monkeypatch.setenv("CI", "true")  # where pytest's short summary is not cut short
    pytester.makeconftest(
        """
        from pytest_ledger import Grade, Part

        def pytest_ledger_add_parts():
            size = {"says": "It is twice too high.", "weight": 0.5}
            return [
                Part("small", Grade.QUERY_DEFECT, "Small."),
                Part("join:a-b", Grade.QUERY_DEFECT, "Large.", {"size": size, "fixed": True}),
                Part("join_key:a-b", Grade.QUERY_DEFECT, "Again."),
            ]
        """
    )
    fix = {"statement": "SELECT 42", "parts": {"fan_out:SUM(o.total)": {"fixed": True}}}
    write_run(pytester.path / "run", DEFECT | {"fix.json": fix})
    result = pytester.runpytest("--ledger-run-dir=run", "--junitxml=junit.xml")
    result.stdout.fnmatch_lines(
        ["*_ row 1 join:a-b, join_key:a-b _*", "Large.", "*_ row 1 small _*"]
    )
    assert result.stdout.str().count("+ SELECT 42") == 1
    case = ElementTree.parse(pytester.path / "junit.xml").find(".//testcase[@name='join:a-b']")
    assert case.find(".//property[@name='size']").get("value") == "It is twice too high."
    assert "+ SELECT 42" in case.find("failure").text
