import errno
import signal
import subprocess
import sys

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.files import locked, replace_file
from pytest_ledger.grading.outputs import update_run
from tests.grading.rows import DEFECT, GAP, OPEN, OUTPUTS, RUN, outputs, read, write_row, write_run

UPDATE = "import sys; from pytest_ledger.grading.outputs import update_run; update_run(sys.argv[1])"
DIE_AT_A_RENAME = """
import os, pathlib, signal
renames = iter(range({survived}))
rename = pathlib.Path.replace
def replace(draft, path):
    if next(renames, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
    rename(draft, path)
pathlib.Path.replace = replace
"""


def everything(run):
    return {path.relative_to(run): path.read_bytes() for path in run.rglob("*") if path.is_file()}


@pytest.fixture
def stale(tmp_path):
    """A graded run whose evidence has since changed every output."""
    update_run(write_run(tmp_path / "run", {}))
    write_row(tmp_path / "run/rows/1", {**DEFECT, **GAP})
    return tmp_path / "run"


def test_the_files_agree(tmp_path):
    update_run(write_run(tmp_path, {}, DEFECT))
    ledgers = read(tmp_path / "ledger.json")
    assert ledgers == {n: read(tmp_path / "rows" / n / "ledger.json") for n in "12"}
    assert list(ledgers["2"]["rows"][0]) == [
        *("part", "verdict", "kind", "depends_on", "evidence", "note")
    ]
    assert read(tmp_path / "findings.json") == {"findings": []}
    (defect,) = read(tmp_path / "query_defects.json")
    assert (defect["row"], defect["part"]) == (2, "fan_out:SUM(o.total)")


def test_a_file_that_is_current_is_left_alone(tmp_path):
    update_run(write_run(tmp_path, GAP))
    inodes = [(tmp_path / name).stat().st_ino for name in OUTPUTS]
    update_run(tmp_path)
    assert [(tmp_path / name).stat().st_ino for name in OUTPUTS] == inodes


@pytest.mark.parametrize("change", [lambda old: old + b"x", lambda old: old[:-2], bytes.upper])
def test_a_file_that_is_nearly_current_is_replaced(tmp_path, change):
    update_run(write_run(tmp_path, GAP, DEFECT))
    current = (tmp_path / "ledger.json").read_bytes()
    (tmp_path / "ledger.json").write_bytes(change(current))
    update_run(tmp_path)
    assert (tmp_path / "ledger.json").read_bytes() == current


@pytest.mark.parametrize("survived", [0, 2, 3])
def test_a_kill_leaves_old_or_new_files_and_the_next_run_repairs(stale, tmp_path, survived):
    fresh = write_run(tmp_path / "fresh", {**DEFECT, **GAP})
    update_run(fresh)
    old, new = outputs(stale), outputs(fresh)
    program = DIE_AT_A_RENAME.format(survived=survived) + UPDATE
    assert subprocess.run([sys.executable, "-c", program, stale]).returncode == -signal.SIGKILL
    assert all(content in (old[name], new[name]) for name, content in outputs(stale).items())
    update_run(stale)
    assert everything(stale) == everything(fresh)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "No space"), LedgerError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_write_cut_short_loses_nothing(stale, monkeypatch, fault, raised):
    before = everything(stale)

    def write_half(path, pieces):
        def half():
            yield next(pieces)[:10]
            raise fault

        replace_file(path, half())

    monkeypatch.setattr("pytest_ledger.grading.outputs.replace_file", write_half)
    with pytest.raises(raised):
        update_run(stale)
    assert everything(stale) == before


def test_one_file_that_cannot_be_written_does_not_hold_back_the_rest(tmp_path):
    (write_run(tmp_path, {}, {}) / "rows/1/ledger.json").mkdir()
    with pytest.raises(LedgerError, match=r"Could not write .*rows/1/ledger\.json"):
        update_run(tmp_path)
    assert read(tmp_path / "rows/2/ledger.json") == read(tmp_path / "ledger.json")["2"]


def test_a_second_run_waits_and_then_grades_what_the_first_left(tmp_path):
    write_run(tmp_path, {})
    with locked(tmp_path):
        second = subprocess.Popen([sys.executable, "-c", UPDATE, tmp_path])
        with pytest.raises(subprocess.TimeoutExpired):
            second.wait(1)
        write_row(tmp_path / "rows/1", DEFECT)
    assert second.wait() == 0
    assert read(tmp_path / "ledger.json")["1"]["verdict"] == "query_defect"


@pytest.mark.parametrize(
    ("files", "passes_at"),
    [
        ({}, ["query_defect", "unresolved", "model_gap"]),
        (GAP, ["query_defect", "unresolved"]),
        (OPEN, ["query_defect"]),
        (DEFECT, []),
        ({RUN: {"status": "failed", "kind": "network"}}, []),
    ],
)
def test_what_ci_accepts(tmp_path, files, passes_at):
    run = update_run(write_run(tmp_path, files))
    assert [g for g in ("query_defect", "unresolved", "model_gap") if run.passes(g)] == passes_at
