"""`--ledger-sql`, `--ledger-html` and the `ledger` fixture."""

import json
import shutil

import pytest

import pytest_ledger.plugin.fixture  # noqa: F401  (pytester would forget it after each run)
from tests.checking import CASES

SOUND = "SELECT SUM(total) AS revenue FROM orders"
FAN_OUT = "SELECT SUM(o.total) AS revenue FROM orders o JOIN items i ON i.order_id = o.id"


@pytest.fixture
def project(pytester, cases_db):
    """A project whose ini file names the warehouse and the model."""
    shutil.copy(cases_db, pytester.path / "shop.duckdb")
    shutil.copy(CASES / "model.yaml", pytester.path)
    pytester.makeini("[pytest]\nledger_db = shop.duckdb\nledger_model = model.yaml")
    queries = pytester.mkdir("queries")
    (queries / "sound.sql").write_text(SOUND)
    (queries / "doubled.sql").write_text(FAN_OUT)
    return pytester


@pytest.mark.parametrize("options", [(), ("-n2",)])
def test_statements_are_checked_and_graded(options, project):
    result = project.runpytest_subprocess("--ledger-sql=queries", *options)

    assert result.parseoutcomes()["failed"] == 1
    result.stdout.fnmatch_lines([" --> queries/doubled.sql:1:* (row 1)", "Queries sent: *"])
    ledgers = json.loads((project.path / ".ledger/run/ledger.json").read_text())
    assert [ledger["verdict"] for ledger in ledgers.values()] == ["query_defect", "confirmed"]


def test_a_row_is_selected_by_its_name(project):
    project.runpytest("--ledger-sql", "queries", "-k", "sound").assert_outcomes(passed=5)


def test_the_ini_file_s_paths_hold_from_any_folder(project, monkeypatch):
    monkeypatch.chdir(project.path / "queries")

    assert project.runpytest("--ledger-sql=sound.sql").ret == 0


def test_a_bare_pytest_checks_nothing(project):
    assert project.runpytest().ret == pytest.ExitCode.NO_TESTS_COLLECTED
    assert not (project.path / ".ledger").exists()


def test_collecting_leaves_the_run_directory_alone(project):
    result = project.runpytest("--ledger-sql=queries", "--collect-only", "-q")

    result.stdout.fnmatch_lines([".ledger/run/rows/1::fan_out:SUM(o.total)"])
    assert not (project.path / ".ledger").exists()


@pytest.mark.parametrize("option", ["--help", "--fixtures", "--fixtures-per-test", "--cache-show"])
def test_a_listing_checks_nothing(option, project):
    assert project.runpytest("--ledger-sql=queries", option).ret == 0
    assert not (project.path / ".ledger").exists()


@pytest.mark.parametrize("options", [(), ("-n2",)])
def test_the_files_of_a_shell_pattern_are_all_checked(options, project):
    files = "queries/sound.sql", "queries/doubled.sql"

    result = project.runpytest_subprocess("--ledger-sql", *files, *options)

    result.stdout.fnmatch_lines(["2 statements: 1 with a defect, 1 confirmed.*"])


def test_a_judge_that_raises_stops_the_check(project):
    (project.path / "asked.sql").write_text(f"-- question: How many orders?\n{SOUND}")
    project.makeconftest("def pytest_ledger_judge_fit(): raise RuntimeError('no quota')")

    result = project.runpytest("--ledger-sql=asked.sql")

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "raised RuntimeError('no quota') on row 1" in result.stderr.str()


def test_a_conftest_judges_the_fit(project):
    (project.path / "asked.sql").write_text(f"-- question: How many orders?\n{SOUND}")
    assert (
        "Nothing has judged whether"
        in project.runpytest("--ledger-sql=asked.sql", "-v").stdout.str()
    )
    project.makeconftest("def pytest_ledger_judge_fit(): return 'doubtful', 'It sums money.'")

    assert "It sums money" in project.runpytest("--ledger-sql=asked.sql", "-v").stdout.str()


