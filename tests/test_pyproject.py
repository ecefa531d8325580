from pathlib import Path

import pytest

from pytest_ledger.cli import main
from pytest_ledger.errors import LedgerError
from pytest_ledger.options import OPTIONS
from pytest_ledger.pyproject import project_options

SHOP = Path(__file__).parent.parent / "sample_runs" / "shop"


@pytest.fixture
def project(pytester, monkeypatch):
    """A project with one defect, seen from a folder inside it."""
    pytester.mkdir("queries").joinpath("paid.sql").write_text(
        "SELECT COUNT(*) FROM orders WHERE status = 'Paid'"
    )
    pytester.makepyprojecttoml(
        f"[tool.ledger]\npaths = 'queries'\ndb = '{SHOP / 'data'}'\nrun_dir = 'out'\ntime-limit = 60"
    )
    monkeypatch.chdir(pytester.mkdir("inside"))
    return pytester


def test_ledger_and_pytest_need_no_argument(project):
    assert main(["check"]) == 1
    defects = (project.path / "out" / "query_defects.json").read_text()
    (project.path / "out" / "query_defects.json").unlink()

    assert project.runpytest("--ledger").parseoutcomes()["failed"] == 1
    assert (project.path / "out" / "query_defects.json").read_text() == defects


def test_the_command_line_overrides_the_file(project, capsys):
    assert main(["check", "--db", "gone.duckdb"]) == 2
    assert "gone.duckdb" in capsys.readouterr().err
    assert "gone.duckdb" in project.runpytest("--ledger", "--ledger-db=gone.duckdb").stderr.str()


def test_an_ordinary_pytest_run_checks_nothing(project):
    assert project.runpytest().ret == pytest.ExitCode.NO_TESTS_COLLECTED


@pytest.mark.parametrize("name", OPTIONS)
def test_every_option_can_be_set(name, tmp_path):
    kind = OPTIONS[name][1]
    samples = {str: "'x'", float: "2", int: "2", bool: "true", list: "['x']"}
    value = repr(kind[0]) if isinstance(kind, tuple) else samples[kind]
    (tmp_path / "pyproject.toml").write_text(f"\ufeff[tool.ledger]\r\n{name} = {value}\r\n")
    assert project_options(tmp_path)[name]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("modle = 'x'", "no setting 'modle'; did you mean 'model'"),
        ("time-limit = '60'", "time-limit under .* must be a number"),
        ("fail-on = 'all'", "one of query_defect"),
        ("paths = [1]", "a list of texts"),
        ("db = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(line, message, tmp_path):
    (tmp_path / "pyproject.toml").write_text(f"[tool.ledger]\n{line}")
    with pytest.raises(LedgerError, match=message):
        project_options(tmp_path)
