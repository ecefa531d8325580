"""Connecting to the registry, a PostgreSQL schema, and bringing its tables up to date."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.extras import needs_extra

with needs_extra("store", "the registry"):
    import psycopg
    from psycopg import sql
    from psycopg.conninfo import conninfo_to_dict

Connection = psycopg.Connection[tuple[Any, ...]]

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
_PATIENCE = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 120_000}
# Supabase puts these in its pooled URLs for other clients, and libpq refuses them.
_FOR_POOLERS = {"pgbouncer", "supa", "connection_limit", "pool_timeout"}


@contextmanager
def transaction(url: str, schema: str) -> Iterator[Connection]:
    """One transaction in `schema`. Nothing outlives it, so it works through a pooler."""
    settings = _settings(url)
    try:
        with psycopg.connect(**settings, prepare_threshold=None) as connection:
            connection.execute(
                sql.SQL("SET LOCAL search_path = {}, pg_temp").format(sql.Identifier(schema))
            )
            yield connection
    except psycopg.Error as error:
        cause = error.diag.message_primary or str(error).partition("\n")[0]
        if password := settings.get("password"):
            cause = re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", "***", cause)
        raise LedgerError(f"the registry: {cause}") from None


@contextmanager
def registry(url: str, schema: str) -> Iterator[Connection]:
    """A transaction in a registry that has this version's tables."""
    with transaction(url, schema) as connection:
        if _version(connection, schema) < len(MIGRATIONS):
            raise LedgerError(
                f"the schema {schema} has no up-to-date registry that this role may use:"
                " run `ledger migrate-registry`"
            )
        yield connection


def migrate(url: str, schema: str) -> dict[str, Any]:
    with transaction(url, schema) as connection:
        if connection.info.server_version < 150_000:  # before it, a view ignores row-level security
            raise LedgerError("the registry needs PostgreSQL 15 or later")
        connection.execute("SET LOCAL statement_timeout = 0")
        wait_for_turn(connection, schema)
        if not connection.execute("SELECT FROM pg_namespace WHERE nspname = %s", [schema]).rowcount:
            connection.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(schema)))
        current = _version(connection, schema)
        for version, path in enumerate(MIGRATIONS[current:], current + 1):
            connection.execute(path.read_bytes())
            connection.execute("INSERT INTO registry_migrations (version) VALUES (%s)", [version])
    applied = [path.name for path in MIGRATIONS[current:]]
    return {"schema": schema, "version": len(MIGRATIONS), "applied": applied}


def check_readable(connection: Connection, *tables: str) -> None:
    """Row-level security hides rows without an error, which would read as an empty registry."""
    for table in ("ledger_builds", "build_loads", "aggregate_facts", *tables):
        hidden = (
            "SELECT row_security_active(%s) AND NOT EXISTS"
            " (SELECT FROM pg_policy WHERE polrelid = %s::regclass)"
        )
        if scalar(connection, hidden, table, table):
            raise LedgerError(
                f"row-level security hides {table} from this role: connect as the registry's"
                " owner, or add a policy that lets it read"
            )


def wait_for_turn(connection: Connection, name: str) -> None:
    """Keep out other transactions that work on `name`, until this one ends."""
    connection.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"ledger {name}"])


def scalar(connection: Connection, query: str, *parameters: Any) -> Any:
    row = connection.execute(query, parameters).fetchone()
    return row[0] if row else None


def number(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() else float(value)


def _version(connection: Connection, schema: str) -> int:
    if not scalar(connection, "SELECT to_regclass('registry_migrations')"):
        return 0
    version: int = scalar(connection, "SELECT max(version) FROM registry_migrations") or 0
    if version > len(MIGRATIONS):
        raise LedgerError(
            f"the registry in {schema} is at version {version}, and this pytest-ledger knows"
            f" {len(MIGRATIONS)}: upgrade it"
        )
    return version


def _settings(url: str) -> dict[str, Any]:
    """The URL's parts. A malformed one is never quoted: any piece of it may be the password."""
    url = re.sub(r"^postgres(ql)?(\+\w+)?://", "postgresql://", url.strip())
    if found := re.fullmatch(r"(postgresql://(?:[^@/]*@)?[^@?]*)(?:\?([^@]*))?", url):
        parameters = (found[2] or "").split("&")
        query = "&".join(each for each in parameters if each.partition("=")[0] not in _FOR_POOLERS)
        try:
            return {**_PATIENCE, **conninfo_to_dict(f"{found[1]}?{query}")}
        except (psycopg.Error, UnicodeError) as error:
            if str(error).startswith("invalid URI query parameter"):
                raise LedgerError(
                    "the registry's URL has a parameter after its ? that PostgreSQL does not know"
                ) from None
    raise LedgerError(
        "the registry's URL must look like postgresql://USER:PASSWORD@HOST:5432/DATABASE, with"
        " any @, / or % in the password written as %40, %2F or %25"
    )