def test_the_page_is_written(project):
    project.runpytest("--ledger-sql=queries", "--ledger-html=out/page.html")

    assert "5 orders rows 9 times" in (project.path / "out/page.html").read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--ledger-sql=queries", "-o", "ledger_db="), "--ledger-db"),
        (("--ledger-sql=queries", "--ledger-db=gone.duckdb"), "gone.duckdb"),
        (("--ledger-sql=querys",), "did you mean"),
        (("--ledger-sql=queries", "--ledger-run-dir=a", "--ledger-run-dir=b"), "one run"),
        (("--ledger-sql=queries", "--ledger-html=page.pdf"), ".html"),
        (("--ledger-html=page.html",), "needs --ledger-sql"),
        (("--ledger-sql=queries", f"--ledger-html={'x' * 300}/page.html", "-k=sound"), "too long"),
        (("--ledger-sql=",), "--ledger-sql is empty"),
        (("--ledger-sql=queries", "--ledger-db="), "--ledger-db) is empty"),
        (("--ledger-sql=queries", "--ledger-run-dir="), "--ledger-run-dir is empty"),
        (("--ledger-sql=queries", "--ledger-run-dir=a::[1]"), "cannot hold"),
        (("--ledger-sql=queries", "--ledger-run-dir=caf\udce9"), "cannot hold"),
    ],
)
def test_a_mistake_is_a_usage_error(options, words, project):
    result = project.runpytest(*options)

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert words in result.stderr.str()


def test_the_fixture(project):
    project.makepyfile(
        f"""
        import sqlite3

        def test_sound(ledger):
            assert ledger.assert_sound({SOUND!r}).verdict == "confirmed"

        def test_check(ledger):
            assert ledger.check({FAN_OUT!r}).verdict == "query_defect"

        def test_defect(ledger):
            ledger.assert_sound({FAN_OUT!r})

        def test_unchecked(ledger):
            ledger.assert_sound("DELETE FROM orders")

        def test_own_changing_warehouse(ledger, tmp_path):
            db, model = tmp_path / "own.sqlite", tmp_path / "model.yaml"
            model.write_text("tables: {{t: {{columns: {{kind: {{values: [a]}}}}}}}}")
            connection = sqlite3.connect(db, isolation_level=None)
            connection.execute("CREATE TABLE t AS SELECT 'a' AS kind")
            sql = "SELECT kind FROM t WHERE kind = 'b'"
            assert ledger.check(sql, db=db, model=model).verdict == "query_defect"
            connection.execute("INSERT INTO t VALUES ('b')")
            assert ledger.check(sql, db=db, model=model).verdict == "model_gap"
            connection.close()
        """
    )

    result = project.runpytest()

    result.assert_outcomes(passed=3, failed=2)
    result.stdout.fnmatch_lines(["*counts 5 orders rows 9 times*", "*= help: *", "*refused*"])


def test_the_fixture_with_awkward_arguments(project):
    project.makepyfile(
        f"""
        import shutil
        from pathlib import Path

        import pytest

        def test_own_paths_start_from_the_current_folder(ledger, tmp_path, monkeypatch):
            shutil.copy("shop.duckdb", tmp_path / "own.duckdb")
            monkeypatch.chdir(tmp_path)
            ledger.assert_sound({SOUND!r}, db="own.duckdb")

        def test_byte_order_mark(ledger):
            ledger.assert_sound(chr(0xFEFF) + {SOUND!r})

        def test_nothing_checked_is_no_pass(ledger):
            with pytest.raises(AssertionError, match="refused"):
                ledger.assert_sound("DELETE FROM orders", fail_on="query_defect")

        def test_mistakes(ledger):
            with pytest.raises(ValueError, match="use one of"):
                ledger.assert_sound({SOUND!r}, fail_on="noted")
            with pytest.raises(TypeError, match="statement's text"):
                ledger.check(Path("queries/sound.sql"))
            with pytest.raises(pytest.fail.Exception, match="surrogate"):
                ledger.check("SELECT " + chr(0xD800))
        """
    )

    project.runpytest().assert_outcomes(passed=4)
