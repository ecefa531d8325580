import subprocess
import sys

from pytest_ledger.cli import main
from tests.grading.rows import DEFECT, answers, conformance_run, read, write_run


def test_conformance(tmp_path):
    expected = conformance_run(tmp_path / "run")
    assert main(["findings", "--run-dir", str(tmp_path / "run"), "--with-claims"]) == 0
    assert answers(tmp_path / "run") == expected


def test_a_defect_is_written_and_summarised(tmp_path, capsys):
    assert main(["findings", "--run-dir", str(write_run(tmp_path, DEFECT))]) == 0
    assert len(read(tmp_path / "query_defects.json")) == 1
    assert "1 statement: 1 with a defect." in capsys.readouterr().out


def test_a_missing_run_gets_one_sentence(tmp_path, capsys):
    assert main(["findings", "--run-dir", str(tmp_path / "no")]) == 2
    assert capsys.readouterr().err == f"ledger: The run directory {tmp_path}/no does not exist.\n"


def test_sqlglot_is_not_imported_without_a_filter_gap(tmp_path):
    program = """
import sys
from pytest_ledger.cli import main
main(["findings", "--run-dir", sys.argv[1]])
sys.exit("sqlglot" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program, write_run(tmp_path, {})]).returncode == 0
