"""Any other engine that has a SQLAlchemy driver and a sqlglot dialect."""

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sqlalchemy
from sqlalchemy import exc
from sqlalchemy.engine import ObjectKind
from sqlglot import Dialect

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse import forbidden
from pytest_ledger.warehouse.base import Rows
from pytest_ledger.warehouse.catalog import TableInfo, with_constraints
from pytest_ledger.warehouse.engines.remote import Remote
from pytest_ledger.warehouse.failures import Diagnosis, QueryFailed, by_sqlstate

# Where SQLAlchemy's name for an engine is not sqlglot's.
_DIALECTS = {
    "awsathena": "athena",
    "clickhousedb": "clickhouse",
    "cockroachdb": "postgres",
    "exa": "exasol",
    "mssql": "tsql",
    "singlestoredb": "singlestore",
}

# Tried on each new connection, so that the server ends a query that we stop waiting for.
_POSTGRES_SETTINGS = [
    "SET statement_timeout = {seconds}000",
    "SET TIME ZONE 'UTC'",
    "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY",
]
_SETTINGS = {
    **dict.fromkeys(forbidden.POSTGRES_FAMILY, _POSTGRES_SETTINGS),
    "snowflake": ["ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = {seconds}, TIMEZONE = 'UTC'"],
    "trino": ["SET SESSION query_max_run_time = '{seconds}s'", "SET TIME ZONE 'UTC'"],
    "databricks": ["SET STATEMENT_TIMEOUT = {seconds}", "SET TIME ZONE 'UTC'"],
}


class SQLAlchemy(Remote):
    connect_seconds = 120  # a cloud warehouse may have to wake, or ask for a sign-in

    def _connect(self) -> None:
        scheme = self._url.partition(":")[0]
        backend = scheme.partition("+")[0]
        self.dialect = _DIALECTS.get(backend, backend)
        if not Dialect.get(self.dialect):
            raise LedgerError(f"Cannot open {self.label}: {backend} is not a known SQL dialect.")
        try:
            self._engine = sqlalchemy.create_engine(self._url)
        except (exc.NoSuchModuleError, ImportError):
            raise LedgerError(
                f"Cannot open {self.label}: install the SQLAlchemy driver for {scheme} first."
            ) from None
        except (exc.ArgumentError, ValueError):
            raise QueryFailed("dsn") from None
        self._cursor: Any = None
        sqlalchemy.event.listen(self._engine, "before_cursor_execute", self._note_cursor)
        self._connection = self._engine.connect()
        for setting in _SETTINGS.get(self.dialect, ()):
            with suppress(exc.DBAPIError), self._connection.begin():
                self._connection.exec_driver_sql(setting.format(seconds=math.ceil(self.time_limit)))

    def _note_cursor(self, connection: object, cursor: object, *_: object) -> None:
        self._cursor = cursor

    def _fetch(self, sql: str, limit: int) -> tuple[list[str], Rows]:
        connection = self._connection
        options = {"no_parameters": True, "stream_results": True, "max_row_buffer": limit}
        try:
            with connection.exec_driver_sql(sql, execution_options=options) as result:
                return list(result.keys()), [tuple(row) for row in result.fetchmany(limit)]
        finally:
            with suppress(exc.DBAPIError):  # some engines have no transactions
                connection.rollback()

    def _fetch_catalog(self) -> list[TableInfo]:
        inspector = sqlalchemy.inspect(self._connection)
        tables: list[TableInfo] = []
        with warnings.catch_warnings(action="ignore", category=exc.SAWarning):  # unknown types
            for schema in inspector.get_schema_names():
                if not forbidden.is_metadata_schema(schema.lower(), self.dialect):
                    with suppress(exc.ProgrammingError):  # a schema that we may not read
                        tables += self._tables_of(inspector, schema)
                    self._connection.rollback()
        return tables

    def _tables_of(self, inspector: sqlalchemy.Inspector, schema: str) -> list[TableInfo]:
        views = set(inspector.get_view_names(schema))
        tables = (
            TableInfo(
                schema,
                name,
                {column["name"]: self._type_name(column["type"]) for column in columns},
                schema == inspector.default_schema_name,
                is_view=name in views,
                definition=_definition(inspector, schema, name) if name in views else None,
            )
            for (_, name), columns in inspector.get_multi_columns(
                schema, kind=ObjectKind.ANY
            ).items()
        )
        return with_constraints(tables, _constraints(inspector, schema))

    def _type_name(self, column_type: sqlalchemy.types.TypeEngine[Any]) -> str:
        try:
            return column_type.compile(self._engine.dialect)
        except exc.CompileError:
            return ""

    def _interrupt(self) -> None:
        # DB-API has no cancel; drivers put theirs on the cursor or on the connection.
        if hasattr(self._cursor, "cancel"):
            self._cursor.cancel()
        else:
            connection = self._cursor.connection
            # psycopg's plain cancel holds the interpreter lock while it waits.
            getattr(connection, "cancel_safe", connection.cancel)()

    def _recover(self) -> bool:
        self._connect_in_time()
        return True

    def _disconnect(self) -> None:
        self._connection.close()
        self._engine.dispose()

    def _classify(self, error: Exception) -> Diagnosis:
        if not isinstance(error, exc.DBAPIError):
            return "other"
        if error.connection_invalidated:
            return "network"
        state = getattr(error.orig, "sqlstate", None) or getattr(error.orig, "pgcode", None)
        kind = by_sqlstate(state)
        return "other" if kind == "network" and hasattr(self, "_connection") else kind


def _definition(inspector: sqlalchemy.Inspector, schema: str, view: str) -> str | None:
    with suppress(NotImplementedError, exc.SQLAlchemyError):
        return inspector.get_view_definition(view, schema) or None
    return None


def _constraints(inspector: sqlalchemy.Inspector, schema: str) -> Iterator[tuple[Any, ...]]:
    with suppress(NotImplementedError):
        for (_, table), key in inspector.get_multi_pk_constraint(schema).items():
            yield schema, table, "p", key["constrained_columns"], None, None, None
    with suppress(NotImplementedError):
        for (_, table), uniques in inspector.get_multi_unique_constraints(schema).items():
            for unique in uniques:
                yield schema, table, "u", unique["column_names"], None, None, None
    with suppress(NotImplementedError):
        for (_, table), links in inspector.get_multi_foreign_keys(schema).items():
            for link in links:
                home = link["referred_schema"] or inspector.default_schema_name
                parent = home, link["referred_table"], link["referred_columns"]
                yield schema, table, "f", link["constrained_columns"], *parent
