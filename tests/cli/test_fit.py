from pytest_ledger import update_run
from pytest_ledger.cli import main
from tests.grading.rows import FIT, OPEN, claims, read, write_run


def fit(run, *words):
    return main(["fit", "--run-dir", str(run), *words])


def test_a_reading_is_recorded_and_the_files_follow(tmp_path, capsys):
    write_run(tmp_path, OPEN)
    assert fit(tmp_path, "--row", "1", "plausible") == 0
    assert read(tmp_path / "rows/1/ledger.json")["verdict"] == "confirmed"
    assert fit(tmp_path, "--row", "1", "doubtful", "--reason", "It counts orders.") == 0
    assert read(tmp_path / "rows/1" / FIT) == {"fit": "doubtful", "reason": "It counts orders."}
    assert read(tmp_path / "ledger.json")["1"]["verdict"] == "unresolved"
    assert capsys.readouterr().out == "Row 1 is now confirmed.\nRow 1 is now unresolved.\n"


def test_claims_that_were_graded_stay_graded(tmp_path):
    update_run(write_run(tmp_path, OPEN, claims("differs")), with_claims=True)
    fit(tmp_path, "--row", "1", "plausible")
    assert read(tmp_path / "ledger.json")["2"]["verdict"] == "unresolved"


def test_a_row_that_is_not_there(tmp_path, capsys):
    assert fit(write_run(tmp_path, {}), "--row", "2", "plausible") == 2
    assert capsys.readouterr().err.endswith("has no row 2.\n")


def test_a_reason_typed_in_another_encoding(tmp_path):
    assert fit(write_run(tmp_path, OPEN), "--row", "1", "doubtful", "--reason", "caf\udce9") == 0
    assert read(tmp_path / "rows/1" / FIT)["reason"] == "caf\\xe9"
