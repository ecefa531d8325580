"""SQLite, opened read-only, with an authorizer that allows only reading."""

import math
import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse.base import Rows, Warehouse
from pytest_ledger.warehouse.catalog import TableInfo, with_constraints
from pytest_ledger.warehouse.failures import Cause, Diagnosis, by_message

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
_QUOTED = re.compile(
    r"""'[^']*'|`[^`]*`|\[[^]]*]|--[^\n]*|/\*.*?\*/|"((?:[^"]|"")*)\"""", re.DOTALL
)


class SQLite(Warehouse):
    dialect = "sqlite"

    def __init__(self, path: Path, time_limit: float) -> None:
        super().__init__(str(path), time_limit)
        self._uri = f"{path.absolute().as_uri()}?mode=ro"
        self._turn = threading.Lock()
        self._deadline = math.inf
        self._connection = self._or_stop(self._connect, f"Cannot open {path}")
        if not self._is_readable():
            self._connection.close()
            raise LedgerError(f"Cannot open {path}: it is damaged, or locked by a writer.")
        self._connection.set_authorizer(_authorize)
        self._connection.set_progress_handler(self._is_overdue, _STEPS_BETWEEN_CLOCK_CHECKS)

    def cancel(self) -> None:
        self._deadline = -math.inf

    def close(self) -> None:
        self.cancel()
        with self._turn:
            self._connection.close()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(
            self._uri,
            timeout=self.time_limit,
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )

    def _is_readable(self) -> bool:
        with suppress(sqlite3.Error):
            self._connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
            return True
        return False

    def _is_overdue(self) -> bool:
        return time.monotonic() > self._deadline

    def _query(self, sql: str, limit: int) -> tuple[list[str], Rows]:
        with self._turn, closing(self._connection.cursor()) as cursor:
            self._deadline = time.monotonic() + self.time_limit
            try:
                if '"' in sql:
                    # An unknown name is a string in double quotes, but an error in backticks.
                    cursor.execute(f"EXPLAIN QUERY PLAN {_QUOTED.sub(_in_backticks, sql)}")
                cursor.execute(sql)
                return [column[0] for column in cursor.description], cursor.fetchmany(limit)
            except sqlite3.OperationalError as error:
                # sqlite3 swallows a Ctrl-C that lands in the progress handler.
                if str(error) == "interrupted" and not self._is_overdue():
                    raise KeyboardInterrupt from None
                raise

    def _catalog(self) -> list[TableInfo]:
        tables = {}
        keys = {}
        with closing(self._connect()) as connection:  # the authorizer forbids pragmas
            estimates = _row_estimates(connection)
            for name, definition in connection.execute(
                "SELECT name, CASE type WHEN 'view' THEN sql END FROM sqlite_master"
                " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
            ):
                with suppress(sqlite3.OperationalError):  # a view over a dropped table
                    columns = connection.execute(
                        "SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden <> 1", [name]
                    ).fetchall()
                    tables[name.lower()] = TableInfo(
                        "main",
                        name,
                        {c[0]: c[1] for c in columns},
                        is_view=bool(definition),
                        definition=definition,
                        rows=estimates.get(name),
                    )
                    keys[name] = [c[0] for c in sorted(columns, key=lambda c: c[2]) if c[2]]
            constraints = [
                *(("main", name, "p", key, None, None, None) for name, key in keys.items()),
                *_unique_indexes(connection),
                *_foreign_keys(connection, tables, keys),
            ]
        return with_constraints(tables.values(), constraints)

    def _classify(self, error: Exception) -> Diagnosis:
        return by_message(str(error), _MESSAGES) or "other"


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    allowed = action in _READING or (action, subject) in _VIRTUAL_TABLE_SET_UP
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _in_backticks(match: re.Match[str]) -> str:
    if match[1] is None:
        return match[0]
    return "`" + match[1].replace('""', '"').replace("`", "``") + "`"


def _row_estimates(connection: sqlite3.Connection) -> dict[str, int]:
    with suppress(sqlite3.OperationalError):  # only ANALYZE makes this table
        sql = "SELECT tbl, max(CAST(stat AS INTEGER)) FROM sqlite_stat1 GROUP BY tbl"
        return dict(connection.execute(sql))
    return {}


def _unique_indexes(connection: sqlite3.Connection) -> Iterator[tuple[Any, ...]]:
    rows = connection.execute("""
        SELECT t.name, i.name, c.name
        FROM sqlite_master t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
        WHERE t.type = 'table' AND t.rootpage AND i."unique" AND NOT i.partial AND i.origin <> 'pk'
        ORDER BY t.name, i.name, c.seqno
    """)
    for (table, _), parts in groupby(rows, lambda row: row[:2]):
        columns = [part[2] for part in parts]
        if None not in columns:  # an expression has no name
            yield "main", table, "u", columns, None, None, None


def _foreign_keys(
    connection: sqlite3.Connection, tables: dict[str, TableInfo], keys: dict[str, list[str]]
) -> Iterator[tuple[Any, ...]]:
    rows = connection.execute("""
        SELECT t.name, f.id, f."table", f."from", f."to"
        FROM sqlite_master t, pragma_foreign_key_list(t.name) f
        WHERE t.type = 'table' AND t.rootpage ORDER BY t.name, f.id, f.seq
    """)
    for (table, _, parent_name), group in groupby(rows, lambda row: row[:3]):
        columns, written = zip(*(row[3:] for row in group), strict=True)
        # SQLite keeps a reference as it was typed: in any case, to anything, or with no columns.
        if parent := tables.get(parent_name.lower()):
            spelling = {column.lower(): column for column in parent.columns}
            named = [spelling.get(column.lower()) for column in written if column]
            references = named or keys[parent.name]
            if len(references) == len(columns) and all(references):
                yield "main", table, "f", columns, "main", parent.name, references
