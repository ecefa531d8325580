"""From what a user typed to an open warehouse."""

import math
import os
import re
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse.base import Warehouse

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
_ANY_OTHER = "sqlalchemy", "SQLAlchemy", "sqlalchemy", "sqlalchemy"


def open_warehouse(db: str, *, time_limit: float = 30.0) -> Warehouse:
    """Opens a database file, a folder of data files or a URL, or raises LedgerError."""
    if math.isnan(time_limit) or time_limit <= 0:
        raise LedgerError("The time limit must be more than 0 seconds.")
    time_limit = min(time_limit, _LONGEST_TIME_LIMIT)
    url = _URL.fullmatch(db.strip())
    if not url:
        return _open_path(db, time_limit)
    scheme, driver, rest = url[1].lower(), url[2] or "", url[3]
    if scheme in ("duckdb", "sqlite"):
        return _open_path(rest.removeprefix("/").partition("?")[0], time_limit)
    module, name, package, extra = _SERVERS.get(scheme, _ANY_OTHER)
    if scheme == "spark-local":  # a path, with no password to hide
        address = label = db
    else:
        label = _label(scheme, rest)
        address = f"{scheme}{'' if scheme in _SERVERS else driver}://{_escape_password(rest)}"
    if not find_spec(package):
        raise LedgerError(f"Cannot open {label}: run pip install 'pytest-ledger[{extra}]' first.")
    engines = import_module(f"pytest_ledger.warehouse.engines.{module}")
    warehouse: Warehouse = getattr(engines, name)(address, label, time_limit)
    return warehouse


def _open_path(db: str, time_limit: float) -> Warehouse:
    path = Path(os.path.expanduser(db))
    if not db or not os.path.exists(path):
        if not db or re.search("[=@]|://", db):  # perhaps a connection string, with its password
            raise LedgerError(
                "The warehouse is not a file, a folder or a URL like postgresql://user@host/name."
            )
        raise LedgerError(f"Cannot open {db}: there is no such file or folder.")
    if path.is_dir():
        from pytest_ledger.warehouse.folder.loading import open_folder

        return open_folder(path, time_limit)
    return _open_file(path, time_limit)


def _open_file(path: Path, time_limit: float) -> Warehouse:
    try:
        header = _header(path) if path.is_file() else b""
    except OSError as error:
        raise LedgerError(f"Cannot open {path}: {str(error.strerror).lower()}.") from None
    if header == b"SQLite format 3\0":
        from pytest_ledger.warehouse.engines.sqlite import SQLite

        return SQLite(path, time_limit)
    if header[8:12] == b"DUCK":
        from pytest_ledger.warehouse.engines.duckdb import open_file

        return open_file(path, time_limit)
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
