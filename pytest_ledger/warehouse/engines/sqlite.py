"""SQLite, opened read-only, with an authorizer that allows only reading."""

import math
import sqlite3
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse.base import Options, Result, Warehouse
from pytest_ledger.warehouse.catalog import TableInfo, with_constraints
from pytest_ledger.warehouse.failures import Cause, Diagnosis, by_message
from pytest_ledger.warehouse.quoting import quoted_name
from pytest_ledger.warehouse.versions import version_of

_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
# Virtual tables such as json_each ask for these as they start. The file is read-only regardless.
_VIRTUAL_TABLE_SET_UP = {
    (sqlite3.SQLITE_UPDATE, "sqlite_master"),
    (sqlite3.SQLITE_PRAGMA, "data_version"),
}
_STEPS_BETWEEN_CLOCK_CHECKS = 20_000

# Other builds of SQLite have these, so a statement that calls one is not at fault.
_OPTIONAL_FUNCTIONS = (
    r"regexp\w*|concat(_ws)?|string_agg|if|unhex|unistr\w*|octet_length|timediff|unixepoch|soundex"
    r"|json\w+|median|percentile\w*|a?(sin|cos|tan)[h2]?|ceil(ing)?|floor|trunc|exp|ln|log\d*|mod"
    r"|pow(er)?|sqrt|pi|degrees|radians|sha\d\w*|decimal\w*|uuid\w*|base(64|85)|format"
)
_MESSAGES: dict[str, Diagnosis] = {
    f"(?i)no such function: ({_OPTIONAL_FUNCTIONS})$|no such table: generate_series$": "other",
    "no such table": "table_not_found",
    "no such column|cannot join using column": "column_not_found",
    "near .*: syntax error|incomplete input|unrecognized token": "syntax",
    "interrupted|database is locked": "timeout",
    "not authorized|authorization denied|attempt to write a readonly": "permission",
    r"\w+( BY)? clause should come after|a JOIN clause is required|unknown join type": "syntax",
    "no such function": Cause.UNKNOWN_FUNCTION,
    "ambiguous (column name|reference)": Cause.AMBIGUOUS_NAME,
    "misuse of|aggregate functions are not allowed|HAVING clause on a non-aggregate"
    "|a GROUP BY clause is required|DISTINCT (aggregates must|is not supported for window)"
    r"|\w+\(\) may not be used as a window": Cause.MISUSED_AGGREGATE,
    "SELECTs to the left and right|sub-select returns|row value misused"
    r"|table \S+ has \d+ values for|all VALUES must have": Cause.COLUMN_COUNT,
    "wrong number of arguments|datatype mismatch": Cause.TYPE_MISMATCH,
    r"\w+ (ORDER|GROUP) BY term (out of range|does not match)": Cause.NOT_SELECTED,
    "integer overflow": Cause.OUT_OF_RANGE,
}
_FIRST_READ = "SELECT count(*) FROM sqlite_master"


class SQLite(Warehouse):
    dialect = "sqlite"

    def __init__(self, path: Path, options: Options, label: str | None = None) -> None:
        self._path = path.absolute()
        super().__init__(label or str(path), options)
        self._turn = threading.Lock()
        self._deadline = math.inf
        self._connection: sqlite3.Connection | None = None
        self._is_ours = False  # whether the statement being compiled is one that we wrote
        self._or_stop(self._opened, f"Cannot open {self.label}")

    def cancel(self) -> None:
        self._deadline = -math.inf

    def _version(self) -> Hashable:
        return version_of(self._path, f"{self._path}-wal")

    def _connect(self) -> sqlite3.Connection:
        connection = connect(f"{self._path.as_uri()}?mode=ro", self.time_limit)
        with suppress(sqlite3.Error):
            connection.execute(_FIRST_READ).fetchall()
            return connection
        connection.close()
        raise LedgerError(f"Cannot open {self.label}: it is damaged, or locked by a writer.")

    def _opened(self) -> sqlite3.Connection:
        if not self._connection:
            self._connection = self._connect()
            self._connection.set_authorizer(self._authorize)
            self._connection.set_progress_handler(self._is_overdue, _STEPS_BETWEEN_CLOCK_CHECKS)
        return self._connection

    def _release(self) -> None:
        with self._turn:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _authorize(self, action: int, subject: str | None, *_: str | None) -> int:
        allowed = self._is_ours or action in _READING or (action, subject) in _VIRTUAL_TABLE_SET_UP
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    @contextmanager
    def _unrestricted(self) -> Iterator[sqlite3.Connection]:
        with self._turn:
            self._is_ours, self._deadline = True, math.inf
            try:
                yield self._opened()
            finally:
                self._is_ours = False

    def _begin_snapshot(self) -> bool:
        with self._unrestricted() as connection:
            connection.execute("BEGIN")
            try:
                connection.execute(_FIRST_READ).fetchall()
            except BaseException:
                connection.rollback()
                raise
        return True

    def _end_snapshot(self) -> None:
        with self._unrestricted() as connection:
            connection.rollback()

    def _is_overdue(self) -> bool:
        return time.monotonic() > self._deadline

    def _query(self, sql: str, max_rows: int) -> Result:
        with self._turn, closing(self._opened().cursor()) as cursor:
            self._deadline = time.monotonic() + self.time_limit
            try:
                cursor.execute(sql)
                return Result.read((column[0] for column in cursor.description), cursor, max_rows)
            except sqlite3.OperationalError as error:
                # sqlite3 swallows a Ctrl-C that lands in the progress handler.
                if str(error) == "interrupted" and not self._is_overdue():
                    raise KeyboardInterrupt from None
                raise

    def _prepare(self, sql: str) -> None:
        with self._turn:
            self._deadline = time.monotonic() + self.time_limit
            self._opened().execute(f"EXPLAIN QUERY PLAN {sql}").close()

    def _catalog(self) -> list[TableInfo]:
        with self._unrestricted() as connection:
            names = [name for _, name, _ in connection.execute("PRAGMA database_list")]
            # A bare name is looked for among the temporary tables, then in each database in turn.
            names.sort(key=lambda name: name != "temp")
            tables = [table for name in names for table in _tables_of(connection, name)]
        homes = {table.name.lower(): table.schema for table in tables[::-1]}
        return [replace(t, on_search_path=homes[t.name.lower()] == t.schema) for t in tables]

    def _classify(self, error: Exception) -> Diagnosis:
        return by_message(str(error), _MESSAGES) or "other"


