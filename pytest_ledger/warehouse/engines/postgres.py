"""PostgreSQL: each query is a cursor in a read-only transaction that is rolled back."""

import math
import re
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict

from pytest_ledger.warehouse.base import Result
from pytest_ledger.warehouse.catalog import TableInfo, with_constraints
from pytest_ledger.warehouse.engines.postgres_pipeline import Connection, Unexecuted, exchange
from pytest_ledger.warehouse.engines.remote import CONNECT_SECONDS, TAG, Remote
from pytest_ledger.warehouse.failures import (
    Cause,
    Diagnosis,
    FailureKind,
    QueryFailed,
    by_message,
    by_sqlstate,
)
from pytest_ledger.warehouse.quoting import quoted_text

# Each holds for one transaction only: behind a pooler, the session is other people's too. The guard
# reads a backslash in a string as the standard does. A cursor is planned for its first rows unless
# told that all will be read.
_SETTINGS = {
    "TimeZone": "UTC",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "standard_conforming_strings": "on",
    "cursor_tuple_fraction": "1",
    "idle_in_transaction_session_timeout": "0",
}
_BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_SAVEPOINT = "SAVEPOINT ledger"

# Where rows are spread over nodes or compressed, `ctid` is missing or does not tell them apart.
_ONE_HEAP = """
    version() !~ 'Greenplum|Cloudberry|Cockroach|-YB-'
    AND NOT EXISTS (SELECT FROM pg_extension WHERE extname ~ 'citus|timescale|columnar|duck')
    AND NOT EXISTS (SELECT FROM pg_inherits JOIN pg_foreign_table ON ftrelid = inhrelid)
"""
_TABLES = f"""
    SELECT n.nspname, c.relname, pg_table_is_visible(c.oid),
           array_agg(a.attname::text ORDER BY a.attnum),
           array_agg(format_type(a.atttypid, a.atttypmod) ORDER BY a.attnum),
           c.relkind = 'v', c.oid,
           CASE WHEN c.reltuples >= 0 AND c.relkind <> 'v' THEN c.reltuples::bigint END,
           c.relkind IN ('r', 'm', 'p') AND has_table_privilege(c.oid, 'SELECT') AND {_ONE_HEAP},
           c.relhassubclass,
           (c.relkind = 'p' OR NOT c.relhassubclass) AND has_table_privilege(c.oid, 'SELECT')
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)'
    GROUP BY c.oid, n.nspname, c.relname, c.relkind, c.reltuples, c.relhassubclass
"""
_DEFINITIONS = """
    SELECT c.oid, pg_get_viewdef(c.oid) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind = 'v' AND nspname !~ '^(pg_|information_schema$)'
"""
# Keys come from indexes, since a unique index often stands in for a constraint. A foreign key to
# a partitioned table is repeated for each partition; those copies are left out.
_CONSTRAINTS = """
    WITH keys AS (
        SELECT indrelid AS owner, CASE WHEN indisprimary THEN 'p' ELSE 'u' END AS kind,
               (indkey::int2[])[0:indnkeyatts - 1] AS own, NULL::oid AS parent, NULL::int2[] AS its
        FROM pg_index WHERE indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
        UNION ALL
        SELECT conrelid, 'f', conkey, confrelid, confkey FROM pg_constraint k
        WHERE contype = 'f' AND NOT EXISTS (
            SELECT FROM pg_constraint WHERE oid = k.conparentid AND conrelid = k.conrelid)
    )
    SELECT n.nspname, c.relname, kind,
           ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = owner
                 AND attnum = ANY(own) ORDER BY array_position(own, attnum)),
           pn.nspname, p.relname,
           ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = parent
                 AND attnum = ANY(its) ORDER BY array_position(its, attnum))
    FROM keys
    JOIN pg_class c ON c.oid = owner JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN pg_class p ON p.oid = parent LEFT JOIN pg_namespace pn ON pn.oid = p.relnamespace
"""
# Where one SQLSTATE covers several causes. In another language, the state alone decides.
_MESSAGES: dict[str, Diagnosis] = {
    "42883 (operator|could not identify)": Cause.TYPE_MISMATCH,
    "42883": Cause.NO_SUCH_CALL,
    "42803 (aggregate|window)|42809 .*(aggregate|window|OVER)": Cause.MISUSED_AGGREGATE,
    "42601 (each .* same number of columns|subquery (has too|must return))": Cause.COLUMN_COUNT,
    "42P10 .*select list": Cause.NOT_SELECTED,
    "42704 (type|collation)": Cause.UNKNOWN_TYPE,
}


