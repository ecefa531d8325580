"""DuckDB, in a private instance that can reach nothing but the data it was given."""

import math
import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue

import duckdb
from duckdb import DuckDBPyConnection, StatementType

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse.base import Rows, Warehouse
from pytest_ledger.warehouse.catalog import TableInfo, with_constraints
from pytest_ledger.warehouse.failures import Cause, Diagnosis, QueryFailed, by_message
from pytest_ledger.warehouse.quoting import quoted_name, quoted_text

# What an extension would supply "is not in the catalog". We block those, so it has no entry.
_MESSAGES: dict[str, Diagnosis] = {
    "INTERRUPT Error": "timeout",
    "Permission Error": "permission",
    "Parser Error: (syntax error|unterminated|Chained)": "syntax",
    "Catalog Error: (Table|Schema) with name": "table_not_found",
    'Binder Error: (Referenced table|Catalog) ".* not': "table_not_found",
    r"Binder Error: (Referenced column .* not found|.* does not have a column named"
    r"|Column .* (does not exist on \w+ side|list not found))": "column_not_found",
    r"Catalog Error: \w+ Function with name .* does not exist": Cause.UNKNOWN_FUNCTION,
    "Catalog Error: (Type|Collation) with name .* does not exist": Cause.UNKNOWN_TYPE,
    "Binder Error: (Ambiguous reference|Column name .* is ambiguous)": Cause.AMBIGUOUS_NAME,
    "Binder Error: column .* must appear in the GROUP BY": Cause.UNGROUPED_COLUMN,
    "(Binder|Parser) Error: (.* cannot contain (aggregate|window)|.* calls cannot be nested"
    "|(Aggregate|[Ww]indow) functions are not)|Catalog Error: .* is not an aggregate"
    "|Invalid Input Error: Function .* is a Scalar": Cause.MISUSED_AGGREGATE,
    "Conversion Error|Invalid Input Error: Could not parse string": Cause.FAILED_CAST,
    "Binder Error: (Set operations can only|Subquery returns|table .* columns available)": (
        Cause.COLUMN_COUNT
    ),
    "Binder Error: (No function matches|Could not choose a best|Macro .* does not support"
    "|Cannot (compare|mix|combine|extract field))": Cause.TYPE_MISMATCH,
    "Invalid Input Error: More than one row returned": Cause.SEVERAL_ROWS,
    "Binder Error: ((ORDER|GROUP BY) term out of range|Could not ORDER BY)": Cause.NOT_SELECTED,
    "Invalid Input Error: Division by zero": Cause.DIVISION_BY_ZERO,
    "Out of Range Error: Overflow": Cause.OUT_OF_RANGE,
}

_TABLES = """
    SELECT schema_name, table_name, NULL, estimated_size FROM duckdb_tables()
    WHERE database_name = current_database()
    UNION ALL
    SELECT schema_name, view_name, sql, NULL FROM duckdb_views()
    WHERE database_name = current_database() AND NOT internal
"""
_COLUMNS = """
    SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns()
    WHERE database_name = current_database() AND NOT internal
"""
# A foreign key cannot cross schemas.
_CONSTRAINTS = """
    SELECT schema_name, table_name, lower(constraint_type[1]), constraint_column_names,
           schema_name, referenced_table, referenced_column_names
    FROM duckdb_constraints()
    WHERE database_name = current_database()
      AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')
"""


