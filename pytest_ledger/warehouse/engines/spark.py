"""Spark, through Spark Connect or in local mode. It has no read-only mode: only the guard."""

import logging
import re
import tempfile
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from pyspark.errors import PySparkException
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession
from pyspark.sql.types import TimestampType

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse.base import Result
from pytest_ledger.warehouse.catalog import TableInfo
from pytest_ledger.warehouse.engines.pool import THREAD_NAME
from pytest_ledger.warehouse.engines.remote import Remote
from pytest_ledger.warehouse.failures import Cause, Diagnosis, FailureKind, QueryFailed, by_sqlstate
from pytest_ledger.warehouse.folder.listing import is_parquet, table_files

# The last three keep Spark's reading of a statement the same as the guard's.
_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
}
_GRPC_KINDS: dict[str, FailureKind] = {
    "UNAVAILABLE": "network",
    "UNAUTHENTICATED": "auth",
    "PERMISSION_DENIED": "permission",
}
_COLUMN = re.compile(r"^ \|-- (.+): (\S+) \(nullable = \w+\)$", re.MULTILINE)
_VIEW = re.compile(r"^View Text: (.*?)\nView [\w ]+: ", re.MULTILINE | re.DOTALL)
_ROWS = re.compile(r"^Statistics: .*?(\d+) rows", re.MULTILINE)


def _is_not_ours(record: logging.LogRecord) -> bool:
    return record.threadName != THREAD_NAME


# PySpark logs each failure, with the engine's text.
PySparkLogger.getLogger("SQLQueryContextLogger").addFilter(_is_not_ours)


class _Spark(Remote[Any]):
    dialect = "spark"
    takes_connect_args = False
    concurrency = 1  # a session is dear, and one query keeps a cluster busy

    def _configure(self, session: Any) -> Any:
        for name, value in _SETTINGS.items():
            if session.conf.get(name) != value:  # setting a deprecated one warns
                session.conf.set(name, value)
        return session

    def _fetch(self, session: Any, sql: str, max_rows: int) -> Result:
        frame = session.sql(sql)
        fields = frame.schema.fields
        # Connect cannot collect two columns of one name.
        frame = frame.toDF(*(f"c{place}" for place in range(len(fields))))
        instants = [isinstance(field.dataType, TimestampType) for field in fields]
        rows = (tuple(map(_in_utc, row, instants)) for row in frame.limit(max_rows + 1).collect())
        return Result.read((field.name for field in fields), rows, max_rows)

    def _fetch_catalog(self, session: Any) -> list[TableInfo]:
        current = session.catalog.currentDatabase()
        tables = {}
        for (schema,) in session.sql("SHOW NAMESPACES").collect():
            if schema != "information_schema":
                listing = session.sql(f"SHOW TABLE EXTENDED IN {schema} LIKE '*'")
                for _, name, is_temporary, information in listing.collect():
                    home = None if is_temporary else schema.strip("`")
                    columns = dict(_COLUMN.findall(information))
                    view, rows = _VIEW.search(information), _ROWS.search(information)
                    tables[home, name] = TableInfo(
                        home,
                        name,
                        columns,
                        home in (None, current),
                        is_view=bool(view),
                        definition=view[1] if view else None,
                        rows=int(rows[1]) if rows else None,
                    )
        return list(tables.values())

    def _classify(self, error: Exception) -> Diagnosis:
        if isinstance(error, PySparkException) and (state := error.getSqlState()):
            # Spark's own meaning for a state that elsewhere is any undefined object.
            is_ambiguous = (error.getCondition() or "").startswith("AMBIGUOUS")
            return Cause.AMBIGUOUS_NAME if is_ambiguous else by_sqlstate(state)
        # In local mode, some of a running task's errors arrive as Java's text.
        written = re.search(r"SQLSTATE: (2[12]\w{3})\b", str(error))
        return by_sqlstate(written[1]) if written else "other"


class SparkConnect(_Spark):
    def _connect(self) -> Any:
        try:
            from pyspark.sql.connect.client.retries import DefaultPolicy
            from pyspark.sql.connect.session import SparkSession as ConnectSession
        except ImportError:
            raise LedgerError(
                f"Cannot open {self.label}: run pip install 'pytest-ledger[spark]' first."
            ) from None
        try:
            # The builder would make this the whole process's session.
            session = ConnectSession(self._url)
        except ValueError:
            raise QueryFailed("dsn") from None
        # By default it retries a dead server for ten minutes.
        session.client.set_retry_policies([DefaultPolicy(max_retries=2)])
        return self._configure(session)

    def _interrupt(self, session: Any) -> None:
        session.interruptAll()

    def _disconnect(self, session: Any) -> None:
        session.client.release_session()
        session.client.close()

    def _classify(self, error: Exception) -> Diagnosis:
        status = getattr(error, "getGrpcStatusCode", lambda: None)()
        return _GRPC_KINDS.get(getattr(status, "name", "")) or super()._classify(error)


class LocalSpark(_Spark):
    """A folder of Parquet files as temporary views, in a session of their own."""

    connect_seconds = 300

    def _connect(self) -> Any:
        folder = Path(self._url.partition("://")[2]).expanduser()
        if not folder.is_dir():
            raise LedgerError(f"Cannot open {self.label}: there is no such folder.")
        tables = table_files(folder)
        if not all(is_parquet(files[0]) for files in tables.values()):
            raise LedgerError(f"Cannot open {self.label}: local Spark reads only Parquet files.")
        session = self._configure(self._running_spark().newSession())
        for name, files in tables.items():
            reader = session.read.option("mergeSchema", True)
            if (folder / name).is_dir():
                reader = reader.option("basePath", str((folder / name).absolute()))
            frame = reader.parquet(*(str(file.absolute()) for file in files))
            frame.createTempView("`" + name.replace("`", "``") + "`")
        return session

    def _reload(self) -> None:
        self._release()

    def _running_spark(self) -> Any:
        if running := SparkSession._instantiatedSession:
            return running
        builder = SparkSession.builder.master("local[*]").appName("pytest-ledger")
        options = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "OFF",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.sql.shuffle.partitions": "8",
            "spark.sql.warehouse.dir": _scratch().name,
        }
        try:
            return builder.config(map=options).getOrCreate()
        except PySparkException:
            raise LedgerError(f"Cannot open {self.label}: Spark needs Java 17 or later.") from None

    def _fetch(self, session: Any, sql: str, max_rows: int) -> Result:
        session.sparkContext.addJobTag(f"ledger-{id(session)}")  # for this thread's jobs
        return super()._fetch(session, sql, max_rows)

    def _interrupt(self, session: Any) -> None:
        session.sparkContext.cancelJobsWithTag(f"ledger-{id(session)}")

    def _disconnect(self, session: Any) -> None:
        pass  # the JVM stays: a process has only one, and it ends with us

    def _classify(self, error: Exception) -> Diagnosis:
        lost = isinstance(error, ConnectionError) or type(error).__name__ == "Py4JNetworkError"
        return "network" if lost else super()._classify(error)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="ledger-")


def _in_utc(value: Any, is_instant: bool) -> Any:
    """PySpark gives an instant as the machine's local time."""
    return value.astimezone(UTC) if is_instant and isinstance(value, datetime) else value
