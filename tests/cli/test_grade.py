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
