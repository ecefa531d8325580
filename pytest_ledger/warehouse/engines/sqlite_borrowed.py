"""Someone's own sqlite3 connection.

It works only on its owner's thread, and an authorizer set on it could not be put back. So queries
run on a connection of ours: to the same file if that holds all there is, and otherwise to a copy.
"""

import re
import sqlite3
from collections.abc import Hashable
from contextlib import closing
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse.base import Options, Result
from pytest_ledger.warehouse.catalog import TableInfo
from pytest_ledger.warehouse.engines.sqlite import SQLite, connect
from pytest_ledger.warehouse.failures import Diagnosis
from pytest_ledger.warehouse.quoting import quoted_name

_JOURNAL_BYTES = slice(18, 20)  # in the file's header; a database in memory cannot say WAL


class BorrowedSQLite(SQLite):
    def __init__(self, connection: sqlite3.Connection, options: Options) -> None:
        self._owned = connection
        self._added_functions: set[str] = set()
        super().__init__(Path(), options, "the SQLite connection")
        self._release()

    def _version(self) -> Hashable:
        return None

    def _query(self, sql: str, max_rows: int) -> Result:
        with self.snapshot():
            return super()._query(sql, max_rows)

    def _prepare(self, sql: str) -> None:
        with self.snapshot():
            super()._prepare(sql)

    def _catalog(self) -> list[TableInfo]:
        with self.snapshot():
            return super()._catalog()

    def _end_snapshot(self) -> None:
        self._release()

    def _classify(self, error: Exception) -> Diagnosis:
        is_added = str(error).removeprefix("no such function: ").lower() in self._added_functions
        return "other" if is_added else super()._classify(error)

    def _connect(self) -> sqlite3.Connection:
        try:
            files = dict(self._ask("SELECT name, file FROM pragma_database_list"))
        except sqlite3.ProgrammingError:
            raise LedgerError(
                f"Cannot read {self.label}: it is closed, or belongs to another thread."
            ) from None
        functions = self._ask("SELECT lower(name) FROM pragma_function_list WHERE NOT builtin")
        self._added_functions = {name for (name,) in functions}
        temporary = self._ask("SELECT type, name, sql FROM sqlite_temp_master ORDER BY rowid")
        files.pop("temp", None)
        if files["main"] and len(files) == 1 and not (temporary or self._owned.in_transaction):
            self._path = Path(files["main"])
            return super()._connect()
        copy = connect(":memory:", self.time_limit)
        for name in files:
            self._copy_database(copy, name, name)
        if temporary:
            self._copy_database(copy, "temp", "ledger_temp")
            for kind, name, sql in temporary:
                if kind in ("table", "view") and not name.startswith("sqlite_"):
                    copy.execute(re.sub("^CREATE ", "CREATE TEMP ", sql))
                    if kind == "table":
                        table = quoted_name(name)
                        copy.execute(f"INSERT INTO temp.{table} SELECT * FROM ledger_temp.{table}")
            copy.execute("DETACH ledger_temp")
        copy.execute("PRAGMA query_only = on")
        return copy

    def _copy_database(self, copy: sqlite3.Connection, name: str, new_name: str) -> None:
        if new_name != "main":
            copy.execute(f"ATTACH ':memory:' AS {quoted_name(new_name)}")
        if self._ask(f"PRAGMA {quoted_name(name)}.page_count") != [(0,)]:
            pages = bytearray(self._owned.serialize(name=name))
            pages[_JOURNAL_BYTES] = b"\1\1"
            copy.deserialize(pages, name=new_name)

    def _ask(self, sql: str) -> list[Any]:
        with closing(self._owned.cursor()) as cursor:
            cursor.row_factory = None
            return [
                tuple(cell.decode() if isinstance(cell, bytes) else cell for cell in row)
                for row in cursor.execute(sql)
            ]
