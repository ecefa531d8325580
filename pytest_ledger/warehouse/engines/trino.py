"""Trino, through its own Python client."""

from typing import Any

from pytest_ledger.warehouse.base import Result
from pytest_ledger.warehouse.engines.reflection import Listed, Reflector
from pytest_ledger.warehouse.engines.remote import TAG
from pytest_ledger.warehouse.engines.sqlalchemy import Link, SQLAlchemy
from pytest_ledger.warehouse.failures import Cause, Diagnosis, by_message

# The error's name, and then its message.
_ERRORS: dict[str, Diagnosis] = {
    "COLUMN_NOT_FOUND": "column_not_found",
    "(TABLE|SCHEMA|CATALOG)_NOT_FOUND": "table_not_found",
    "SYNTAX_ERROR": "syntax",
    "PERMISSION_DENIED": "permission",
    "EXCEEDED_TIME_LIMIT|USER_CANCELED": "timeout",
    "EXCEEDED_SCAN_LIMIT": "byte_limit",
    "FUNCTION_NOT_FOUND .*Unexpected parameters|TYPE_MISMATCH .*(Cannot (apply|check)|must)": (
        Cause.TYPE_MISMATCH
    ),
    "FUNCTION_NOT_FOUND": Cause.UNKNOWN_FUNCTION,
    "TYPE_MISMATCH .*different number of fields": Cause.COLUMN_COUNT,
    "TYPE_MISMATCH": Cause.TYPE_MISMATCH,
    "TYPE_NOT_FOUND": Cause.UNKNOWN_TYPE,
    "AMBIGUOUS_NAME": Cause.AMBIGUOUS_NAME,
    "EXPRESSION_NOT_AGGREGATE": Cause.UNGROUPED_COLUMN,
    "EXPRESSION_NOT_SCALAR|NESTED_(AGGREGATION|WINDOW)|MISSING_OVER": Cause.MISUSED_AGGREGATE,
    "INVALID_(CAST_ARGUMENT|LITERAL)": Cause.FAILED_CAST,
    "SUBQUERY_MULTIPLE_ROWS": Cause.SEVERAL_ROWS,
    "EXPRESSION_NOT_IN_DISTINCT|INVALID_COLUMN_REFERENCE .*select list": Cause.NOT_SELECTED,
    "DIVISION_BY_ZERO": Cause.DIVISION_BY_ZERO,
    "NUMERIC_VALUE_OUT_OF_RANGE": Cause.OUT_OF_RANGE,
    "TrinoConnectionError|Http50[234]Error": "network",
    "TrinoAuthError|HttpError error 401": "auth",
}
_TABLES = """
    SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables
    WHERE table_schema <> 'information_schema'
"""


class _Catalog(Reflector):
    def listing(self) -> list[Listed]:
        """In one query, where the driver takes two for each schema, unless one schema fails it."""
        rows = self._try(lambda: self._connection.exec_driver_sql(_TABLES).all())
        return super().listing() if rows is None else [Listed(*row) for row in rows]


class Trino(SQLAlchemy):
    bytes_billed = 0
    reflector = _Catalog

    def _connect_args(self) -> dict[str, Any]:
        return ({} if "source=" in self._url else {"source": TAG}) | super()._connect_args()

    def _fetch(self, link: Link, sql: str, max_rows: int) -> Result:
        if left := self._bytes_left():
            link.connection.exec_driver_sql(
                f"SET SESSION query_max_scan_physical_bytes = '{left}B'"
            )
        try:
            return super()._fetch(link, sql, max_rows)
        finally:
            self._bill((link.running.stats or {}).get("physicalInputBytes"))

    def _compile(self, link: Link, sql: str) -> None:
        super()._fetch(link, f"EXPLAIN (TYPE VALIDATE) {sql}", 1)

    def _diagnose(self, error: Any) -> Diagnosis:
        name = getattr(error, "error_name", None) or type(error).__name__
        return by_message(f"{name} {getattr(error, 'message', error)}", _ERRORS) or "other"
