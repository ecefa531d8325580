"""What a check writes, what it replaces, and what a fault leaves behind."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

from pytest_ledger import Checker, LedgerError, Settings, Statement, grade_run
from pytest_ledger.cli import main
from pytest_ledger.evidence import staging as run_directory
from tests import engines
from tests.checking import CASES, all_cases, build_duckdb, check, grades

FAN_OUT = "SELECT SUM(o.total) FROM orders o JOIN items i ON i.order_id = o.id"
SLOW = "SELECT MAX(a.range * b.range) FROM range(3000000) a JOIN range(3000000) b ON a.range <> b.range"
OUTPUTS = ("ledger.json", "findings.json", "query_defects.json", "rows.jsonl")


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def command(sql, db, run_dir, *options):
    script = run_dir.with_name(f"{abs(hash(sql))}.sql")
    script.write_text(sql)
    return [
        sys.executable,
        "-m",
        "pytest_ledger",
        "check",
        script,
        "--db",
        db,
        "--run-dir",
        run_dir,
        *options,
    ]


def test_every_file_of_the_row_directory_is_written(check_cases):
    sql = "SELECT SUM(total) FROM orders JOIN promos ON code = promo WHERE promo = 'spring'"
    wide = "SELECT id FROM products WHERE name = 'product 1'"
    run = check_cases(Statement(7, sql, ai_statement=sql), Statement(9, wide))

    assert set(os.listdir(run.rows[7].directory)) >= {
        *("statement.sql", "run.json", "statement.csv", "statement-prepare.json", "ledger.json"),
        *("statement-receipt.json", "join-probes.json", "mentions.json", "question_fit.json"),
        *("filter-values.plan.json", "filter-values.judge.json", "claims.json", "receipt.json"),
        *("join-1.overlap.0.csv", "join-1.overlap.0.sql", "join-1.dropped_rows.csv"),
        *("cardinality.promos.code.csv", "orders.promo.distinct.csv", "lit-1.exists.csv"),
    }
    assert (run.rows[9].directory / "lit-1.exists_folded.csv").read_text().split("\n")[
        1
    ] == "Product 1,1"


def test_a_saved_probe_gives_its_saved_result(check_cases, cases_db):
    row = check_cases(FAN_OUT).rows[1]

    (stem,) = next(p for p in row.ledger.parts if p.family == "fan_out").evidence["probes"]
    with duckdb.connect(cases_db, read_only=True) as connection:
        assert connection.sql((row.directory / f"{stem}.sql").read_text()).fetchall() == [(5, 5, 9)]
    assert (row.directory / f"{stem}.csv").read_text().split() == [
        "distinct_rows,once_in_each_group,times_counted",
        "5,5,9",
    ]


def test_the_same_statements_give_the_same_bytes(cases_db, tmp_path):
    script = ";\n".join(case.sql for case in all_cases().values())
    runs = []
    for seed in ("1", "2"):
        arguments = command(script, cases_db, tmp_path / seed, "--model", CASES / "model.yaml")
        subprocess.run(arguments, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True)
        runs.append([(tmp_path / seed / name).read_bytes() for name in OUTPUTS])

    assert runs[0] == runs[1]


def test_git_ignores_every_run_directory(cases_db, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for name in (".ledger/run", "kept"):
        check([FAN_OUT], cases_db, CASES / "model.yaml", tmp_path / name)

    status = subprocess.check_output(["git", "status", "--short"], cwd=tmp_path, text=True)

    assert status == ""


def test_a_probe_is_sent_once_for_the_whole_run(cases_db, tmp_path):
    def sent(copies):
        with Checker(Settings(cases_db, CASES / "model.yaml", no_fix=True)) as checker:
            checker.check([Statement(n, FAN_OUT) for n in range(copies)], tmp_path)
            return checker.warehouse.sent

    assert sent(20) == sent(1) + 19


def test_checking_again_leaves_nothing_behind(check_cases, cases_db, tmp_path):
    check_cases(FAN_OUT, FAN_OUT, "SELECT id FROM orders WHERE channel = 'fax'")

    again = check_cases("SELECT 1")

    fresh = check(["SELECT 1"], cases_db, CASES / "model.yaml", tmp_path / "fresh")
    assert contents(again.directory) == contents(fresh.directory)


@pytest.mark.parametrize("stranger", ["rows/notes.txt", "rows/1/notes.txt", "rows/2/run.json"])
def test_rows_with_a_file_that_is_not_ours_are_not_cleared(stranger, check_cases):
    folder = check_cases(FAN_OUT).directory
    (folder / stranger).parent.mkdir(exist_ok=True)
    (folder / stranger).write_text("mine")
    before = contents(folder)

    with pytest.raises(LedgerError, match="did not write"):
        check_cases("SELECT 1")

    assert contents(folder) == before


def test_a_folder_that_is_not_ours_is_not_touched(check_cases, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "ledger.json").write_text("mine")

    with pytest.raises(LedgerError, match=r"holds ledger\.json"):
        check_cases("SELECT 1")

    assert contents(tmp_path / "run") == {"ledger.json": b"mine"}


def test_a_file_beside_the_rows_is_kept(check_cases):
    report = check_cases(FAN_OUT).directory / "report.html"
    report.write_text("mine")

    check_cases("SELECT 1")

    assert report.read_text() == "mine"


def test_a_run_cannot_replace_its_own_input(check_cases):
    lines = check_cases(FAN_OUT).directory / "rows.jsonl"

    with pytest.raises(LedgerError, match="would be replaced"):
        check_cases(Statement(1, FAN_OUT, file=str(lines)))


def test_losing_any_file_never_clears_a_row(check_cases):
    sql = "SELECT name FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)"
    run = check_cases(sql, FAN_OUT, "SELECT id FROM orders WHERE status = 'Paid'")

    for path in sorted((run.directory / "rows").glob("*/*")):
        kept = path.read_bytes()
        path.write_bytes(kept[: len(kept) // 2])
        verdicts = {str(row.ledger.verdict) for row in grade_run(run.directory).rows.values()}
        path.write_bytes(kept)
        assert verdicts <= {"query_defect", "unresolved"}, path


def test_a_probe_that_never_ends_leaves_its_part_open(tmp_path):
    view = "CREATE VIEW endless AS SELECT range AS id, range % 7 || '' AS kind FROM range(10000000000000)"
    db = build_duckdb(tmp_path / "db.duckdb", view)

    run = check(
        ["SELECT id FROM endless WHERE kind = '3' LIMIT 1"],
        db,
        None,
        tmp_path / "run",
        time_limit=0.5,
    )

    found = grades(run.rows[1])
    assert (found["runs"], found["literal:endless.kind=3"]) == ("confirmed", "unresolved")
    assert (run.rows[1].directory / "lit-1.exists.csv").read_bytes() == b""


def test_a_full_disk_leaves_the_last_run(check_cases, monkeypatch):
    folder = check_cases(FAN_OUT).directory
    before = contents(folder)

    def full(self, data):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OSError, match="No space"):
        check_cases("SELECT 1")

    assert contents(folder) == before


def test_a_file_that_only_partly_fits_is_an_error(tmp_path):
    script = """
