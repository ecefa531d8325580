"""ClickHouse, through clickhouse-connect."""

import math
import re
import uuid
from contextlib import closing
from itertools import groupby
from typing import Any

from sqlglot import exp

from pytest_ledger.warehouse.base import Result
from pytest_ledger.warehouse.catalog import TableInfo
from pytest_ledger.warehouse.engines.remote import TAG
from pytest_ledger.warehouse.engines.sqlalchemy import Link, SQLAlchemy
from pytest_ledger.warehouse.failures import Cause, Diagnosis, QueryFailed

_CODES: dict[Diagnosis, tuple[int, ...]] = {
    "column_not_found": (10, 16, 47),
    "table_not_found": (60, 81),
    "syntax": (62,),
    "permission": (164, 497),
    "auth": (192, 193, 194, 516),
    "timeout": (159, 160, 394),
    "byte_limit": (307,),
    Cause.UNKNOWN_FUNCTION: (46,),
    Cause.UNKNOWN_TYPE: (50,),
    Cause.AMBIGUOUS_NAME: (179, 207, 352),
    Cause.UNGROUPED_COLUMN: (215,),
    Cause.MISUSED_AGGREGATE: (184,),
    Cause.FAILED_CAST: (6, 38, 41, 70, 72, 349),
    Cause.COLUMN_COUNT: (20, 258),
    Cause.TYPE_MISMATCH: (42, 43, 53, 386),
    Cause.SEVERAL_ROWS: (125,),
    Cause.DIVISION_BY_ZERO: (153,),
}
# A primary key only sorts, so there are no keys to read.
_CATALOG = """
    SELECT t.database, t.name, t.database = currentDatabase(), t.engine = 'View', t.as_select,
           t.total_rows, c.name, c.type
    FROM system.tables t JOIN system.columns c ON c.database = t.database AND c.table = t.name
    WHERE lower(t.database) NOT IN ('system', 'information_schema')
    ORDER BY t.database, t.name, c.position
"""


class ClickHouse(SQLAlchemy):
    bytes_billed = 0
    reads_on_demand = False  # one query reads the whole catalog

    def render(self, query: exp.Query) -> str:
        """Probes tell an unmatched row by its NULLs, where ClickHouse would put 0 and ''."""
        query = query.copy()
        for select in query.find_all(exp.Select):
            is_outer = any(join.side for join in select.args.get("joins") or ())
            if is_outer and not select.args.get("settings"):
                select.set("settings", [exp.column("join_use_nulls").eq(1)])
        return super().render(query)

    def _fetch(self, link: Link, sql: str, max_rows: int) -> Result:
        client, left = link.driver.client, self._bytes_left()
        wanted = {
            "max_execution_time": math.ceil(self.time_limit),
            "timeout_overflow_mode": "throw",  # a profile may say to return a part of the answer
            "read_overflow_mode": "throw",
            "max_bytes_to_read": left,
            "max_result_rows": max_rows + 1,  # it stops at the end of that block of rows
            "result_overflow_mode": "break",
            "session_timezone": "UTC",
            "log_comment": TAG,
            "readonly": 2,  # which lets the others be set
        }
        settings = {
            name: value
            for name, value in wanted.items()
            if value and (known := client.server_settings.get(name)) and not known.readonly
        }
        if "result_overflow_mode" not in settings:
            settings.pop("max_result_rows", None)
        if left and "max_bytes_to_read" not in settings:
            raise QueryFailed("permission")
        link.running = str(uuid.uuid4())
        try:
            answer = client.query(sql, settings=settings | {"query_id": link.running})
        except Exception as error:
            if self._diagnose(error) == "byte_limit":
                self._bill(left)
            raise
        self._bill(int(answer.summary.get("read_bytes", 0)))
        columns = answer.column_names  # which an empty result does not have
        columns = columns or [row[0] for row in client.query(f"DESCRIBE ({sql}\n)").result_rows]
        return Result.read(columns, map(tuple, answer.result_rows), max_rows)

    def _compile(self, link: Link, sql: str) -> None:
        link.driver.client.query("SELECT formatQuery({text:String})", {"text": sql})

    def _fetch_catalog(self, link: Link) -> list[TableInfo]:
        rows = link.driver.client.query(_CATALOG).result_rows
        return [
            TableInfo(
                schema,
                name,
                {row[6]: _plain_type(row[7]) for row in columns},
                bool(is_current),
                is_view=bool(is_view),
                definition=text if is_view else None,
                rows=count,
            )
            for (schema, name, is_current, is_view, text, count), columns in groupby(
                rows, lambda row: tuple(row[:6])
            )
        ]

    def _interrupt(self, link: Link) -> None:
        with closing(self._connect().connection) as other:
            other.exec_driver_sql(f"KILL QUERY WHERE query_id = '{link.running}'")

    def _diagnose(self, error: Any) -> Diagnosis:
        written = re.search(r"[Cc]ode:? (\d+)", str(error))
        if not written:
            return "network" if type(error).__name__ == "OperationalError" else "other"
        return next((kind for kind, codes in _CODES.items() if int(written[1]) in codes), "other")


def _plain_type(name: str) -> str:
    while wrapped := re.fullmatch(r"(?:Nullable|LowCardinality)\((.*)\)", name):
        name = wrapped[1]
    return name
