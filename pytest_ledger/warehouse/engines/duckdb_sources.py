"""The places DuckDB reads from: a file, someone's own connection, or their data frames."""

import tempfile
from collections.abc import Hashable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse.base import Options, Result
from pytest_ledger.warehouse.catalog import TableInfo
from pytest_ledger.warehouse.engines.duckdb import VIEW_TEXT, DuckDB, Instance, read_catalog
from pytest_ledger.warehouse.failures import Cause, Diagnosis
from pytest_ledger.warehouse.quoting import quoted_name, quoted_text
from pytest_ledger.warehouse.versions import version_of

USES_OF_AN_INSTANCE = 32  # until it closes, it keeps some 40 KB from each time that a file was read


class DuckDBFile(DuckDB):
    def __init__(self, path: Path, options: Options) -> None:
        self._path = path.absolute()
        self._kept: Instance | None = None  # starting one costs ten times as much as attaching
        self._kept_resources = ExitStack()
        self._uses = 0
        super().__init__(str(path), options)

    def close(self) -> None:
        super().close()
        self._discard()

    def _version(self) -> Hashable:
        return version_of(self._path, f"{self._path}.wal")

    def _open(self, resources: ExitStack) -> Instance:
        try:
            try:
                return self._attached(resources)
            except duckdb.ResourceInUseException:
                # This process has it open for writing, and DuckDB will not open it a second time.
                own = resources.enter_context(duckdb.connect(self._path))
                self._configure(own, _value(own, "current_database()"))
                return Instance([own], is_shared=True)
        except (duckdb.ConnectionException, duckdb.ResourceInUseException):
            reason = "this process has it open with other settings; close that connection first"
        except duckdb.Error as error:
            if not self._path.exists():
                reason = "there is no such file"
            elif "lock on file" in str(error) or "used by another process" in str(error):
                reason = "another program has it open for writing; close it there first"
            else:
                reason = f"it is damaged, encrypted or too new for DuckDB {duckdb.__version__}"
        raise LedgerError(f"Cannot open {self.label}: {reason}.")

    def _attached(self, resources: ExitStack) -> Instance:
        """The locked-down instance outlives `resources`, which only hold the file's lock."""
        if self._kept:
            try:
                self._attach(self._kept.cursors[0])
                for cursor in self._kept.cursors:
                    cursor.execute(f"USE {quoted_name(self._name)}.main")
            except duckdb.Error:  # a fresh one says why, or may read where a link now points
                self._discard()
        if not self._kept:
            with ExitStack() as fresh:
                self._kept = self._private(fresh, lambda connection, _: self._attach(connection))
                self._kept_resources = fresh.pop_all()
        resources.callback(self._detach, self._kept)
        return self._kept

    def _attach(self, connection: DuckDBPyConnection) -> str:
        file = quoted_text(str(self._path))
        connection.execute(f"ATTACH {file} AS {quoted_name(self._name)} (TYPE duckdb, READ_ONLY)")
        return self._name

    def _detach(self, instance: Instance) -> None:
        self._uses += 1
        was_cut_off = instance.idle.qsize() < len(instance.cursors)  # so a query may hold the file
        if was_cut_off or self._uses % USES_OF_AN_INSTANCE == 0:
            return self._discard()
        try:
            for cursor in instance.cursors:
                cursor.execute("USE memory.main")
            instance.cursors[0].execute(f"DETACH {quoted_name(self._name)}")
        except duckdb.Error:
            self._discard()

    def _discard(self) -> None:
        self._kept = None
        self._kept_resources.close()

    @property
    def _name(self) -> str:
        """DuckDB's own name for the database, which dbt writes into every table's name."""
        name = self._path.name.lstrip(".").partition(".")[0]
        return f"{name}_db" if name.lower() in ("memory", "main", "temp", "system") else name


