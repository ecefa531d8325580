"""MySQL and MariaDB, in a read-only session."""

import math
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pymysql
from pymysql.cursors import SSCursor

from pytest_ledger.warehouse.base import Result, Rows
from pytest_ledger.warehouse.catalog import TableInfo, with_constraints
from pytest_ledger.warehouse.engines.remote import CONNECT_SECONDS, Remote
from pytest_ledger.warehouse.failures import Cause, Diagnosis, QueryFailed

_CODES: dict[Diagnosis, tuple[int, ...]] = {
    "column_not_found": (1054,),
    "table_not_found": (1051, 1109, 1146),
    "syntax": (1064, 1149),
    "permission": (1044, 1142, 1143, 1227, 1290, 1370, 1792),
    "auth": (1045, 1130, 1698),
    "network": (0, 1053, 1927, 2002, 2003, 2006, 2013, 2055, 4031),
    "timeout": (1205, 1317, 1969, 3024),
    Cause.UNKNOWN_FUNCTION: (1305, 1630),
    Cause.UNKNOWN_TYPE: (1273, 4161),
    Cause.AMBIGUOUS_NAME: (1052, 1060, 1066),
    Cause.UNGROUPED_COLUMN: (1055, 1140, 1463),
    Cause.MISUSED_AGGREGATE: (1056, 1111, 3593, 4015, 4016),
    Cause.COLUMN_COUNT: (1222, 1241, 1353),
    Cause.TYPE_MISMATCH: (1210, 1318, 1582, 1583, 4078, 4079),
    Cause.SEVERAL_ROWS: (1242,),
    Cause.NOT_SELECTED: (3065,),
    Cause.OUT_OF_RANGE: (1690,),
}
_UNKNOWN_DATABASE = 1049

