import sqlite3
from contextlib import closing

import pytest

from pytest_ledger.cli import main
from pytest_ledger.semantic import load_model
from tests.semantic.test_dbt import LIBRARY


@pytest.fixture
def db(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(
            """CREATE TABLE users (id INT, plan TEXT, last_name TEXT);
            INSERT INTO users VALUES (1, 'free', 'marker'), (2, 'free', 'marker');"""
        )
    return str(tmp_path / "shop.db")


def test_init_marks_what_it_observed_and_lists_nothing_personal(db, capsys):
    assert main(["model", "init", "--db", db]) == 0
    out, err = capsys.readouterr()
    assert "key: [id]  # observed" in out
    assert "plan: {type: TEXT, values: [free]}  # observed" in out
    assert "last_name: {type: TEXT, sensitive: true}" in out
    assert "users.last_name" in err
    assert "marker" not in out + err


def test_init_writes_a_file_that_loads_and_never_overwrites_it(db, tmp_path, capsys):
    out = tmp_path / "model.yaml"
    command = ["model", "init", "--db", db, "--out", str(out)]
    assert main(command) == 0
    assert load_model(out).tables["users"].key == ["id"]
    out.write_text("edited")
    assert main(command) == 2
    assert out.read_text() == "edited"
    assert "already exists" in capsys.readouterr().err


def test_import_prints_the_model_and_says_what_it_dropped(tmp_path, capsys):
    assert main(["model", "import", str(LIBRARY)]) == 0
    out, err = capsys.readouterr()
    (tmp_path / "model.yaml").write_text(out)
    assert load_model(tmp_path / "model.yaml").tables["raw_readers"].columns["email"].sensitive
    assert "dropped the metric running" in err


def test_import_of_nothing_is_one_sentence(tmp_path, capsys):
    assert main(["model", "import", str(tmp_path / "absent")]) == 2
    assert capsys.readouterr().err == f"ledger: {tmp_path / 'absent'}: No such file or directory\n"
