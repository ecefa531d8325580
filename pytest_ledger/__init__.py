"""Take SQL apart, check each part against a semantic model and the data, and report it.

Every pytest run imports this package, so a name is imported only when it is first used.
PYTEST_DONT_REWRITE
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_ledger.checker import Checker as Checker
    from pytest_ledger.checks.check import Check as Check
    from pytest_ledger.checks.check import Verdict as Verdict
    from pytest_ledger.checks.scope import Scope as Scope
    from pytest_ledger.errors import LedgerError as LedgerError
    from pytest_ledger.grading.outputs import update_run as update_run
    from pytest_ledger.grading.row import GradedRow as GradedRow
    from pytest_ledger.grading.run import GradedRun as GradedRun
    from pytest_ledger.grading.run import grade_row as grade_row
    from pytest_ledger.grading.run import grade_run as grade_run
    from pytest_ledger.ledger import Finding as Finding
    from pytest_ledger.ledger import Grade as Grade
    from pytest_ledger.ledger import Kind as Kind
    from pytest_ledger.ledger import Ledger as Ledger
    from pytest_ledger.ledger import Part as Part
    from pytest_ledger.report.replies import Reply as Reply
    from pytest_ledger.settings import Settings as Settings
    from pytest_ledger.statements import Statement as Statement

_MODULES = {
    "Check": "checks.check",
    "Checker": "checker",
    "Finding": "ledger",
    "Grade": "ledger",
    "GradedRow": "grading.row",
    "GradedRun": "grading.run",
    "Kind": "ledger",
    "Ledger": "ledger",
    "LedgerError": "errors",
    "Part": "ledger",
    "Reply": "report.replies",
    "Scope": "checks.scope",
    "Settings": "settings",
    "Statement": "statements",
    "Verdict": "checks.check",
    "grade_row": "grading.run",
    "grade_run": "grading.run",
    "update_run": "grading.outputs",
}
__all__ = list(_MODULES)

if not TYPE_CHECKING:  # so that a type checker still catches a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
