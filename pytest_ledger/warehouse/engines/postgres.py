"""PostgreSQL: each query is a cursor in a read-only transaction that is rolled back."""

import math
import re
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict

from pytest_ledger.warehouse.base import Rows
from pytest_ledger.warehouse.catalog import TableInfo, with_constraints
from pytest_ledger.warehouse.engines.remote import CONNECT_SECONDS, Remote
from pytest_ledger.warehouse.failures import (
    Cause,
    Diagnosis,
    FailureKind,
    QueryFailed,
    by_message,
    by_sqlstate,
)

# The guard reads a backslash in a string as the standard does. A cursor is planned for its first
# rows unless told that all will be read.
_SETTINGS = """
    SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET IntervalStyle = 'postgres';
    SET standard_conforming_strings = on; SET default_transaction_read_only = on;
    SET cursor_tuple_fraction = 1; SET statement_timeout = {milliseconds}
"""

_TABLES = """
    SELECT n.nspname, c.relname, pg_table_is_visible(c.oid),
           array_agg(a.attname::text ORDER BY a.attnum),
           array_agg(format_type(a.atttypid, a.atttypmod) ORDER BY a.attnum),
           CASE c.relkind WHEN 'v' THEN pg_get_viewdef(c.oid) END,
           CASE WHEN c.reltuples >= 0 AND c.relkind <> 'v' THEN c.reltuples::bigint END
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)'
    GROUP BY c.oid, n.nspname, c.relname, c.relkind, c.reltuples
"""
# Keys come from indexes, since a unique index often stands in for a constraint. A foreign key to
# a partitioned table is repeated for each partition; those copies are left out.
_CONSTRAINTS = """
    WITH keys AS (
        SELECT indrelid AS owner, CASE WHEN indisprimary THEN 'p' ELSE 'u' END AS kind,
               (indkey::int2[])[0:indnkeyatts - 1] AS own, NULL::oid AS parent, NULL::int2[] AS its
        FROM pg_index WHERE indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
        UNION ALL
        SELECT conrelid, 'f', conkey, confrelid, confkey FROM pg_constraint k
        WHERE contype = 'f' AND NOT EXISTS (
            SELECT FROM pg_constraint WHERE oid = k.conparentid AND conrelid = k.conrelid)
    )
    SELECT n.nspname, c.relname, kind,
           ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = owner
                 AND attnum = ANY(own) ORDER BY array_position(own, attnum)),
           pn.nspname, p.relname,
           ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = parent
                 AND attnum = ANY(its) ORDER BY array_position(its, attnum))
    FROM keys
    JOIN pg_class c ON c.oid = owner JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN pg_class p ON p.oid = parent LEFT JOIN pg_namespace pn ON pn.oid = p.relnamespace
"""
# Where one SQLSTATE covers several causes. In another language, the state alone decides.
_MESSAGES: dict[str, Diagnosis] = {
    "42883 (operator|could not identify)": Cause.TYPE_MISMATCH,
    "42883": Cause.NO_SUCH_CALL,
    "42803 (aggregate|window)|42809 .*(aggregate|window|OVER)": Cause.MISUSED_AGGREGATE,
    "42601 (each .* same number of columns|subquery (has too|must return))": Cause.COLUMN_COUNT,
    "42P10 .*select list": Cause.NOT_SELECTED,
    "42704 (type|collation)": Cause.UNKNOWN_TYPE,
}


class Postgres(Remote):
    dialect = "postgres"

    def _connect(self) -> None:
        try:
            options: dict[str, Any] = {
                "connect_timeout": CONNECT_SECONDS,
                "application_name": "pytest-ledger",
                **conninfo_to_dict(self._url),
                "client_encoding": "utf8",
            }
            self._connection = psycopg.connect(**options)
        except psycopg.Error as error:
            raise QueryFailed(_why_not_connected(error)) from None
        self._connection.execute(_SETTINGS.format(milliseconds=math.ceil(self.time_limit * 1000)))
        self._connection.commit()
        self._connection.read_only = True
        for name in ("date", "timestamp", "timestamptz", "time", "timetz", "interval"):
            self._connection.adapters.register_loader(name, _TimeOrText)

    def _fetch(self, sql: str, limit: int) -> tuple[list[str], Rows]:
        # DECLARE takes one SELECT and nothing else.
        with self._connection.cursor("ledger") as cursor:
            try:
                cursor.execute(sql)
                return [column.name for column in cursor.description or ()], cursor.fetchmany(limit)
            finally:
                self._roll_back()

    def _fetch_catalog(self) -> list[TableInfo]:
        try:
            self._connection.execute("SET LOCAL statement_timeout = 0; SET LOCAL jit = off")
            tables = [
                TableInfo(
                    schema,
                    name,
                    dict(zip(columns, types, strict=True)),
                    visible,
                    is_view=bool(view),
                    definition=view,
                    rows=rows,
                )
                for schema, name, visible, columns, types, view, rows in self._connection.execute(
                    _TABLES
                )
            ]
            return with_constraints(tables, self._connection.execute(_CONSTRAINTS))
        finally:
            self._roll_back()

    def _roll_back(self) -> None:
        with suppress(psycopg.OperationalError):  # the query's own error says more
            self._connection.rollback()

    def _interrupt(self) -> None:
        self._connection.cancel_safe(timeout=CONNECT_SECONDS)

    def _disconnect(self) -> None:
        self._connection.close()

    def _classify(self, error: Exception) -> Diagnosis:
        if not hasattr(self, "_connection"):
            return "dsn"
        if self._connection.closed:
            return "network"
        state = getattr(error, "sqlstate", None)
        kind = by_message(f"{state} {error}", _MESSAGES) or by_sqlstate(state)
        # This connection is alive, so these are a foreign table's troubles or an unbound $1.
        return "other" if kind in ("network", "auth") else kind


class _TimeOrText(Loader):
    """Python has no value for 'infinity', which open-ended ranges hold."""

    def __init__(self, oid: int, context: Any = None) -> None:
        super().__init__(oid, context)
        standard: Any = psycopg.adapters.get_loader(oid, self.format)
        self._standard = standard(oid, context)

    def load(self, data: Buffer) -> Any:
        try:
            return self._standard.load(data)
        except psycopg.DataError:
            return bytes(data).decode()


def _why_not_connected(error: psycopg.Error) -> FailureKind:
    """libpq gives no SQLSTATE for a failed connection."""
    if re.search("password|authentication|pg_hba|role .* (does not exist|is not)", str(error)):
        return "auth"
    if "permission denied" in str(error):
        return "permission"
    is_unknown = re.search("does not exist|invalid", str(error))
    return "dsn" if is_unknown or isinstance(error, psycopg.ProgrammingError) else "network"
