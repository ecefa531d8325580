"""BigQuery, through the client that sqlalchemy-bigquery makes from the URL."""

import math
import re
from collections.abc import Iterator
from typing import Any

from pytest_ledger.warehouse.base import Result
from pytest_ledger.warehouse.catalog import TableInfo
from pytest_ledger.warehouse.engines.reflection import Listed, Reflector
from pytest_ledger.warehouse.engines.remote import TAG
from pytest_ledger.warehouse.engines.sqlalchemy import Link, SQLAlchemy
from pytest_ledger.warehouse.failures import Cause, Diagnosis, by_message

# The error's reason, and then its message.
_ERRORS: dict[str, Diagnosis] = {
    "bytesBilledLimitExceeded": "byte_limit",
    "accessDenied": "permission",
    "stopped|timeout": "timeout",
    "notFound Not found: Table": "table_not_found",
    "invalidQuery (Unrecognized name|Name .* not found inside|Column .* in USING clause not found"
    "|Field name .* does not exist)": "column_not_found",
    "invalidQuery Syntax error": "syntax",
    "invalidQuery Function not found": Cause.UNKNOWN_FUNCTION,
    "invalidQuery Type not found": Cause.UNKNOWN_TYPE,
    "invalidQuery (Column name .* is ambiguous|Duplicate table alias)": Cause.AMBIGUOUS_NAME,
    "invalidQuery .* neither grouped nor aggregated": Cause.UNGROUPED_COLUMN,
    "invalidQuery ((Aggregate|Analytic) function .*not allowed|Aggregations of aggregations)": (
        Cause.MISUSED_AGGREGATE
    ),
    r"invalidQuery (Bad \w+ value|Could not cast|Invalid (?i:cast|date|timestamp))": (
        Cause.FAILED_CAST
    ),
    "invalidQuery (Queries in .* mismatched column count|Scalar subquery cannot have more"
    "|Subquery of type IN must have only one)": Cause.COLUMN_COUNT,
    "invalidQuery ((ORDER|GROUP) BY is out of SELECT column"
    "|ORDER BY clause .* not visible after SELECT DISTINCT)": Cause.NOT_SELECTED,
    "invalidQuery (No matching signature|Column .* has incompatible types)": Cause.TYPE_MISMATCH,
    "invalidQuery Scalar subquery produced more": Cause.SEVERAL_ROWS,
    "invalidQuery division by zero": Cause.DIVISION_BY_ZERO,
    "invalidQuery int64 overflow": Cause.OUT_OF_RANGE,
}
_EXCEPTIONS: dict[str, Diagnosis] = {
    **dict.fromkeys(("DefaultCredentialsError", "RefreshError", "Unauthorized"), "auth"),
    **dict.fromkeys(("ConnectionError", "TransportError", "RetryError"), "network"),
}
_LEGACY_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}


class _Datasets(Reflector):
    """The dialect has no default schema, and lists tables under names that it cannot look up."""

    def _tables_in(self, schema: str) -> Iterator[Listed]:
        listed = self._try(lambda: list(self._client().list_tables(self._path(schema))))
        for table in listed or ():
            yield Listed(schema, table.table_id, table.table_type == "VIEW")

    def _describe(self, listed: Listed) -> TableInfo:
        table = self._client().get_table(f"{self._path(listed.schema)}.{listed.name}")
        driver: Any = self._connection.dialect
        return TableInfo(
            listed.schema,
            listed.name,
            {column.name: _type_name(column) for column in table.schema},
            listed.schema == driver.dataset_id,
            is_view=listed.is_view,
            definition=table.view_query,
            rows=None if listed.is_view else table.num_rows,
        )

    def _client(self) -> Any:
        return self._connection.connection._client

    def _path(self, dataset: str) -> str:
        driver: Any = self._connection.dialect
        return f"{driver.project_id or self._client().project}.{dataset}"


class BigQuery(SQLAlchemy):
    bytes_billed = 0
    reflector = _Datasets

    def _fetch(self, link: Link, sql: str, max_rows: int) -> Result:
        job = link.running = self._start(link, sql, dry_run=False)
        rows = job.result(max_results=max_rows + 1)
        self._bill(job.total_bytes_billed)
        columns = (column.name for column in rows.schema)
        return Result.read(columns, (tuple(row.values()) for row in rows), max_rows)

    def _compile(self, link: Link, sql: str) -> None:
        self._start(link, sql, dry_run=True)

    def _start(self, link: Link, sql: str, *, dry_run: bool) -> Any:
        from google.cloud.bigquery import QueryJobConfig

        client = link.driver._client
        given = client.default_query_job_config or QueryJobConfig()  # the URL's options
        config = QueryJobConfig(
            dry_run=dry_run,
            job_timeout_ms=math.ceil(self.time_limit * 1000),
            labels={**given.labels, "tool": TAG},
        )
        driver: Any = link.connection.dialect
        if driver.dataset_id:  # the dialect sets it only on a client of its own making
            config.default_dataset = f"{driver.project_id or client.project}.{driver.dataset_id}"
        if left := self._bytes_left():
            config.maximum_bytes_billed = min(left, given.maximum_bytes_billed or left)
        return client.query(sql, job_config=config)

    def _diagnose(self, error: Any) -> Diagnosis:
        first = (getattr(error, "errors", None) or [{}])[0]
        said = f"{first.get('reason')} {first.get('message')}"
        if dataset := re.match(r"notFound Not found: Dataset (\S+):(\w+)", said):
            return "table_not_found" if self._lacks_dataset(*dataset.groups()) else "other"
        return by_message(said, _ERRORS) or _EXCEPTIONS.get(type(error).__name__, "other")

    def _lacks_dataset(self, project: str, dataset: str) -> bool:
        """One that is in another location than the job is "not found" too."""
        driver: Any = self._engine and self._engine.dialect
        listed = {table.schema for table in self._listed or ()}
        return bool(listed) and project == driver.project_id and dataset not in listed


def _type_name(column: Any) -> str:
    name = _LEGACY_TYPES.get(column.field_type, str(column.field_type))
    return f"ARRAY<{name}>" if column.mode == "REPEATED" else name
