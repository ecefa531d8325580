import pytest
import yaml  # noqa: F401

# pytester forgets modules first imported during a run, and these must be imported only once.
import pytest_ledger.plugin.activation  # noqa: F401
from pytest_ledger.grading.outputs import update_run
from tests.grading.rows import DEFECT, GAP, NOTED, OPEN, outputs, write_run


@pytest.fixture
def run(pytester):
    """Five rows of ten parts: one clean, then one of each other grade."""
    return write_run(pytester.path / "run", {}, DEFECT, GAP, OPEN, NOTED)


@pytest.fixture
def whole(tmp_path):
    """What the three files of `run` must hold."""
    update_run(write_run(tmp_path / "whole", {}, DEFECT, GAP, OPEN, NOTED))
    return outputs(tmp_path / "whole")


@pytest.fixture
def grade(pytester, run):
    return lambda *options: pytester.runpytest(f"--ledger-run-dir={run}", *options)
