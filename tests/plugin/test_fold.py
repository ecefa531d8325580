import pytest

from tests.grading.rows import answers, conformance_run, outputs, read, write_run

ON_EVERY_ITEM = """
import pytest
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.{mark})
"""


def verdicts(run):
    return [ledger["verdict"] for ledger in read(run / "ledger.json").values()]


@pytest.mark.parametrize("options", [(), ("-n", "2")], ids=["serial", "xdist"])
def test_conformance(pytester, options):
    run = pytester.path / "run"
    expected = conformance_run(run)
    result = pytester.runpytest("--ledger-run-dir", run, "--ledger-with-claims", *options)
    assert answers(run) == expected
    assert result.parseoutcomes()["failed"] == len(expected["query_defects"])


def test_the_files_are_those_of_the_library(grade, run, whole):
    grade()
    assert outputs(run) == whole
    assert read(run / "rows/3/ledger.json") == read(run / "ledger.json")["3"]


def test_xdist_selects_stops_and_reports(pytester, grade, run, whole):
    result = grade("-n", "2", "-x", "-k", "fan_out:SUM(o.total)", "--json-report")
    assert result.parseoutcomes()["failed"] == 1
    assert outputs(run) == whole
    tests = read(pytester.path / ".report.json")["tests"]
    assert {test["metadata"]["part"] for test in tests} == {"fan_out:SUM(o.total)"}


def test_a_worker_that_dies_leaves_its_part_unresolved(pytester, grade, run):
    pytester.makeconftest("""
        import os
        def pytest_runtest_call(item):
            if item.nodeid.endswith("1::scope"):
                os._exit(1)
    """)
    grade("-n", "1")
    assert verdicts(run)[0] == "unresolved"


@pytest.mark.parametrize("option", ["--collect-only", "--setup-only", "--fixtures"])
def test_a_run_that_runs_nothing_writes_nothing(grade, run, option):
    assert grade(option).ret == 0
    assert not list(run.rglob("ledger.json"))


def test_ctrl_c_leaves_the_files_untouched(pytester, run):
    pytester.makeconftest("""
        def pytest_runtest_logreport(report):
            if report.nodeid.endswith("4::runs"):
                raise KeyboardInterrupt
    """)
    result = pytester.runpytest("--ledger-run-dir=run", no_reraise_ctrlc=True)
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert not list(run.rglob("ledger.json"))


@pytest.mark.parametrize("mark", ["skip", "xfail(run=False)"])
def test_a_skipped_part_is_unresolved_but_a_defect_stays(pytester, grade, run, mark):
    pytester.makeconftest(ON_EVERY_ITEM.format(mark=mark))
    assert grade().parseoutcomes()["failed"] == 1
    assert verdicts(run) == ["unresolved", "query_defect", *["unresolved"] * 3]
    assert read(run / "findings.json") == {"findings": []}
    skipped = outputs(run)
    assert grade("--ledger-fail-on=unresolved").parseoutcomes() == {"failed": 50}
    assert outputs(run) == skipped


def test_an_xfail_mark_changes_nothing(pytester, grade, run, whole):
    pytester.makeconftest(ON_EVERY_ITEM.format(mark="xfail(strict=True)"))
    outcomes = grade().parseoutcomes()
    assert (outcomes["failed"], outcomes["passed"]) == (1, 46)
    assert outputs(run) == whole


@pytest.mark.parametrize("phase", ["setup", "call", "teardown"])
def test_a_crash_keeps_its_traceback_and_is_unresolved(pytester, grade, run, phase):
    pytester.makeconftest(f"""
        import pytest
        @pytest.hookimpl(trylast=True)
        def pytest_runtest_{phase}(item):
            if item.name.startswith("fan_out"):
                raise RuntimeError("MARKER")
    """)
    grade().stdout.fnmatch_lines(["*RuntimeError: MARKER"])
    assert verdicts(run) == ["unresolved", "query_defect", *["unresolved"] * 3]
    assert "crashed" in (run / "ledger.json").read_text()
    assert "MARKER" not in (run / "ledger.json").read_text()


def test_what_another_process_changed_meanwhile_is_not_undone(pytester, grade, run):
    pytester.makeconftest("""
        from pytest_ledger.cli import main
        def pytest_collection_finish():
            main(["fit", "--run-dir", "run", "--row", "4", "plausible"])
    """)
    grade()
    assert verdicts(run)[3] == "confirmed"


def test_files_that_cannot_be_written_still_leave_a_test_report(pytester):
    (write_run(pytester.path / "run", {}) / "findings.json").mkdir()
    result = pytester.runpytest("--ledger-run-dir=run", "--junitxml=junit.xml")
    result.assert_outcomes(passed=10)
    result.stderr.fnmatch_lines(["ERROR: Could not write *findings.json (*)."])
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert (pytester.path / "junit.xml").exists()
