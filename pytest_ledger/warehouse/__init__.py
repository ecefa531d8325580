"""Read-only access to a warehouse."""

from pytest_ledger.warehouse import guard
from pytest_ledger.warehouse.base import Result, Warehouse
from pytest_ledger.warehouse.catalog import ForeignKey, TableInfo
from pytest_ledger.warehouse.failures import Cause, FailureKind, QueryFailed, Refused, Rule
from pytest_ledger.warehouse.opening import open_warehouse

__all__ = [
    "Cause",
    "FailureKind",
    "ForeignKey",
    "QueryFailed",
    "Refused",
    "Result",
    "Rule",
    "TableInfo",
    "Warehouse",
    "guard",
    "open_warehouse",
]
