"""YAML in a process that has imported PyYAML twice."""

TWO_RUNS = '''
import pytest

INNER = """
from pathlib import Path

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.yaml_reader import read_document

def test_reading():
    assert read_document("a: [b]", Path("x.yaml"), str, 9, 9) == {"a": ["b"]}
    with pytest.raises(LedgerError, match="x.yaml:1: this is not YAML"):
        read_document("a: b: c", Path("x.yaml"), str, 9, 9)
"""

@pytest.mark.parametrize("turn", [1, 2])
def test_in_process(pytester, turn):
    pytester.makepyfile(INNER)
    pytester.runpytest_inprocess().assert_outcomes(passed=1)
'''


def test_yaml_is_read_in_a_second_in_process_run(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # one of them might import PyYAML
    pytester.makepyfile(TWO_RUNS)
    pytester.runpytest_subprocess("-p", "pytester", timeout=60).assert_outcomes(passed=2)
