"""Reading statements from the files people keep them in."""

from pytest_ledger.statements.options import SheetOptions
from pytest_ledger.statements.reading import read_statements
from pytest_ledger.statements.statement import Statement

__all__ = ["SheetOptions", "Statement", "read_statements"]
