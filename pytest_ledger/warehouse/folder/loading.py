"""Puts a folder's files into DuckDB: Parquet as views, CSV as tables that are read once."""

import re
import tempfile
from collections.abc import Hashable
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse.base import Options
from pytest_ledger.warehouse.catalog import TableInfo
from pytest_ledger.warehouse.engines.duckdb import DuckDB, Instance
from pytest_ledger.warehouse.folder.csv_layout import Layout, copy_rows, read_layout
from pytest_ledger.warehouse.folder.csv_types import typed_columns
from pytest_ledger.warehouse.folder.listing import is_parquet, table_files
from pytest_ledger.warehouse.quoting import quoted_name, quoted_text
from pytest_ledger.warehouse.versions import version_of

_TEXT = "temp.main.csv_text"
_TOTAL = re.compile("(grand )?totals?:?", re.IGNORECASE)


class Folder(DuckDB):
    def __init__(self, folder: Path, options: Options) -> None:
        self._folder = folder
        self._home = folder.absolute()
        super().__init__(str(folder), options)

    def release(self) -> None:
        pass  # no file is locked, and loading them again would be slow

    def _version(self) -> Hashable:
        return version_of(*chain(*self._files().values()))

    def _files(self) -> dict[str, list[Path]]:
        return table_files(self._place())

    def _place(self) -> Path:
        """As the user wrote it, for messages, unless the working directory has since changed."""
        return self._folder if self._folder.absolute() == self._home else self._home

    def _open(self, resources: ExitStack) -> Instance:
        return self._private_copy(resources, "folder", self._fill)

    def _fill(self, connection: DuckDBPyConnection) -> None:
        tables = self._files()
        for name, files in tables.items():
            if is_parquet(files[0]):
                _view_parquet(connection, name, files, self._place() / name)
            else:
                _load_csv(connection, name, files[0])
        parquet = [file for files in tables.values() for file in files if is_parquet(file)]
        allowed = {str(file.absolute()) for file in parquet} | set(map(_pattern, parquet))
        connection.execute("SET allowed_paths = ?", [sorted(allowed)])

    def _catalog(self) -> list[TableInfo]:
        """To its user a Parquet file is a table, though it is read through a view."""
        return [replace(table, is_view=False, definition=None) for table in super()._catalog()]


def _pattern(file: Path) -> str:
    """DuckDB takes every path as a glob."""
    return re.sub(r"[*?\[]", r"[\g<0>]", str(file.absolute()))


def _view_parquet(connection: DuckDBPyConnection, name: str, files: list[Path], home: Path) -> None:
    paths = ", ".join(quoted_text(_pattern(file)) for file in files)
    is_partitioned = home.is_dir() and "=" in str(files[0].parent.relative_to(home))
    try:
        connection.execute(
            f"CREATE VIEW {quoted_name(name)} AS FROM read_parquet([{paths}],"
            f" union_by_name = true, hive_partitioning = {is_partitioned})"
        )
        return
    except duckdb.Error:
        source = home if home.is_dir() else files[0]
    raise LedgerError(f"Cannot read {source}: it is not valid Parquet.")


def _load_csv(connection: DuckDBPyConnection, name: str, file: Path) -> None:
    layout = read_layout(file)
    if not _load_text(connection, file, layout):
        # DuckDB's strict reader balks at mixed line endings, and its lenient one drops cells.
        with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
            copy = Path(scratch, "rows.csv")
            copy_rows(file, layout, copy)
            if not _load_text(connection, copy, replace(layout, rows_above_data=0)):
                raise LedgerError(f"Cannot read {file}: it is not valid CSV.")
    _refuse_a_total(connection, file)
    columns = ", ".join(typed_columns(connection, _TEXT, layout, file))
    connection.execute(
        f"CREATE TABLE {quoted_name(name)} AS SELECT {columns} FROM {_TEXT};DROP TABLE {_TEXT}"
    )


def _load_text(connection: DuckDBPyConnection, file: Path, layout: Layout) -> bool:
    """Columns c0, c1 and so on. Nothing is left to the sniffer, which skips rows it cannot fit."""
    columns = [f"c{place}" for place in range(len(layout.names))]
    types = ", ".join(f"{column}: 'VARCHAR'" for column in columns)
    values = "nullif(ltrim(COLUMNS(*)), '')" if layout.is_padded else "*"
    try:
        connection.execute(
            f"CREATE TEMP TABLE {_TEXT} ({', '.join(columns)}) AS SELECT {values} FROM read_csv("
            """?, skip = ?, delim = ?, quote = '"', escape = '"', auto_detect = false,"""
            f" header = false, hive_partitioning = false, columns = {{{types}}})"
            f" WHERE trim(concat({', '.join(columns)})) <> ''",
            [_pattern(file), layout.rows_above_data, layout.delimiter],
        )
    except duckdb.Error:
        return False
    return True


def _refuse_a_total(connection: DuckDBPyConnection, file: Path) -> None:
    """A spreadsheet's closing total would double every sum."""
    last = connection.execute(f"FROM {_TEXT} ORDER BY rowid DESC LIMIT 1").fetchone() or ()
    label, *others = [cell.strip() for cell in last if cell] or [""]
    if _TOTAL.fullmatch(label) and others and not any(cell[:1].isalpha() for cell in others):
        raise LedgerError(
            f"Cannot read {file}: its last row looks like a total; remove it or move it up."
        )
