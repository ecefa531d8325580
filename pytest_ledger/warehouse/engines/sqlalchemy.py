"""Any other engine that has a SQLAlchemy driver and a sqlglot dialect."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar

import sqlalchemy
from sqlalchemy import exc
from sqlglot import Dialect

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse import forbidden
from pytest_ledger.warehouse.base import Options, Result
from pytest_ledger.warehouse.catalog import TableInfo
from pytest_ledger.warehouse.engines.reflection import Listed, Reflector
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
_SESSION_SETTINGS = {
    "snowflake": [
        "ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = {seconds}",
        "ALTER SESSION SET TIMEZONE = 'UTC'",
        "ALTER SESSION SET QUERY_TAG = 'pytest-ledger'",
    ],
    "trino": ["SET SESSION query_max_run_time = '{seconds}s'", "SET TIME ZONE 'UTC'"],
    "databricks": ["SET STATEMENT_TIMEOUT = {seconds}", "SET TIME ZONE 'UTC'"],
}
# These engines are put behind poolers, where a session's settings would reach other clients.
_TRANSACTION_SETTINGS = dict.fromkeys(
    forbidden.POSTGRES_FAMILY,
    (
        "SET TRANSACTION READ ONLY",
        "SET LOCAL statement_timeout = {seconds}000",
        "SET LOCAL TIME ZONE 'UTC'",
    ),
)


@dataclass(eq=False)
class Link:
    connection: sqlalchemy.Connection
    settings: list[str] = field(default_factory=list)  # to run before each query
    running: Any = None  # the driver's handle on the latest query

    @property
    def driver(self) -> Any:
        return self.connection.connection.dbapi_connection


class SQLAlchemy(Remote[Link]):
    connect_seconds = 120  # a cloud warehouse may have to wake, or ask for a sign-in
    reads_on_demand = True
    reflector: ClassVar[type[Reflector]] = Reflector

    def __init__(self, url: str, label: str, options: Options) -> None:
        self._scheme = url.partition(":")[0]
        backend = self._scheme.partition("+")[0]
        self.dialect = _DIALECTS.get(backend, backend)
        if not Dialect.get(self.dialect):
            raise LedgerError(f"Cannot open {label}: {backend} is not a known SQL dialect.")
        if re.search("externalbrowser|databricks-oauth", f"{url} {options.connect_args}", re.I):
            self.concurrency = 1  # each connection would open a sign-in page
        self._engine: sqlalchemy.Engine | None = None
        self._words: set[str] | None = None  # of the statements, once `look_for` is used
        self._listed: list[Listed] | None = None
        self._described: dict[Listed, TableInfo | None] = {}
        self._billed_before = 0
        super().__init__(url, label, options)

    def look_for(self, texts: Iterable[str]) -> bool:
        words = {word for text in texts for word in _words(text)}
        if not self.reads_on_demand or (self._words is not None and words <= self._words):
            return False
        before, self._tables = self._tables, None
        self._words = words | (self._words or set())
        return self.tables() != before

    def _new_engine(self) -> sqlalchemy.Engine:
        try:
            return sqlalchemy.create_engine(
                self._url, connect_args=self._connect_args(), poolclass=sqlalchemy.NullPool
            )
        except (exc.NoSuchModuleError, ImportError):
            problem = f"install the SQLAlchemy driver for {self._scheme} first"
        except AttributeError:
            problem = (
                f"the driver for {self._scheme} does not work with SQLAlchemy "
                f"{sqlalchemy.__version__}; install the version of SQLAlchemy that it supports"
            )
        except (exc.ArgumentError, ValueError):
            problem = (
                "the driver rejects the URL; give options that it does not take there, such as a "
                "private key's file, as connection arguments"
            )
        raise LedgerError(f"Cannot open {self.label}: {problem}.")

    def _connect_args(self) -> dict[str, Any]:
        return dict(self._options.connect_args)

    def _connect(self) -> Link:
        self._engine = self._engine or self._new_engine()
        try:
            link = Link(self._engine.connect())
        except TypeError:  # an argument that the driver does not take
            raise QueryFailed("dsn") from None
        except Exception as error:
            found = self._classify(error)
            is_down = found == "other" and isinstance(error, exc.OperationalError)
            raise QueryFailed("network" if is_down else found) from None

        @sqlalchemy.event.listens_for(link.connection, "before_cursor_execute")
        def note_cursor(connection: object, cursor: object, *_: object) -> None:
            link.running = cursor

        self._accepted(link, _SESSION_SETTINGS.get(self.dialect, ()))
        link.settings = self._accepted(link, _TRANSACTION_SETTINGS.get(self.dialect, ()))
        return link

    def _accepted(self, link: Link, settings: Iterable[str]) -> list[str]:
        accepted = []
        for setting in settings:
            sql = setting.format(seconds=math.ceil(self.time_limit))
            try:
                with link.connection.begin():
                    link.connection.exec_driver_sql(sql)
                accepted.append(sql)
            except exc.DBAPIError as error:
                # Drivers that speak HTTP first reach the server here.
                if (found := self._classify(error)) in ("network", "auth"):
                    raise QueryFailed(found) from None
        return accepted

    def _fetch(self, link: Link, sql: str, max_rows: int) -> Result:
        connection = link.connection
        options = {"no_parameters": True, "stream_results": True, "max_row_buffer": 100}
        try:
            for setting in link.settings:
                connection.exec_driver_sql(setting)
            with connection.exec_driver_sql(sql, execution_options=options) as result:
                return Result.read(result.keys(), map(tuple, result), max_rows)
        finally:
            with suppress(exc.DBAPIError):  # some engines have no transactions
                connection.rollback()

    def _begin_snapshot(self) -> bool:
        self._billed_before = self.bytes_billed or 0
        return super()._begin_snapshot()

    def _bytes_left(self) -> int | None:
        """What the next query may read, if the run has a limit."""
        if self._options.max_bytes is None:
            return None
        left = self._options.max_bytes - ((self.bytes_billed or 0) - self._billed_before)
        if left <= 0:
            raise QueryFailed("byte_limit")
        return left

    def _bill(self, size: int | None) -> None:
        with self._counting:
            self.bytes_billed = (self.bytes_billed or 0) + (size or 0)

    def _reload(self) -> None:
        self._listed, self._described = None, {}

    def _fetch_catalog(self, link: Link) -> list[TableInfo]:
        """Each table costs a call or more, so only those that are looked for are described."""
        reflector = self.reflector(link.connection, self.dialect)
        if self._listed is None:
            self._listed = reflector.listing()
        while wanted := [t for t in self._listed if t not in self._described and self._wants(t)]:
            for listed in wanted:
                table = self._described[listed] = reflector.table(listed)
                if table and self._words is not None:
                    parents = " ".join(key.table for key in table.foreign_keys)
                    self._words |= _words(f"{table.definition or ''} {parents}")
        return [table for table in self._described.values() if table]

    def _wants(self, table: Listed) -> bool:
        return self._words is None or _words(table.name) <= self._words

    def _interrupt(self, link: Link) -> None:
        # DB-API has no cancel; drivers put theirs on the cursor or on the connection.
        if hasattr(link.running, "cancel"):
            link.running.cancel()
        else:
            # psycopg's plain cancel holds the interpreter lock while it waits.
            getattr(link.driver, "cancel_safe", link.driver.cancel)()

    def _disconnect(self, link: Link) -> None:
        link.connection.close()

    def _classify(self, error: Exception) -> Diagnosis:
        if isinstance(error, exc.DBAPIError) and error.connection_invalidated:
            return "network"
        return self._diagnose(error.orig if isinstance(error, exc.DBAPIError) else error)

    def _diagnose(self, error: Any) -> Diagnosis:
        """By the SQLSTATE of the driver's own error, which each driver keeps somewhere else."""
        first = error.args[0] if error.args else None
        state = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
        if isinstance(first, dict):  # Redshift
            state = first.get("C")
        elif not state and (written := re.search(r"(^|SQLSTATE: )([0-9A-Z]{5})\b", str(first))):
            state = written[2]  # ODBC and Databricks
        found = by_sqlstate(state)
        return "other" if found == "network" else found  # as for an unbound $1


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
