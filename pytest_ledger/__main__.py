"""`python -m pytest_ledger` is the `ledger` command."""

from pytest_ledger.cli import console

raise SystemExit(console())
