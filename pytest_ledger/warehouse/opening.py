"""From what a user typed to an open warehouse."""

import math
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse.base import Options, Warehouse

_URL = re.compile(r"(\w[\w-]*)(\+\w+)?://(.*)", re.DOTALL)
_HEADER_SIZE = 16
_LONGEST_TIME_LIMIT = 2_000_000  # PostgreSQL counts milliseconds in 32 bits

# Scheme to the module and class that open it, the driver they import and the extra that has it.
_POSTGRES = "postgres", "Postgres", "psycopg", "postgres"
_MYSQL = "mysql", "MySQL", "pymysql", "mysql"
_SERVERS = {
    "postgresql": _POSTGRES,
    "postgres": _POSTGRES,
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "sc": ("spark", "SparkConnect", "pyspark", "spark"),
    "spark-local": ("spark", "LocalSpark", "pyspark", "spark"),
}
_THROUGH_SQLALCHEMY = {
    "bigquery": ("bigquery", "BigQuery", "sqlalchemy_bigquery", "bigquery"),
    "clickhousedb": ("clickhouse", "ClickHouse", "clickhouse_connect", "clickhouse"),
    "snowflake": ("snowflake", "Snowflake", "snowflake", "snowflake"),
    "trino": ("trino", "Trino", "trino", "trino"),
}
_ANY_OTHER = "sqlalchemy", "SQLAlchemy", "sqlalchemy", "sqlalchemy"


def open_warehouse(
    db: Any,
    *,
    time_limit: float = 30.0,
    jobs: int | None = None,
    max_bytes: int | None = None,
    connect_args: Mapping[str, Any] | None = None,
) -> Warehouse:
    """Opens a warehouse, or raises LedgerError.

    `db` is a database file, a folder of data files, a URL, an open DuckDB or sqlite3 connection,
    or a mapping of names to pandas, Polars or Arrow tables. `jobs` is how many queries may run at
    once, `max_bytes` how much one run may read, and `connect_args` go to the engine's driver.
    """
    if math.isnan(time_limit) or time_limit <= 0:
        raise LedgerError("The time limit must be more than 0 seconds.")
    if jobs is not None and jobs < 1:
        raise LedgerError("The number of jobs must be at least 1.")
    if max_bytes is not None and max_bytes < 1:
        raise LedgerError("The limit on bytes must be at least 1.")
    options = Options(min(time_limit, _LONGEST_TIME_LIMIT), jobs, max_bytes, connect_args or {})
    is_named = isinstance(db, str | os.PathLike)
    warehouse = _open_named(os.fspath(db), options) if is_named else _open_object(db, options)
    # To ignore either would spend money, or sign in, otherwise than the user asked.
    if max_bytes and warehouse.bytes_billed is None:
        problem = "only BigQuery, ClickHouse and Trino can limit the bytes that a run reads"
    elif connect_args and not warehouse.takes_connect_args:
        problem = "it takes no connection arguments"
    else:
        return warehouse
    warehouse.close()
    raise LedgerError(f"Cannot open {warehouse.label}: {problem}.")


def _open_object(db: object, options: Options) -> Warehouse:
    def is_a(module: str, name: str) -> bool:
        return module in sys.modules and isinstance(db, getattr(sys.modules[module], name))

    if is_a("sqlite3", "Connection"):
        return _engine("sqlite_borrowed", "BorrowedSQLite", db, options)
    if is_a("duckdb", "DuckDBPyConnection"):
        return _engine("duckdb_sources", "BorrowedDuckDB", db, options)
    if isinstance(db, Mapping):
        return _engine("duckdb_sources", "Frames", db, options)
    raise LedgerError(
        "The warehouse must be a path, a URL, a DuckDB or sqlite3 connection, or a mapping such as"
        f" {{'orders': frame}}, not a {type(db).__name__}."
    )


