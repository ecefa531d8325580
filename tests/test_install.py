"""The package, installed outside the checkout, grades a run."""

import shutil
import site
import subprocess
import sys
import venv
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

from pytest_ledger import Checker, LedgerError, Settings
from tests.checking import SHOP
from tests.grading.rows import DEFECT, GAP, read, write_run

CHECKOUT = Path(__file__).parents[1]


def call(*argv, cwd, code=0):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def wheel(source):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", ".", cwd=source)
    return next(source.glob("*.whl"))


def git_url(source):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    for command in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "-m", "Package")):
        call("git", *identity, *command, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_an_installed_copy_grades_a_run(tmp_path, requirement):
    source, environment = tmp_path / "source", tmp_path / "environment"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(CHECKOUT / "pytest_ledger", source / "pytest_ledger", ignore=ignored)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / name, source)
    venv.create(environment, symlinks=True)
    python = environment / "bin/python"
    install = ("--python", python, "install", "--no-deps", "--no-compile", requirement(source))
    call(sys.executable, "-m", "pip", *install, cwd=tmp_path)
    # The dependencies are borrowed. Their folder's own .pth files, and so the checkout, are not.
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    where = "import pytest_ledger; print(pytest_ledger.__file__)"
    assert call(python, "-c", where, cwd=tmp_path).startswith(str(packages))

    run = write_run(tmp_path / "run", DEFECT, GAP)
    report = call(python, "-m", "pytest", "--ledger-run-dir=run", cwd=tmp_path, code=1)
    assert "1 failed, 18 passed, 1 xfailed" in report
    (run / "findings.json").unlink()
    call(environment / "bin/ledger", "findings", "--run-dir", run, cwd=tmp_path)
    assert len(read(run / "findings.json")["findings"]) == 1


def test_a_compiled_sqlglot_is_named(monkeypatch):
    monkeypatch.setattr("sqlglot.parser.__file__", f"parser{EXTENSION_SUFFIXES[0]}")

    with pytest.raises(LedgerError, match="pip uninstall sqlglotc"):
        Checker(Settings(SHOP / "data"))
