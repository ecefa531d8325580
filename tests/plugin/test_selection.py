import pytest

from tests.grading.rows import DEFECT, JUDGE, judge, outputs, write_run

AWKWARD = [
    "Paid",
    "paid",
    "a b",
    "x::numeric",
    "[1]",
    "50%5B",
    "<b>",
    "\x1b[2J\n",
    "é'\"",
    "a)",
    ":",
]


def ran(pytester, *options):
    reports = pytester.inline_run(*options).getreports("pytest_runtest_logreport")
    return [report.nodeid for report in reports if report.when == "call"]


@pytest.mark.parametrize(
    ("options", "count"),
    [
        (("-k", "fan_out"), 5),
        (("-k", "runs"), 5),
        (("-k", "row[2]"), 10),
        (("-k", "row[2] or row[3]"), 20),
        (("-k", "row[2] and scope or runs"), 6),
        (("-k", "not row[2]"), 40),
        (("-k", "fan_out:SUM(o.total)"), 5),
        (("-k", "row[2] and (fan_out:SUM(o.total))"), 1),
        (("-k", "default_filter:orders:o.deleted_at IS NULL"), 5),
        (("-k", "nothing"), 0),
        (("-m", "query_defect or model_gap", "--strict-markers"), 2),
        (("-x",), 15),
        (("--stepwise",), 15),
        (("--deselect", "run/rows/1::"), 40),
        (("run/rows/2",), 10),
        (("run/rows/2::runs", "run/rows/3::fan_out:SUM(o.total)"), 2),
    ],
    ids=str,
)
def test_a_partial_run_leaves_the_files_whole(pytester, run, whole, options, count):
    assert len(ran(pytester, "--ledger-run-dir=run", *options)) == count
    assert outputs(run) == whole


def test_rows_run_in_order_and_one_is_told_from_its_namesakes(pytester):
    named = [{"line": {"name": name}} for name in ("daily_sales", "Net (EU) sales")]
    write_run(pytester.path / "run", *named, *[{}] * 9)
    rows = ran(pytester, "--ledger-run-dir=run", "-k", "scope")
    assert rows == [f"run/rows/{n}::scope" for n in range(1, 12)]
    for keyword, row in (("row[1]", 1), ("daily_sales", 1), ("Net (EU) sales", 2)):
        selected = ran(pytester, "--ledger-run-dir=run", "-k", f"{keyword} and scope")
        assert selected == [f"run/rows/{row}::scope"]


def test_any_id_can_be_selected_pasted_and_rerun(pytester):
    literals = [judge("query_defect", literal=text)[JUDGE]["literals"][0] for text in AWKWARD]
    write_run(pytester.path / "run", {JUDGE: {"literals": literals}})
    failed = ran(pytester, "--ledger-run-dir=run", "-m", "query_defect")
    assert len(set(failed)) == len(AWKWARD)
    assert ran(pytester, "--ledger-run-dir=run", "--lf") == failed
    assert ran(pytester, *failed) == failed
    for text, nodeid in zip(AWKWARD[:-4], failed, strict=False):
        keyword = f"literal:orders.status={text}"
        assert ran(pytester, "--ledger-run-dir=run", "-k", keyword) == [nodeid]
    assert "\x1b" not in pytester.runpytest("--ledger-run-dir=run", "-v", "-rA").stdout.str()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--ledger-run-dir=nowhere",), "The run directory *nowhere does not exist."),
        (("--ledger-run-dir=run/rows",), "The run directory * has no rows/<n>/ to grade."),
        (("--ledger-run-dir=run/rows.jsonl",), "The run directory * is not a directory."),
        (("run/rows/9::runs",), "The run directory * has no row 9."),
        (("run/rows/1::nope",), "Row 1 of * has no part nope."),
        (("--ledger-run-dir=run", "-k", "fan_out:SUM(x)"), "-k names a part that no row has*"),
    ],
)
@pytest.mark.usefixtures("run")
def test_a_mistake_gets_one_sentence(pytester, options, message):
    result = pytester.runpytest(*options)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"ERROR: {message}"])


def test_tests_run_only_when_they_are_named(pytester, run):
    pytester.makepyfile(**{"tests/test_own": "def test_own(): pass"})
    (run / "conftest.py").write_text("raise SystemExit")
    assert len(ran(pytester, "--ledger-run-dir", "run")) == 50
    assert len(ran(pytester, "--ledger-run-dir", "run", "tests")) == 51
    assert ran(pytester, "run/rows/1::runs", "tests") == [
        *("tests/test_own.py::test_own", "run/rows/1::runs")
    ]
    assert ran(pytester, "tests") == ["tests/test_own.py::test_own"]


def test_runs_outside_the_project_keep_its_settings_and_their_own_ids(pytester, tmp_path):
    pytester.makeini("[pytest]\naddopts = -m query_defect")
    first, second = (write_run(tmp_path / name, DEFECT) for name in "ab")
    (tmp_path / "pytest.ini").touch()
    options = [word for run in (first, second, first) for word in ("--ledger-run-dir", run)]
    failed = ran(pytester, *options)
    assert len(failed) == len(set(failed)) == 2
    assert not list(tmp_path.rglob(".pytest_cache"))
    assert len(ran(pytester, failed[0])) == 1


def test_from_inside_the_run(pytester, run, whole, monkeypatch):
    monkeypatch.chdir(run)
    assert ran(pytester, "--ledger-run-dir", ".")[0] == "rows/1::runs"
    assert ran(pytester, "rows/1::runs") == ["rows/1::runs"]
    assert outputs(run) == whole


def test_part_ids_do_not_pile_up_in_the_cache(pytester, grade):
    grade()
    assert (pytester.path / ".pytest_cache/v/cache/lastfailed").exists()
    assert not (pytester.path / ".pytest_cache/v/cache/nodeids").exists()