class Postgres(Remote[Connection]):
    dialect = "postgres"
    _exported: str | None = None  # the snapshot's name, while other connections can import it

    def _connect(self) -> Connection:
        try:
            options: dict[str, Any] = {
                "connect_timeout": CONNECT_SECONDS,
                **conninfo_to_dict(self._url),
                **self._options.connect_args,
                "client_encoding": "utf8",
            }
            connection = psycopg.connect(**options)
        except psycopg.Error as error:
            raise QueryFailed(_why_not_connected(error)) from None
        except (ValueError, TypeError):
            raise QueryFailed("dsn") from None
        for name in ("date", "timestamp", "timestamptz", "time", "timetz", "interval"):
            connection.adapters.register_loader(name, _TimeOrText)
        return connection

    def _fetch(self, connection: Connection, sql: str, max_rows: int) -> Result:
        # DECLARE takes one SELECT and nothing else.
        cursor = [f"DECLARE ledger NO SCROLL CURSOR FOR {sql}", f"FETCH {max_rows + 1} FROM ledger"]
        return self._transaction(connection, cursor, max_rows)[-1]

    def _compile(self, connection: Connection, sql: str) -> None:
        self._transaction(connection, [Unexecuted(sql)])

    def _fetch_catalog(self, connection: Connection) -> list[TableInfo]:
        # A view's text waits for any lock on its tables, and is not worth waiting for.
        settings = _set_locally({"statement_timeout": "0", "jit": "off"})
        statements = [settings, _TABLES, _CONSTRAINTS, "SET LOCAL lock_timeout = 500", _DEFINITIONS]
        _, listed, constraints, *rest = self._transaction(connection, statements, optional=2)
        definitions: dict[int, str] = dict(rest[1].rows) if len(rest) == 2 else {}
        tables = (
            TableInfo(
                schema,
                name,
                dict(zip(columns, types, strict=True)),
                visible,
                is_view=is_view,
                definition=definitions.get(oid),
                rows=rows,
                row_id=("ctid", "tableoid")[: 1 + has_parts] if has_id else (),
                key_is_enforced=enforced,  # not over tables that inherit from it
            )
            for schema, name, visible, columns, types, is_view, oid, rows, *storage in listed.rows
            for has_id, has_parts, enforced in [storage]
        )
        return with_constraints(tables, constraints.rows)

    def _hold_snapshot(self, connection: Connection) -> bool:
        self._exported = None
        opening = [_BEGIN, self._settings()]
        try:
            results = _send(connection, [*opening, "SELECT pg_export_snapshot()", _SAVEPOINT])
            self._exported = results[-2].rows[0][0]
        except psycopg.Error:  # not allowed, or a server that only speaks PostgreSQL's protocol
            _send(connection, ["ROLLBACK", *opening, _SAVEPOINT])
        return True

    def _can_share_snapshot(self) -> bool:
        return self._exported is not None

    def _join_snapshot(self, connection: Connection) -> None:
        self._transaction(connection, [])

    def _drop_snapshot(self, connection: Connection) -> None:
        _send(connection, ["ROLLBACK"])

    def _transaction(
        self,
        connection: Connection,
        statements: list[str],
        max_rows: int | None = None,
        optional: int = 0,
    ) -> list[Result]:
        """Runs `statements` read-only and undoes them, all in one round trip."""
        if connection is self._holder:  # going back also lets go of the query's locks
            return _send(connection, statements, f"ROLLBACK TO {_SAVEPOINT}", max_rows, optional)
        opening = [_BEGIN, self._settings()]
        if self._holder and self._exported:
            opening.insert(1, f"SET TRANSACTION SNAPSHOT {quoted_text(self._exported)}")
        results = _send(connection, opening + statements, "ROLLBACK", max_rows, optional)
        return results[len(opening) :]

    def _settings(self) -> str:
        milliseconds = str(math.ceil(self.time_limit * 1000))
        named = "application_name" in f"{self._url} {list(self._options.connect_args)}"
        tag = {} if named else {"application_name": TAG}
        return _set_locally(_SETTINGS | tag | {"statement_timeout": milliseconds})

    def _interrupt(self, connection: Connection) -> None:
        connection.cancel_safe(timeout=CONNECT_SECONDS)

    def _disconnect(self, connection: Connection) -> None:
        connection.close()

    def _classify(self, error: Exception) -> Diagnosis:
        state = getattr(error, "sqlstate", None)
        kind = by_message(f"{state} {error}", _MESSAGES) or by_sqlstate(state)
        # This connection is alive, so these are a foreign table's troubles or an unbound $1.
        return "other" if kind in ("network", "auth") else kind


def _set_locally(settings: dict[str, str]) -> str:
    calls = (f"set_config('{name}', '{value}', true)" for name, value in settings.items())
    return f"SELECT {', '.join(calls)}"


def _send(
    connection: Connection,
    statements: list[str],
    ending: str | None = None,
    max_rows: int | None = None,
    optional: int = 0,
) -> list[Result]:
    """Raises the first error, unless it is in the last `optional` statements."""
    try:
        results, error = exchange(connection, statements, ending, max_rows)
    except psycopg.OperationalError:
        raise QueryFailed("network") from None
    if connection.closed:
        raise QueryFailed("network")
    if error and len(results) < len(statements) - optional:
        raise error
    return results


class _TimeOrText(Loader):
    """Python has no value for 'infinity', which open-ended ranges hold."""

    def __init__(self, oid: int, context: Any = None) -> None:
        super().__init__(oid, context)
        standard: Any = psycopg.adapters.get_loader(oid, self.format)
        # With no connection, it reads the formats that we set and not the session's own.
        self._standard = standard(oid, None)

    def load(self, data: Buffer) -> Any:
        try:
            return self._standard.load(data)
        except psycopg.DataError:
            return bytes(data).decode()


def _why_not_connected(error: psycopg.Error) -> FailureKind:
    """libpq gives no SQLSTATE for a failed connection."""
    if re.search("password|authentication|pg_hba|role .* (does not exist|is not)", str(error)):
        return "auth"
    if "permission denied" in str(error):
        return "permission"
    is_unknown = re.search("does not exist|invalid", str(error))
    return "dsn" if is_unknown or isinstance(error, psycopg.ProgrammingError) else "network"
