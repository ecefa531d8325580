"""DuckDB, where possible in a private instance that can reach only the data it was given."""

import json
import math
import os
import tempfile
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue

import duckdb
from duckdb import DuckDBPyConnection, StatementType

from pytest_ledger.warehouse.base import Options, Result, Warehouse
from pytest_ledger.warehouse.catalog import TableInfo, with_constraints
from pytest_ledger.warehouse.engines.duckdb_large_cells import start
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

_OURS = "database_name IN (current_database(), 'temp') AND NOT internal"
_SCHEMA = "if(database_name = 'temp', NULL, schema_name)"
# A registered data frame is a view whose text means nothing.
VIEW_TEXT = "if(contains(sql, '__duckdb_source_'), NULL, nullif(sql, ''))"
_TABLES = f"""
    SELECT {_SCHEMA}, table_name, NULL, estimated_size FROM duckdb_tables() WHERE {_OURS}
    UNION ALL
    SELECT {_SCHEMA}, view_name, {VIEW_TEXT}, NULL FROM duckdb_views() WHERE {_OURS}
"""
_COLUMNS = f"""
    SELECT {_SCHEMA}, table_name, column_name, data_type FROM duckdb_columns() WHERE {_OURS}
"""
# A foreign key cannot cross schemas.
_CONSTRAINTS = f"""
    SELECT {_SCHEMA}, table_name, lower(constraint_type[1]), constraint_column_names,
           {_SCHEMA}, referenced_table, referenced_column_names
    FROM duckdb_constraints()
    WHERE database_name IN (current_database(), 'temp')
      AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')
"""
_SEARCH_PATH = "SELECT list_concat([NULL], current_schemas(false), [current_schema(), 'main'])"


@dataclass
class Instance:
    """An open database. A shared one is also its owner's, so it cannot be locked down."""

    cursors: list[DuckDBPyConnection]
    is_shared: bool = False
    time_limit: float | None = None  # for a timer to keep, where the engine cannot be told
    in_transaction: bool = False
    idle: SimpleQueue[DuckDBPyConnection] = field(default_factory=SimpleQueue)

    def __post_init__(self) -> None:
        for cursor in self.cursors:
            self.idle.put(cursor)


