"""Writing a build's `ledger.db`."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from pytest_ledger.errors import LedgerError

DATABASE = "ledger.db"
FORMAT_VERSION = 1  # the file's `PRAGMA user_version`

# In the order they are loaded. `source_row_values` is derived from two of them.
TABLES = (
    *("ledger_builds", "build_artifacts", "source_artifacts", "source_columns", "source_rows"),
    *("source_cells", "source_records", "aggregate_facts", "aggregate_constraints"),
    *("concept_alignments", "fact_source_cells", "fact_source_rows"),
    *("run_rows", "run_parts", "run_findings", "finding_rows", "evidence_files"),
    "part_evidence_files",
)


def as_json(value: Any) -> str:
    return to_json(value, inf_nan_mode="null").decode()


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def insert(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Add rows by column name. The column `x_json` takes the value of `x`."""
        columns = [column[1] for column in self.connection.execute(f"PRAGMA table_info({table})")]
        fields = [(name.removesuffix("_json"), name.endswith("_json")) for name in columns]
        self.insert_tuples(
            table,
            len(columns),
            (
                [as_json(row[name]) if is_json else storable(row[name]) for name, is_json in fields]
                for row in rows
            ),
        )

    def insert_tuples(self, table: str, width: int, rows: Iterable[Any]) -> None:
        self.connection.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * width)})", rows)

    def row_counts(self) -> dict[str, int]:
        """The number of rows in each table that has any."""
        count = self.connection.execute
        counts = {table: count(f"SELECT count(*) FROM {table}").fetchone()[0] for table in TABLES}
        return {table: rows for table, rows in counts.items() if rows}


@contextmanager
def writing(path: Path) -> Iterator[Database]:
    """Open the database of a draft build, creating it if need be, and commit on leaving."""
    is_new = not path.exists()
    try:
        with closing(sqlite3.connect(path)) as connection:
            # A draft that fails is thrown away whole, so it needs no journal.
            connection.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA page_size = 4096;"
                " PRAGMA secure_delete = ON; PRAGMA cache_size = -16000"
            )
            if is_new:
                schema = Path(__file__).with_name("schema.sql").read_text()
                connection.executescript(
                    f"BEGIN; PRAGMA user_version = {FORMAT_VERSION}; {schema} COMMIT"
                )
            yield Database(connection)
            connection.commit()
    except sqlite3.OperationalError as error:
        raise LedgerError(f"{DATABASE} cannot be written: {error}") from None
    _forget_library_version(path)


def storable(value: Any) -> Any:
    """SQLite's integers have 64 bits. A larger one is kept as the nearest float."""
    return float(str(value)) if type(value) is int and not -(2**63) <= value < 2**63 else value


def _forget_library_version(path: Path) -> None:
    """SQLite notes its own version in the header and never reads it. Builds must not vary by it."""
    with path.open("r+b") as file:
        file.seek(96)
        file.write((3_000_000).to_bytes(4))
