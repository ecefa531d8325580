"""The mirror: a build's tables as JSONL or Parquet files, with a manifest of their hashes."""

import glob
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.inventory import (
    INVENTORY,
    Checksum,
    check_format,
    check_unchanged,
    read_inventory,
)
from pytest_ledger.store.database import DATABASE, FORMAT_VERSION, TABLES
from pytest_ledger.store.folders import new_folder, write_json, write_jsonl

FORMATS = {"jsonl": "ledger.mirror.v1", "parquet": "ledger.parquet_mirror.v1"}  # by file suffix
MANIFEST = "manifest.json"
_PARQUET_TYPES = {"INTEGER": "BIGINT", "NUMERIC": "DOUBLE"}


@dataclass(frozen=True)
class Mirror:
    folder: Path
    build_id: str
    suffix: str
    checksums: dict[str, Checksum]  # by table
    row_counts: dict[str, int]

    def path(self, table: str) -> Path:
        return self.folder / f"{table}.{self.suffix}"

    def check(self, table: str, found: Checksum) -> None:
        if found != self.checksums[table]:
            raise LedgerError(
                f"{self.path(table)} does not match its hash in {MANIFEST}: export it again"
            )


def export_tables(
    database: Path, out: Path, *, replace: bool = False, suffix: str = "jsonl"
) -> dict[str, Any]:
    """Write the mirror of `database` (a `ledger.db`, or its build) and return its manifest."""
    database = database / DATABASE if database.is_dir() else database
    found = Checksum.of_file(database)
    if database.name == DATABASE and database.with_name(INVENTORY).exists():
        check_unchanged(database, found, read_inventory(database.parent).files.get(DATABASE))
    uri = f"{database.resolve().as_uri()}?mode=ro&immutable=1"
    try:
        with (
            closing(sqlite3.connect(uri, uri=True)) as connection,
            new_folder(out, mirror_files if replace else None, ", or add --replace") as draft,
        ):
            build_id = _build_id(connection, database)
            tables = {
                table: _export(connection, build_id, table, draft, suffix) for table in TABLES
            }
            manifest = {"format": FORMATS[suffix], "build_id": build_id, "tables": tables}
            write_json(draft / MANIFEST, manifest)
    except sqlite3.DatabaseError as error:
        raise LedgerError(f"{database} is not the {DATABASE} of a build: {error}") from None
    return manifest


def read_mirror(folder: Path) -> Mirror:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        suffixes = {name: suffix for suffix, name in FORMATS.items()}
        check_format(folder, manifest["format"], *suffixes)
        tables = {table: manifest["tables"][table] for table in TABLES}
        return Mirror(
            folder,
            manifest["build_id"],
            suffixes[manifest["format"]],
            {table: Checksum(each["sha256"], each["size_bytes"]) for table, each in tables.items()},
            {table: each["rows"] for table, each in tables.items()},
        )
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError):
        raise LedgerError(
            f"{folder} is not a mirror: make one with `ledger export-db-tables`"
        ) from None


def mirror_files(folder: Path) -> set[str]:
    mirror = read_mirror(folder)
    return {MANIFEST, *(mirror.path(table).name for table in TABLES)}


def _build_id(connection: sqlite3.Connection, database: Path) -> str:
    builds = connection.execute("SELECT build_id FROM ledger_builds").fetchall()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version != FORMAT_VERSION:
        raise LedgerError(
            f"{database} has format {version}, and this version reads {FORMAT_VERSION}"
        )
    if len(builds) != 1:
        raise LedgerError(f"{database} lists {len(builds)} builds, and must hold one")
    return str(builds[0][0])


def _export(
    connection: sqlite3.Connection, build_id: str, table: str, folder: Path, suffix: str
) -> dict[str, Any]:
    path = folder / f"{table}.jsonl"
    write_jsonl(path, _rows(connection, build_id, table))
    if suffix == "parquet":
        path = _as_parquet(path, connection.execute(f"PRAGMA table_info({table})").fetchall())
    (count,) = connection.execute(f"SELECT count(*) FROM {table}").fetchone()
    return {"file": path.name, "rows": count, **Checksum.of_file(path)._asdict()}


def _as_parquet(jsonl: Path, table_info: list[Any]) -> Path:
    """Replace a table's JSONL file with Parquet. An empty table keeps its columns' types."""
    import duckdb

    columns = {"build_id": "VARCHAR"} | {
        name: "JSON" if name.endswith("_json") else _PARQUET_TYPES.get(declared, "VARCHAR")
        for _, name, declared, *_ in table_info
    }
    parquet = jsonl.with_suffix(".parquet")
    try:
        with duckdb.connect(config={"threads": 1}) as engine:  # one thread gives the same bytes
            rows = engine.read_json(
                glob.escape(str(jsonl)),
                format="newline_delimited",
                columns=columns,
                hive_partitioning=False,
            )
            rows.write_parquet(str(parquet), compression="zstd")
    except duckdb.Error as error:
        raise LedgerError(f"{parquet.name} cannot be written: {error}") from None
    jsonl.unlink()
    return parquet


def _rows(connection: sqlite3.Connection, build_id: str, table: str) -> Iterator[dict[str, Any]]:
    # Every table starts with its key, of at most three columns.
    cursor = connection.execute(f"SELECT * FROM {table} ORDER BY 1, 2, 3")
    names = [column[0] for column in cursor.description]
    nested = [name for name in names if name.endswith("_json")]
    for values in cursor:
        row = {"build_id": build_id, **dict(zip(names, values, strict=True))}
        for name in nested:
            row[name] = json.loads(row[name])
        yield row
