import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.run import read_run


def index(directory, lines, folders=("1", "2")):
    for name in folders:
        (directory / "rows" / name).mkdir(parents=True)
    (directory / "rows.jsonl").write_bytes(lines)
    return read_run(directory)


def questions(run):
    return {number: line.question for number, line in run.lines.items()}


def test_marks_blank_lines_and_stray_files_change_nothing(tmp_path):
    lines = '\ufeff\r\n{"question": "a\u2028b"}\r\n \r\n\ufeff{"question": "c"}'.encode()
    (tmp_path / "rows").mkdir()
    (tmp_path / "rows/.DS_Store").touch()
    run = index(tmp_path, lines, ("10", "2", "1", ".git", "__MACOSX"))
    assert questions(run) == {1: "a\u2028b", 2: "c"}
    assert list(run.directories) == [1, 2, 10]
    assert run.problems == []


def test_the_last_line_for_a_row_wins(tmp_path):
    run = index(tmp_path, b'{"row": 2, "question": "a"}\n{"row": "2", "question": "b"}')
    assert questions(run) == {2: "b"}


@pytest.mark.parametrize("line", [b"{", b"[]", b'{"row": "x"}', b'{"row": true}', b"\xff"])
def test_a_damaged_line_is_named_and_hides_no_other(tmp_path, line):
    run = index(tmp_path, b"\n" + line + b'\n{"question": "b"}')
    assert questions(run) == {2: "b"}
    (problem,) = run.problems
    assert problem.startswith("rows.jsonl line 2 ")


def test_a_bad_field_costs_only_itself(tmp_path):
    run = index(tmp_path, b'{"question": "a", "expected": "12%"}')
    assert questions(run) == {1: "a"}
    assert "(expected has a value it cannot take)" in run.problems[0]


def test_rows_that_cannot_be_graded_are_named(tmp_path):
    (tmp_path / "rows").mkdir()
    (tmp_path / "rows/4").touch()
    run = index(tmp_path, b'{"row": 3}', ("1", "01", "1 copy"))
    assert [problem.split(",")[0] for problem in run.problems] == [
        "rows/4 is not a directory",
        "rows/01 is a second directory for row 1",
        "rows/1 copy is not named by a row number",
        "Row 3 is in rows.jsonl but has no directory",
    ]


@pytest.mark.parametrize(
    ("made", "message"),
    [("other", "does not exist"), ("run", "no rows/"), ("run/rows", "no rows/")],
)
def test_a_missing_or_empty_run_is_refused(tmp_path, made, message):
    (tmp_path / made).mkdir(parents=True)
    with pytest.raises(LedgerError, match=message):
        read_run(tmp_path / "run")