def connect(uri: str, time_limit: float) -> sqlite3.Connection:
    return sqlite3.connect(
        uri, timeout=time_limit, uri=True, isolation_level=None, check_same_thread=False
    )


def _tables_of(connection: sqlite3.Connection, schema: str) -> list[TableInfo]:
    tables = {}
    keys = {}
    estimates = _row_estimates(connection, schema)
    for name, definition in connection.execute(
        f"SELECT name, CASE type WHEN 'view' THEN sql END FROM {quoted_name(schema)}.sqlite_master"
        " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    ):
        with suppress(sqlite3.OperationalError):  # a view over a dropped table
            columns = connection.execute(
                "SELECT name, type, pk FROM pragma_table_xinfo(?, ?) WHERE hidden <> 1",
                [name, schema],
            ).fetchall()
            tables[name.lower()] = TableInfo(
                schema,
                name,
                {column[0]: column[1] for column in columns},
                is_view=bool(definition),
                definition=definition,
                rows=estimates.get(name),
            )
            keys[name] = [c[0] for c in sorted(columns, key=lambda c: c[2]) if c[2]]
    constraints = [
        *((schema, name, "p", key, None, None, None) for name, key in keys.items()),
        *_unique_indexes(connection, schema),
        *_foreign_keys(connection, schema, tables, keys),
    ]
    return with_constraints(tables.values(), constraints)


def _row_estimates(connection: sqlite3.Connection, schema: str) -> dict[str, int]:
    with suppress(sqlite3.OperationalError):  # only ANALYZE makes this table
        counts = f"SELECT tbl, max(CAST(stat AS INTEGER)) FROM {quoted_name(schema)}.sqlite_stat1"
        return dict(connection.execute(f"{counts} GROUP BY tbl"))
    return {}


def _unique_indexes(connection: sqlite3.Connection, schema: str) -> Iterator[tuple[Any, ...]]:
    sql = f"""
        SELECT t.name, i.name, c.name FROM {quoted_name(schema)}.sqlite_master t,
            pragma_index_list(t.name, :schema) i, pragma_index_info(i.name, :schema) c
        WHERE t.type = 'table' AND t.rootpage AND i."unique" AND NOT i.partial AND i.origin <> 'pk'
        ORDER BY t.name, i.name, c.seqno
    """
    rows = connection.execute(sql, {"schema": schema})
    for (table, _), parts in groupby(rows, lambda row: row[:2]):
        columns = [part[2] for part in parts]
        if None not in columns:  # an expression has no name
            yield schema, table, "u", columns, None, None, None


def _foreign_keys(
    connection: sqlite3.Connection,
    schema: str,
    tables: dict[str, TableInfo],
    keys: dict[str, list[str]],
) -> Iterator[tuple[Any, ...]]:
    sql = f"""
        SELECT t.name, f.id, f."table", f."from", f."to"
        FROM {quoted_name(schema)}.sqlite_master t, pragma_foreign_key_list(t.name, ?) f
        WHERE t.type = 'table' AND t.rootpage ORDER BY t.name, f.id, f.seq
    """
    rows = connection.execute(sql, [schema])
    for (table, _, parent_name), group in groupby(rows, lambda row: row[:3]):
        columns, written = zip(*(row[3:] for row in group), strict=True)
        # SQLite keeps a reference as it was typed: in any case, to anything, or with no columns.
        if parent := tables.get(parent_name.lower()):
            spelling = {column.lower(): column for column in parent.columns}
            named = [spelling.get(column.lower()) for column in written if column]
            references = named or keys[parent.name]
            if len(references) == len(columns) and all(references):
                yield schema, table, "f", columns, schema, parent.name, references