# Under these modes the server would not end a string where the guard does.
_QUOTING_MODES = {
    *("ANSI_QUOTES", "NO_BACKSLASH_ESCAPES"),
    *("ANSI", "DB2", "MAXDB", "MSSQL", "ORACLE", "POSTGRESQL"),
}
_TEXT_OPTIONS = {"unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "user", "password"}
_SWITCHES = {"ssl_disabled", "ssl_verify_cert", "ssl_verify_identity"}

_USER_SCHEMAS = "table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')"
_COLUMNS = f"""
    SELECT table_schema, table_name, ordinal_position, column_name, column_type
    FROM information_schema.columns WHERE {_USER_SCHEMAS}
"""
_TABLES = f"""
    SELECT table_schema, table_name, 0, NULL, table_rows FROM information_schema.tables
    WHERE {_USER_SCHEMAS} AND table_type <> 'VIEW'
    UNION ALL
    SELECT table_schema, table_name, 1, view_definition, NULL FROM information_schema.views
    WHERE {_USER_SCHEMAS}
"""
_KEY_COLUMNS = f"""
    SELECT table_schema, table_name, constraint_name, coalesce(referenced_table_schema, ''),
           coalesce(referenced_table_name, ''), ordinal_position,
           column_name, referenced_column_name
    FROM information_schema.key_column_usage WHERE {_USER_SCHEMAS}
"""


class MySQL(Remote[Any]):
    """Its connections cannot share a snapshot, so within one, queries take turns on one."""

    dialect = "mysql"

    def _connect(self) -> Any:
        connection = self._new_connection()
        [(version, modes)] = _all(connection, "SELECT version(), @@sql_mode")
        self._is_mariadb = "mariadb" in version.lower()
        mode = ",".join(mode for mode in modes.split(",") if mode not in _QUOTING_MODES)
        settings = f"sql_mode = '{mode}', time_zone = '+00:00', {self._limit(self.time_limit)}"
        _all(connection, f"SET SESSION {settings}")
        _all(connection, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        return connection

    def _new_connection(self) -> "pymysql.Connection[Any]":
        try:
            options = _options(self._url, self._options.connect_args)
        except ValueError:
            raise QueryFailed("dsn") from None
        try:
            return pymysql.connect(**options, autocommit=True, connect_timeout=CONNECT_SECONDS)
        except pymysql.OperationalError as error:
            if error.args[0] == _UNKNOWN_DATABASE:
                raise QueryFailed("dsn") from None
            raise

    def _limit(self, seconds: float) -> str:
        milliseconds = math.ceil(seconds * 1000)
        if self._is_mariadb:
            return f"max_statement_time = {milliseconds / 1000}"
        return f"max_execution_time = {milliseconds}"

    def _hold_snapshot(self, connection: Any) -> bool:
        _all(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT")
        _all(connection, "SAVEPOINT ledger")
        return True

    def _drop_snapshot(self, connection: Any) -> None:
        connection.rollback()

    @contextmanager
    def _unlocking(self, connection: Any) -> Iterator[None]:
        """A transaction would keep its tables locked against ALTER, and all who queue behind it."""
        try:
            yield
        finally:
            if connection is self._holder:
                try:
                    _all(connection, "ROLLBACK TO SAVEPOINT ledger")
                except pymysql.Error:
                    self.consistent = False

    def _fetch(self, connection: Any, sql: str, max_rows: int) -> Result:
        with self._unlocking(connection):
            cursor = connection.cursor(SSCursor)
            cursor.execute(sql)
            if cursor.description is None:  # not a query, so the session may have been changed
                connection.close()
                raise QueryFailed("permission")
            result = Result.read((column[0] for column in cursor.description), cursor, max_rows)
            with suppress(pymysql.Error):
                if result.truncated:  # the protocol has no other way to decline the other rows
                    self._interrupt(connection)
            with suppress(pymysql.Error):
                cursor.close()
            return result

    def _compile(self, connection: Any, sql: str) -> None:
        with self._unlocking(connection):
            _all(connection, f"PREPARE ledger FROM {connection.escape(sql)}")

    def _fetch_catalog(self, connection: Any) -> list[TableInfo]:
        _all(connection, f"SET SESSION {self._limit(0)}")
        try:
            [(current,)] = _all(connection, "SELECT database()")
            columns = sorted(_all(connection, _COLUMNS))
            key_columns = sorted(_all(connection, _KEY_COLUMNS))
            facts = {
                (schema, name): {"is_view": bool(view), "definition": text or None, "rows": rows}
                for schema, name, view, text, rows in _all(connection, _TABLES)
            }
        finally:
            _all(connection, f"SET SESSION {self._limit(self.time_limit)}")
        tables = [
            TableInfo(
                schema,
                name,
                {row[3]: row[4] for row in rows},
                schema == current,
                key_is_enforced=True,
                **facts.get((schema, name), {}),
            )
            for (schema, name), rows in groupby(columns, lambda row: row[:2])
        ]
        constraints = []
        for (schema, table, name, *parent), rows in groupby(key_columns, lambda row: row[:5]):
            own, references = zip(*(row[6:] for row in rows), strict=True)
            kind = "f" if any(parent) else "p" if name == "PRIMARY" else "u"
            constraints.append((schema, table, kind, own, *parent, references))
        return with_constraints(tables, constraints)

    def _interrupt(self, connection: Any) -> None:
        with closing(self._new_connection()) as other:
            other.query(f"KILL QUERY {connection.thread_id()}")

    def _disconnect(self, connection: Any) -> None:
        connection.close()

    def _classify(self, error: Exception) -> Diagnosis:
        code = error.args[0] if isinstance(error, pymysql.Error) and error.args else None
        if code == _UNKNOWN_DATABASE:
            return "table_not_found"
        return next((kind for kind, codes in _CODES.items() if code in codes), "other")


def _all(connection: Any, sql: str) -> Rows:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return list(cursor.fetchall())


def _options(address: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    url = urlsplit(address)
    options: dict[str, Any] = {
        "host": url.hostname,
        "port": url.port or 3306,
        "user": unquote(url.username or "") or None,
        "password": unquote(url.password or "").encode(),
        "database": unquote(url.path.removeprefix("/")) or None,
    }
    for name, value in (*parse_qsl(url.query), *arguments.items()):
        if name in _TEXT_OPTIONS:
            options[name] = value
        elif name in _SWITCHES:
            options[name] = str(value).lower() in ("1", "true", "yes", "on")
        elif name != "charset":  # always utf8mb4; ignoring any other could turn off TLS unseen
            raise ValueError
    return options