class DuckDB(Warehouse):
    """`load` puts the data into a fresh instance and returns the name of its database."""

    dialect = "duckdb"

    def __init__(
        self, label: str, time_limit: float, load: Callable[[DuckDBPyConnection], str]
    ) -> None:
        super().__init__(label, time_limit)
        self.concurrency = min(os.cpu_count() or 1, 8)
        self._root_turn = threading.Lock()
        self._idle: SimpleQueue[DuckDBPyConnection] = SimpleQueue()
        with ExitStack() as resources:
            self._root = self._connect(resources)
            database = load(self._root)
            self._cursors = [self._root.cursor() for _ in range(self.concurrency)]
            for cursor in (self._root, *self._cursors):
                cursor.execute(
                    f"USE {quoted_name(database)}.main; SET SESSION TimeZone = 'UTC';"
                    "SET SESSION Calendar = 'gregorian'; SET SESSION enable_progress_bar = false;"
                    "SET SESSION python_enable_replacements = false"
                )
            for cursor in self._cursors:
                resources.callback(cursor.close)
                cursor.execute(f"SET SESSION max_execution_time = {math.ceil(time_limit * 1000)}")
                self._idle.put(cursor)
            self._lock_down()
            self._resources = resources.pop_all()

    def cancel(self) -> None:
        for cursor in self._cursors:
            with suppress(duckdb.ConnectionException):
                cursor.interrupt()

    def close(self) -> None:
        self.cancel()
        self._resources.close()

    def _connect(self, resources: ExitStack) -> DuckDBPyConnection:
        spill = resources.enter_context(tempfile.TemporaryDirectory(prefix="ledger-"))
        connection = duckdb.connect(
            config={
                "temp_directory": spill,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
            }
        )
        return resources.enter_context(connection)

    def _lock_down(self) -> None:
        self._root.execute("SET enable_external_access = false; SET lock_configuration = true")

    def _query(self, sql: str, limit: int) -> tuple[list[str], Rows]:
        cursor = self._idle.get()
        try:
            return self._query_on(cursor, sql, limit)
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C
                raise KeyboardInterrupt from None
            raise
        finally:
            self._idle.put(cursor)

    def _query_on(self, cursor: DuckDBPyConnection, sql: str, limit: int) -> tuple[list[str], Rows]:
        # Parsing ahead holds the interpreter's lock, and most queries can be nothing but a SELECT.
        plainly_one_query = sql[:7].upper() == "SELECT " and ";" not in sql
        cursor.execute(sql if plainly_one_query else _one_query(cursor, sql))
        columns = [column[0] for column in cursor.description]
        rows = cursor.fetchmany(limit)
        if len(rows) == limit:
            cursor.execute("SELECT 1").fetchall()  # ends the unfinished query
        return columns, rows

    def _catalog(self) -> list[TableInfo]:
        with self._root_turn:
            tables, columns, constraints = (
                self._root.execute(sql).fetchall() for sql in (_TABLES, _COLUMNS, _CONSTRAINTS)
            )
        types: dict[tuple[str, str], dict[str, str]] = {}
        for schema, table, column, type_name in columns:
            types.setdefault((schema, table), {})[column] = type_name
        listed = (
            TableInfo(
                schema,
                name,
                types[schema, name],
                schema == "main",
                is_view=definition is not None,
                definition=definition,
                rows=rows,
            )
            for schema, name, definition, rows in tables
            if (schema, name) in types
        )
        return with_constraints(listed, constraints)

    def _classify(self, error: Exception) -> Diagnosis:
        return by_message(str(error), _MESSAGES) or "other"


class SharedDuckDB(DuckDB):
    """A file that this process has open for writing, which DuckDB will not open a second time.

    The instance is its owner's and cannot be locked, so each query gets a read-only transaction.
    """

    def __init__(self, path: Path, time_limit: float) -> None:
        self._path = path
        super().__init__(str(path), time_limit, _current_database)

    def _connect(self, resources: ExitStack) -> DuckDBPyConnection:
        return resources.enter_context(duckdb.connect(self._path))

    def _lock_down(self) -> None:
        pass

    def _query_on(self, cursor: DuckDBPyConnection, sql: str, limit: int) -> tuple[list[str], Rows]:
        cursor.execute("BEGIN TRANSACTION READ ONLY")
        try:
            return super()._query_on(cursor, sql, limit)
        finally:
            cursor.rollback()


def open_file(path: Path, time_limit: float) -> DuckDB:
    def attach(connection: DuckDBPyConnection) -> str:
        # DuckDB's own name for the database, which dbt writes into every table's name.
        name = path.name.lstrip(".").partition(".")[0]
        if name.lower() in ("memory", "main", "temp", "system"):
            name += "_db"
        file = quoted_text(str(path.absolute()))
        connection.execute(f"ATTACH {file} AS {quoted_name(name)} (TYPE duckdb, READ_ONLY)")
        return name

    try:
        try:
            return DuckDB(str(path), time_limit, attach)
        except duckdb.ResourceInUseException:
            return SharedDuckDB(path, time_limit)
    except (duckdb.ConnectionException, duckdb.ResourceInUseException):
        reason = "this process has it open with other settings; close that connection first"
    except duckdb.Error as error:
        if "lock on file" in str(error) or "used by another process" in str(error):
            reason = "another program has it open for writing; close it there first"
        else:
            reason = f"it is damaged, encrypted or too new for DuckDB {duckdb.__version__}"
    raise LedgerError(f"Cannot open {path}: {reason}.")


def _one_query(cursor: DuckDBPyConnection, sql: str) -> duckdb.Statement:
    """The settings leave temporary views, and COPY onto a file that may be read."""
    statement, *others = cursor.extract_statements(sql)
    if others or statement.type not in (StatementType.SELECT, StatementType.MULTI):
        raise QueryFailed("permission")
    if statement.type == StatementType.MULTI:
        # A PIVOT that finds its own columns. In brackets, only a query would parse.
        cursor.extract_statements(f"FROM ({sql}\n)")
    return statement


def _current_database(connection: DuckDBPyConnection) -> str:
    [(name,)] = connection.execute("SELECT current_database()").fetchall()
    return str(name)
