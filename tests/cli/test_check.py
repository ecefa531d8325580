import io
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_ledger.cli import main
from tests.checking import CASES

FAN_OUT = "SELECT 1;\n\nSELECT o.id,\n  SUM(o.total)\nFROM orders o JOIN items i ON i.order_id = o.id GROUP BY 1"


@pytest.fixture
def check(cases_db, tmp_path, monkeypatch, capsys):
    """Runs `ledger check` on a script, and returns its exit code and all it printed."""
    monkeypatch.chdir(tmp_path)

    def run(sql, *options, db=cases_db, model=CASES / "model.yaml"):
        Path("totals.sql").write_text(sql)
        models = ["--model", str(model)] if model else []
        code = main(["check", "totals.sql", "--db", db, *models, *options])
        return code, "".join(capsys.readouterr())

    return run


def test_a_defect_exits_1_and_names_its_size_file_and_line(check):
    code, printed = check(FAN_OUT)

    assert code == 1
    assert (
        "SUM(o.total) counts 5 orders rows 9 times, because the join to items repeats them."
        in printed
    )
    assert "--> totals.sql:4:3 (row 2)" in printed
    assert json.loads(Path(".ledger/run/query_defects.json").read_text())[0]["row"] == 2


@pytest.mark.parametrize(("options", "code"), [((), 0), (("--fail-on", "model_gap"), 1)])
def test_a_gap_fails_only_when_asked(options, code, check):
    assert check("SELECT MAX(total) FROM orders", *options)[0] == code


def test_a_run_in_which_nothing_was_checked_does_not_pass(check):
    assert check("DELETE FROM orders")[0] == 1
    assert check("DROP TABLE orders")[0] == 2


def test_with_no_model_fan_out_and_values_are_still_caught(check):
    code, printed = check(f"{FAN_OUT}; SELECT id FROM orders WHERE status = 'Paid'", model=None)

    assert code == 1
    assert "counts 5 orders rows 9 times" in printed
    assert "the data has 'paid'" in printed
    assert "customers.email" in printed


def test_a_wrong_answer_is_shown(check):
    printed = check("-- expected: 300\nSELECT SUM(total) AS revenue FROM orders")[1]

    assert printed.count("but 300 was expected") == 1
    assert "returns 200" in printed


@pytest.mark.parametrize(
    ("sql", "options", "db", "words"),
    [
        ("SELECT 1", (), "nowhere.duckdb", "nowhere.duckdb"),
        ("SELECT 1", ("--tolerance", "5"), None, "fraction"),
        ("SELECT 1", ("--time-limit", "0"), None, "above 0"),
        ("SELECT 1", ("--run-dir", "totals.sql"), None, "not a directory"),
        ("-- expected: fact:a.b\nSELECT 1", (), None, "--facts"),
        ("-- nothing here", (), None, "no statements"),
    ],
)
def test_what_cannot_be_done_exits_2_with_one_sentence(sql, options, db, words, check, cases_db):
    code, printed = check(sql, *options, db=db or cases_db)

    assert (code, printed.count("\n")) == (2, 1)
    assert words in printed
    assert not Path(".ledger").exists()


def test_a_dry_run_prints_the_probes_and_sends_and_writes_nothing(check, monkeypatch):
    monkeypatch.delattr("pytest_ledger.warehouse.base.Warehouse.run")

    code, printed = check(f"{FAN_OUT}; DELETE FROM orders", "--dry-run")

    assert code == 0
    assert '"times_counted"' in printed
    assert "row 3 (totals-3) would not be run" in printed
    assert os.listdir() == ["totals.sql"]


def test_a_run_directory_among_the_statements_is_not_read_as_more(cases_db, tmp_path, capsys):
    (tmp_path / "totals.sql").write_text(FAN_OUT)

    for _ in range(2):
        main(["check", str(tmp_path), "--db", cases_db, "--run-dir", str(tmp_path / "run")])

    assert sorted(os.listdir(tmp_path / "run" / "rows"))[1:] == ["1", "2"]


def test_progress_shows_on_a_terminal(cases_db, tmp_path):
    (tmp_path / "totals.sql").write_text(FAN_OUT)
    reader, terminal = pty.openpty()

    command = [sys.executable, "-m", "pytest_ledger", "check", "totals.sql", "--db", cases_db]
    subprocess.run(
        command,
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    )

    assert b"2/2" in os.read(reader, 10_000)
    os.close(reader)
    os.close(terminal)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, names are Unicode")
def test_a_file_whose_name_is_not_utf_8(cases_db, tmp_path, capsys):
    (tmp_path / "caf\udce9.sql").write_text(FAN_OUT)

    assert main(["check", str(tmp_path), "--db", cases_db, f"--run-dir={tmp_path}/run"]) == 1
    assert "caf\\xe9.sql:4" in capsys.readouterr().out


def test_a_defect_prints_where_the_encoding_lacks_its_characters(cases_db, tmp_path):
    (tmp_path / "q.sql").write_bytes(FAN_OUT.replace("o.id,", 'o.id AS "日",').encode())
    command = [sys.executable, "-m", "pytest_ledger", "check", "q.sql", "--db", cases_db]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}

    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)

    assert (result.returncode, result.stderr.count(b"Traceback")) == (1, 0)
    assert b'AS "\\u65e5"' in result.stdout


def test_an_empty_model_is_not_taken_for_none(check):
    assert check(FAN_OUT, "--model=") == (
        2,
        "ledger: --model (in pytest, --ledger-model) is empty.\n",
    )


def test_a_path_may_start_with_a_tilde(check, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "own.yaml").write_bytes((CASES / "model.yaml").read_bytes())

    assert check(FAN_OUT, "--run-dir=~/run", model="~/own.yaml")[0] == 1
    assert (tmp_path / "run/ledger.json").exists()


def test_a_file_that_cannot_be_read_fails_the_run_and_the_others_are_checked(cases_db, pytester):
    pytester.mkdir("q")
    Path("q/a.sql").write_bytes("SELECT 1;\nSELECT 'é'".encode("latin-1"))
    Path("q/b.sql").write_text("SELECT COUNT(*) FROM orders")
    Path("q/c.sql").symlink_to("gone.sql")

    result = pytester.runpytest("--ledger-sql=q", f"--ledger-db={cases_db}")

    assert result.ret == 1
    result.stdout.fnmatch_lines(["*a.sql:2: this is not UTF-8 text*", "*c.sql: No such file*"])
    ledgers = json.loads(Path(".ledger/run/ledger.json").read_text()).values()
    assert [each["verdict"] for each in ledgers] == ["unresolved", "confirmed", "unresolved"]
    assert main(["check", "q", "--db", cases_db]) == 1


def test_a_dash_reads_standard_input(cases_db, tmp_path, monkeypatch):
    text = "\ufeff-- expected: 7\r\nSELECT :a + :b"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    options = ["--db", cases_db, "--run-dir", str(tmp_path), "--param", "a=3", "--param=b=4"]

    assert main(["check", "-", *options]) == 0

    line = json.loads((tmp_path / "rows.jsonl").read_text())
    assert (line["name"], line["line"], line["status"]) == ("stdin", 2, "match")