def _engine(module: str, name: str, *arguments: object) -> Warehouse:
    """Each engine's driver is slow to import, or not installed."""
    engine = getattr(import_module(f"pytest_ledger.warehouse.engines.{module}"), name)
    warehouse: Warehouse = engine(*arguments)
    return warehouse


def _open_named(db: str, options: Options) -> Warehouse:
    url = _URL.fullmatch(db.strip())
    if not url:
        return _open_path(db, options)
    scheme, driver, rest = url[1].lower(), url[2] or "", url[3]
    if scheme in ("duckdb", "sqlite"):
        return _open_path(rest.removeprefix("/").partition("?")[0], options)
    module, name, package, extra = (_SERVERS | _THROUGH_SQLALCHEMY).get(scheme, _ANY_OTHER)
    if scheme == "spark-local":  # a path, with no password to hide
        address = label = db
    else:
        label = _label(scheme, rest)
        address = f"{scheme}{'' if scheme in _SERVERS else driver}://{_escape_password(rest)}"
    if not (find_spec(package) and (scheme in _SERVERS or find_spec("sqlalchemy"))):
        raise LedgerError(f"Cannot open {label}: run pip install 'pytest-ledger[{extra}]' first.")
    return _engine(module, name, address, label, options)


def _open_path(db: str, options: Options) -> Warehouse:
    path = Path(os.path.expanduser(db))
    if not db or not os.path.exists(path):
        if not db or re.search("[=@]|://", db):  # perhaps a connection string, with its password
            raise LedgerError(
                "The warehouse is not a file, a folder or a URL like postgresql://user@host/name."
            )
        raise LedgerError(f"Cannot open {db}: there is no such file or folder.")
    if path.is_dir():
        from pytest_ledger.warehouse.folder.loading import Folder

        return Folder(path, options)
    return _open_file(path, options)


def _open_file(path: Path, options: Options) -> Warehouse:
    try:
        header = _header(path) if path.is_file() else b""
    except OSError as error:
        raise LedgerError(f"Cannot open {path}: {str(error.strerror).lower()}.") from None
    if header == b"SQLite format 3\0":
        return _engine("sqlite", "SQLite", path, options)
    if header[8:12] == b"DUCK":
        return _engine("duckdb_sources", "DuckDBFile", path, options)
    is_data = path.suffix.lower() in (".csv", ".tsv", ".parquet")
    advice = "; name the folder that holds it" if is_data else ""
    raise LedgerError(f"Cannot open {path}: it is not a DuckDB or SQLite database{advice}.")


def _header(path: Path) -> bytes:
    # Closing a file drops every lock this process has on it, such as a test's own connection's.
    # So if it is open already, read through that descriptor.
    identity = path.stat()
    for descriptor in map(int, os.listdir("/dev/fd") if os.path.isdir("/dev/fd") else ()):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), identity):
                return os.pread(descriptor, _HEADER_SIZE, 0)
    with path.open("rb") as file:
        return file.read(_HEADER_SIZE)


def _label(scheme: str, rest: str) -> str:
    """The URL without its user, password and options."""
    credentials, _, place = rest.rpartition("@")
    if re.search("[?;].*=", credentials):  # the @ may be part of a secret among the options
        return f"{scheme}://..."
    place = re.split("[?;#]", place)[0]
    # Without its host, user:password reads as host:port.
    return f"{scheme}://" + re.sub(r"^([^/:\[]*):(?!\d+(/|$)).*", r"\1", place)


def _escape_password(rest: str) -> str:
    """People paste passwords as they are, with the characters that a URL reserves."""
    place, options = [*re.split(r"(?=\?\w+=)|(?=;\w+=)", rest, maxsplit=1), ""][:2]
    credentials, at, host = place.rpartition("@")
    user, colon, password = credentials.partition(":")
    parts = quote(user, safe="%"), colon, quote(password, safe="%"), at, host
    return "".join(parts) + options.replace("@", "%40")
