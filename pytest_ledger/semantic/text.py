"""The old name of `pytest_ledger.text`."""

from pytest_ledger.text import *  # noqa: F403