class Frames(DuckDB):
    """pandas, Polars or Arrow tables by name, copied when opened and at each refresh."""

    def __init__(self, frames: Mapping[str, Any], options: Options) -> None:
        self._frames = frames
        super().__init__("the data frames", options)

    def release(self) -> None:
        pass  # the copy locks nothing

    def _open(self, resources: ExitStack) -> Instance:
        return self._private_copy(resources, "frames", self._fill)

    def _fill(self, connection: DuckDBPyConnection) -> None:
        if len({str(name).lower() for name in self._frames}) < len(self._frames):
            raise LedgerError("Two of the data frames have names that differ only in case.")
        for name, frame in self._frames.items():
            try:
                connection.register("ledger_frame", frame)
                connection.execute(f"CREATE TABLE {quoted_name(str(name))} AS FROM ledger_frame")
                connection.unregister("ledger_frame")
                continue
            except ImportError as error:
                reason = f"run pip install {error.name or 'pyarrow'} first"
            except duckdb.Error:
                reason = "it is not a pandas, Polars or Arrow table that DuckDB can read"
            raise LedgerError(f"Cannot read the data frame {name!r}: {reason}.")


class BorrowedDuckDB(DuckDB):
    """Its owner's connection, whose settings and temporary tables apply as they are.

    A query that fails would abort a transaction that the owner has open, and lose its rows. So
    while one is open, queries run on a copy.
    """

    def __init__(self, connection: DuckDBPyConnection, options: Options) -> None:
        self._owned = connection
        super().__init__("the DuckDB connection", replace(options, jobs=1))

    def _check_opens(self) -> None:
        self._is_in_transaction()

    def _query(self, sql: str, max_rows: int) -> Result:
        with self.snapshot():
            return super()._query(sql, max_rows)

    def _prepare(self, sql: str) -> None:
        with self.snapshot():
            super()._prepare(sql)

    def _catalog(self) -> list[TableInfo]:
        with self._snapshot_turn:
            return super()._catalog() if self._snapshots else read_catalog(self._owned)

    def _end_snapshot(self) -> None:
        super()._end_snapshot()
        self._release()

    def _classify(self, error: Exception) -> Diagnosis:
        found = super()._classify(error)
        is_copy = self._instance and not self._instance.is_shared  # which has no Python functions
        return "other" if is_copy and found is Cause.UNKNOWN_FUNCTION else found

    def _is_in_transaction(self) -> bool:
        try:
            return len({_value(self._owned, "txid_current()") for _ in range(2)}) == 1
        except duckdb.Error:
            raise LedgerError(
                f"Cannot read {self.label}: it is closed, or its transaction has failed."
            ) from None

    def _open(self, resources: ExitStack) -> Instance:
        if not self._is_in_transaction():
            return Instance([self._owned], is_shared=True, time_limit=self.time_limit)
        can_copy = _value(
            self._owned,
            "current_setting('enable_external_access') AND count(*) = 1"
            " FROM duckdb_databases() WHERE NOT internal",
        )
        try:
            if can_copy:
                name = _value(self._owned, "current_database()")
                return self._private_copy(resources, name, self._fill)
        except duckdb.Error:
            pass
        raise LedgerError(f"Cannot read {self.label} inside its open transaction: commit it first.")

    def _configure(self, cursor: DuckDBPyConnection, database: str) -> None:
        super()._configure(cursor, database)
        for setting in ("TimeZone", "search_path"):
            if value := _value(self._owned, f"current_setting('{setting}')"):
                cursor.execute(f"SET SESSION {setting} = {quoted_text(value)}")

    def _fill(self, copy: DuckDBPyConnection) -> None:
        with tempfile.TemporaryDirectory(prefix="ledger-") as folder:
            self._owned.execute(f"EXPORT DATABASE {quoted_text(folder)} (FORMAT parquet)")
            copy.execute(f"IMPORT DATABASE {quoted_text(folder)}")
            part = quoted_text(str(Path(folder, "temporary.parquet")))
            for name, view in self._owned.execute(_TEMPORARY).fetchall():
                if view:
                    copy.execute("CREATE OR REPLACE VIEW" + view.partition(" VIEW")[2])
                else:
                    self._owned.execute(f"COPY temp.main.{quoted_name(name)} TO {part}")
                    copy.execute(f"CREATE OR REPLACE TABLE {quoted_name(name)} AS FROM {part}")


_TEMPORARY = f"""
    SELECT name, sql FROM (
        SELECT table_oid AS oid, table_name AS name, NULL AS sql
        FROM duckdb_tables() WHERE temporary
        UNION ALL
        SELECT view_oid, view_name, {VIEW_TEXT}
        FROM duckdb_views() WHERE temporary AND NOT internal
    ) ORDER BY oid
"""


def _value(connection: DuckDBPyConnection, expression: str) -> Any:
    return connection.execute(f"SELECT {expression}").fetchall()[0][0]
