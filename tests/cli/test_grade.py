import pytest

from pytest_ledger.cli import main
from tests.grading.rows import claims, read, write_row, write_run


@pytest.mark.parametrize(
    ("options", "verdict"), [([], "confirmed"), (["--with-claims"], "unresolved")]
)
def test_the_ledger_is_written_and_printed(tmp_path, capsys, options, verdict):
    write_row(tmp_path, claims("differs"))
    assert main(["grade", "--row-dir", str(tmp_path), *options]) == 0
    assert capsys.readouterr().out == (tmp_path / "ledger.json").read_text()
    assert read(tmp_path / "ledger.json")["verdict"] == verdict


@pytest.mark.parametrize("path", [".", "rows", "rows/9", "rows.jsonl", "no/rows/1"])
def test_what_is_not_a_row_is_refused(tmp_path, capsys, path):
    write_run(tmp_path, {})
    assert main(["grade", "--row-dir", str(tmp_path / path)]) == 2
    assert capsys.readouterr().err.count("\n") == 1
    assert not list(tmp_path.rglob("ledger.json"))


@pytest.mark.parametrize("beside", [None, "notes.txt", "run.json"])
def test_a_stranger_s_ledger_is_left_alone(tmp_path, capsys, beside):
    for name in filter(None, ["ledger.json", beside]):
        (tmp_path / name).write_text('{"accounts": []}')
    assert main(["grade", "--row-dir", str(tmp_path)]) == 2
    assert str(tmp_path) in capsys.readouterr().err
    assert (tmp_path / "ledger.json").read_text() == '{"accounts": []}'


def test_a_folder_of_other_files_gets_no_ledger(tmp_path):
    (tmp_path / "notes.txt").touch()
    assert main(["grade", "--row-dir", str(tmp_path)]) == 2
    assert not (tmp_path / "ledger.json").exists()
