"""Which files of a folder make which table."""

import re
from pathlib import Path

from pytest_ledger.errors import LedgerError

_DATA_FILE = re.compile(r"(.+?)\.(?:[ct]sv(?:\.gz)?|(?:snappy\.|zstd\.)?parquet)", re.IGNORECASE)
_NOT_DATA = (".", "_", "~$")  # hidden files, Spark's markers, Excel's locks


def table_files(folder: Path) -> dict[str, list[Path]]:
    """Each CSV or Parquet file is a table, and so is each sub-folder of Parquet parts."""
    tables: dict[str, list[Path]] = {}
    seen: dict[str, str] = {}
    for entry in sorted(folder.iterdir()) if folder.is_dir() else ():
        if entry.name.startswith((".", "~$")):
            continue
        named = _DATA_FILE.fullmatch(entry.name)
        name = named[1] if named else entry.name
        files = _parts(entry) if entry.is_dir() else [entry] if named else []
        if not files:
            continue
        other = seen.setdefault(name.lower(), entry.name)
        if other != entry.name:
            raise LedgerError(f"{folder} has {other} and {entry.name} for one table; remove one.")
        tables[name] = files
    if not tables:
        raise LedgerError(f"Cannot open {folder}: it holds no CSV or Parquet file.")
    return tables


def is_parquet(file: Path) -> bool:
    return file.suffix.lower() == ".parquet"


def _parts(table: Path) -> list[Path]:
    if (table / "_delta_log").exists() or any(table.glob("metadata/*.metadata.json")):
        # Their Parquet files include rows that were since deleted.
        raise LedgerError(f"{table} is a Delta or Iceberg table; export it to plain Parquet.")
    return sorted(
        file
        for file in table.rglob("*")
        if is_parquet(file)
        and file.is_file()
        and not any(
            part.startswith(_NOT_DATA) and "=" not in part for part in file.relative_to(table).parts
        )
    )
