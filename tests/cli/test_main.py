from importlib.metadata import version

import pytest

from pytest_ledger import cli


def exit_code(*arguments):
    with pytest.raises(SystemExit) as stopped:
        cli.main(arguments)
    return stopped.value.code


@pytest.mark.parametrize("command", [*cli.COMMANDS, "model init", "model import", "model suggest"])
def test_every_command_has_help(command, capsys):
    assert exit_code(*command.split(), "--help") == 0
    assert f"usage: ledger {command}" in capsys.readouterr().out


def test_the_version(capsys):
    assert exit_code("--version") == 0
    assert capsys.readouterr().out == f"pytest-ledger {version('pytest-ledger')}\n"


@pytest.mark.parametrize("arguments", [("check", "", "--db=x"), ("model", "suggest", "--model=")])
def test_an_empty_path_is_not_the_current_folder(arguments, capsys):
    assert exit_code(*arguments) == 2
    assert "the path is empty" in capsys.readouterr().err


def test_a_bug_does_not_exit_as_a_defect_does(pytester):
    script = "from pytest_ledger import cli; cli.main = lambda: 1 / 0; exit(cli.console())"

    result = pytester.runpython_c(script)

    assert result.ret == 2
    assert "ZeroDivisionError" in result.stderr.str()