class DuckDB(Warehouse):
    dialect = "duckdb"
    cheap_scan = 50_000_000

    def __init__(self, label: str, options: Options) -> None:
        super().__init__(label, options)
        self.concurrency = options.jobs or min(os.cpu_count() or 1, 8)
        self._opening = threading.Lock()
        self._instance: Instance | None = None
        self._resources = ExitStack()
        self._check_opens()

    def cancel(self) -> None:
        instance = self._instance
        for cursor in instance.cursors if instance else ():
            with suppress(duckdb.ConnectionException):
                cursor.interrupt()

    @abstractmethod
    def _open(self, resources: ExitStack) -> Instance: ...

    def _check_opens(self) -> None:
        self._opened()

    def _opened(self) -> Instance:
        with self._opening:
            if not self._instance:
                with ExitStack() as resources:
                    self._instance = self._open(resources)
                    self._resources = resources.pop_all()
            return self._instance

    def _release(self) -> None:
        with self._opening:
            self._instance = None
            self._resources.close()

    def _private(
        self, resources: ExitStack, load: Callable[[DuckDBPyConnection, Path], str]
    ) -> Instance:
        """`load` gets a fresh instance and a scratch folder, and returns its database's name."""
        scratch = resources.enter_context(tempfile.TemporaryDirectory(prefix="ledger-"))
        root = duckdb.connect(
            config={
                "temp_directory": scratch,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
            }
        )
        database = load(resources.enter_context(root), Path(scratch))
        cursors = [resources.enter_context(root.cursor()) for _ in range(self.concurrency)]
        for cursor in cursors:
            self._configure(cursor, database)
        root.execute("SET enable_external_access = false; SET lock_configuration = true")
        return Instance(cursors)

    def _private_copy(
        self, resources: ExitStack, name: str, fill: Callable[[DuckDBPyConnection], None]
    ) -> Instance:
        """A database that `fill` writes, and that is read-only from then on."""

        def load(connection: DuckDBPyConnection, scratch: Path) -> str:
            database = quoted_name(name)
            attach = f"ATTACH {quoted_text(str(scratch / 'copy.duckdb'))} AS {database}"
            connection.execute("ATTACH ':memory:' AS ledger_home; USE ledger_home; DETACH memory")
            connection.execute(f"{attach} (RECOVERY_MODE no_wal_writes); USE {database}")
            fill(connection)
            connection.execute(
                f"CHECKPOINT; USE ledger_home; DETACH {database}; {attach} (READ_ONLY)"
            )
            return name

        return self._private(resources, load)

    def _configure(self, cursor: DuckDBPyConnection, database: str) -> None:
        cursor.execute(
            f"USE {quoted_name(database)}.main; SET SESSION TimeZone = 'UTC';"
            "SET SESSION Calendar = 'gregorian'; SET SESSION enable_progress_bar = false;"
            "SET SESSION python_enable_replacements = false;"
            f"SET SESSION max_execution_time = {math.ceil(self.time_limit * 1000)}"
        )

    def _begin_snapshot(self) -> bool:
        instance = self._opened()
        if instance.is_shared:  # nobody can write to the others
            with self._cursor() as cursor:
                cursor.execute(_BEGIN)
                instance.in_transaction = True
        return True

    def _end_snapshot(self) -> None:
        instance = self._instance
        if instance and instance.in_transaction:
            with self._cursor() as cursor:
                instance.in_transaction = False
                cursor.rollback()

    @contextmanager
    def _cursor(self) -> Iterator[DuckDBPyConnection]:
        instance = self._opened()
        cursor = instance.idle.get()
        try:
            yield cursor
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C
                raise KeyboardInterrupt from None
            raise
        finally:
            instance.idle.put(cursor)

    @contextmanager
    def _reading(self) -> Iterator[DuckDBPyConnection]:
        """A cursor that cannot write, and that keeps to the time limit."""
        with self._cursor() as cursor, ExitStack() as afterwards:
            instance = self._opened()
            if instance.is_shared and not instance.in_transaction:
                cursor.execute("BEGIN TRANSACTION READ ONLY")
                afterwards.callback(cursor.rollback)
            try:
                with _interrupted_after(instance.time_limit, cursor):
                    yield cursor
            except Exception:
                if instance.in_transaction:  # any error ends it, and there are no savepoints
                    self.consistent = False
                    cursor.execute(f"ROLLBACK; {_BEGIN}")
                raise

    def _query(self, sql: str, max_rows: int) -> Result:
        # Parsing ahead holds the interpreter's lock, and most queries can be nothing but a SELECT.
        plainly_one_query = sql[:7].upper() == "SELECT " and ";" not in sql
        with self._reading() as cursor:
            columns = start(cursor, sql if plainly_one_query else _one_query(cursor, sql))
            result = Result.read(columns, iter(cursor.fetchone, None), max_rows)
            if result.truncated:
                cursor.execute("SELECT 1").fetchall()  # ends the unfinished query
            return result

    def _prepare(self, sql: str) -> None:
        with self._reading() as cursor:
            [(text,)] = cursor.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
            parsed = json.loads(text)
            # Binding a name can open a file, which only a private instance forbids.
            if len(parsed.get("statements", ())) == 1 and not self._opened().is_shared:
                cursor.execute(f"DESCRIBE {sql}").fetchall()
        if parsed.get("error_type") == "parser":
            raise duckdb.ParserException(f"Parser Error: {parsed['error_message']}")

    def _catalog(self) -> list[TableInfo]:
        with self._cursor() as cursor:
            if self._opened().is_shared:
                return read_catalog(cursor)
            [(database,)] = cursor.execute("SELECT current_database()").fetchall()
            with cursor.cursor() as unlimited:  # the time limit is for queries
                return read_catalog(unlimited.execute(f"USE {quoted_name(database)}.main"))

    def _classify(self, error: Exception) -> Diagnosis:
        return by_message(str(error), _MESSAGES) or "other"


# A transaction takes its snapshot of a database when it first looks into it.
_BEGIN = "BEGIN TRANSACTION READ ONLY; SELECT count(*) FROM duckdb_schemas()"


@contextmanager
def _interrupted_after(seconds: float | None, cursor: DuckDBPyConnection) -> Iterator[None]:
    if seconds is None:
        yield
        return
    timer = threading.Timer(seconds, cursor.interrupt)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def read_catalog(connection: DuckDBPyConnection) -> list[TableInfo]:
    tables, columns, constraints, [(search_path,)] = (
        connection.execute(sql).fetchall()
        for sql in (_TABLES, _COLUMNS, _CONSTRAINTS, _SEARCH_PATH)
    )
    types: dict[tuple[str | None, str], dict[str, str]] = {}
    for schema, table, column, type_name in columns:
        types.setdefault((schema, table), {})[column] = type_name
    homes = {name.lower(): home for home in search_path[::-1] for its, name in types if its == home}
    listed = (
        TableInfo(
            schema,
            name,
            types[schema, name],
            homes.get(name.lower(), "") == schema,
            is_view=definition is not None,
            definition=definition,
            rows=rows,
            row_id=_row_id(types[schema, name]) if rows is not None else (),
            key_is_enforced=True,
        )
        for schema, name, definition, rows in tables
        if (schema, name) in types
    )
    return with_constraints(listed, constraints)


def _row_id(columns: Iterable[str]) -> tuple[str, ...]:
    return () if "rowid" in map(str.lower, columns) else ("rowid",)


def _one_query(cursor: DuckDBPyConnection, sql: str) -> duckdb.Statement:
    """The settings leave temporary views, and COPY onto a file that may be read."""
    statement, *others = cursor.extract_statements(sql)
    if others or statement.type not in (StatementType.SELECT, StatementType.MULTI):
        raise QueryFailed("permission")
    if statement.type == StatementType.MULTI:
        # A PIVOT that finds its own columns. In brackets, only a query would parse.
        cursor.extract_statements(f"FROM ({sql}\n)")
    return statement