import resource, sys
from pathlib import Path
from pytest_ledger.evidence.staging import staging
with staging(Path(sys.argv[1])) as stage:
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    stage.write_row(1, {"statement.csv": b"x" * 200})
"""

    result = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True)

    assert os.strerror(errno.EFBIG).encode() in result.stderr


KILL_AT_STEP = """
import os, sys
from pytest_ledger.cli import main
steps = iter(range(int(sys.argv[1]), -1, -1))
def count(event, arguments):
    if event in ("os.rename", "os.rmdir") and not next(steps):
        os._exit(9)
sys.addaudithook(count)
main(sys.argv[2:])
"""


def test_a_kill_at_any_step_leaves_old_or_new_files_and_the_next_check_repairs(cases_db, tmp_path):
    folder = tmp_path / "run"
    first, second = (command(sql, cases_db, folder)[3:] for sql in (FAN_OUT, "SELECT 1; SELECT 2"))

    def run(arguments):
        main(list(map(str, arguments)))
        return contents(folder)

    new, old = run(second), run(first)
    for step in range(100):
        if (
            subprocess.run(
                [sys.executable, "-B", "-c", KILL_AT_STEP, str(step), *second], capture_output=True
            ).returncode
            != 9
        ):
            break
        assert all((folder / name).read_bytes() in (old[name], new[name]) for name in OUTPUTS)
        assert run(first) == old
    assert 5 < step < 99


def test_two_checks_on_one_directory_leave_one_whole_run(cases_db, tmp_path):
    scripts = [";".join([FAN_OUT] * 30), ";".join(["SELECT 1"] * 20)]
    checks = [
        subprocess.Popen(command(sql, cases_db, tmp_path / "run"), stdout=subprocess.DEVNULL)
        for sql in scripts
    ]

    assert [each.wait() for each in checks] == [1, 0]

    run = grade_run(tmp_path / "run")
    written = json.loads((tmp_path / "run" / "ledger.json").read_text())
    assert written == {str(n): row.ledger.as_json() for n, row in run.rows.items()}
    assert not run.problems


def test_ctrl_c_stops_the_query_and_leaves_the_last_run(check_cases, cases_db):
    folder = check_cases(FAN_OUT).directory
    before = contents(folder)
    arguments = command(f"{SLOW}; {SLOW}; {SLOW}", cases_db, folder, "--time-limit", "600")
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        while not (folder / run_directory.NEW_ROWS).exists():
            assert process.poll() is None
            time.sleep(0.02)
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()

    assert contents(folder) == before


def test_a_connection_lost_mid_run_leaves_the_rest_open(postgres_url, tmp_path, request):
    url = engines.load("postgres", {"t": ("id INTEGER", [(1,)])}, tmp_path, request)
    name = url.rpartition("/")[2]

    with (
        Checker(Settings(url)) as checker,
        engines.administer(postgres_url) as admin,
        checker.warehouse.snapshot(),
    ):
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
        with pytest.raises(LedgerError, match="was lost"):
            checker.check([Statement(n, "SELECT id FROM t") for n in (1, 2)], tmp_path / "run")

    assert [grades(row) for row in grade_run(tmp_path / "run").rows.values()] == [
        {"runs": "unresolved"}
    ] * 2
