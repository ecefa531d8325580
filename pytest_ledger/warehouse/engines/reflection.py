"""The catalog through SQLAlchemy's inspector. What cannot be read is left out."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy
from sqlalchemy import exc

from pytest_ledger.warehouse import forbidden
from pytest_ledger.warehouse.base import T
from pytest_ledger.warehouse.catalog import TableInfo, with_constraints
from pytest_ledger.warehouse.failures import QueryFailed


@dataclass(frozen=True, slots=True)
class Listed:
    """A table or view, named as the driver names it."""

    schema: str
    name: str
    is_view: bool = False


class Reflector:
    def __init__(self, connection: sqlalchemy.Connection, dialect: str) -> None:
        self._connection = connection
        self._dialect = dialect
        self._inspector = sqlalchemy.inspect(connection)

    def listing(self) -> list[Listed]:
        return [
            table
            for schema in self._inspector.get_schema_names()
            if not forbidden.is_metadata_schema(schema.lower(), self._dialect)
            for table in self._tables_in(schema)
        ]

    def table(self, listed: Listed) -> TableInfo | None:
        return self._try(self._describe, listed)

    def _tables_in(self, schema: str) -> Iterator[Listed]:
        inspector = self._inspector
        views = self._try(inspector.get_view_names, schema) or []
        stored = self._try(inspector.get_table_names, schema) or []
        stored += self._try(inspector.get_materialized_view_names, schema) or []
        for name in dict.fromkeys(stored + views):
            yield Listed(schema, name, name not in stored)

    def _describe(self, listed: Listed) -> TableInfo:
        inspector, place = self._inspector, (listed.name, listed.schema)
        columns = self._try(self._columns, listed) or self._untyped_columns(listed)
        definition = self._try(inspector.get_view_definition, *place) if listed.is_view else None
        table = TableInfo(
            self._spelt(listed.schema),
            self._spelt(listed.name),
            columns,
            listed.schema == inspector.default_schema_name,
            is_view=listed.is_view,
            definition=definition or None,
        )
        constraints = () if listed.is_view else self._constraints(listed)
        return with_constraints([table], ((table.schema, table.name, *c) for c in constraints))[0]

    def _columns(self, listed: Listed) -> dict[str, str]:
        dialect = self._connection.dialect
        return {
            self._spelt(column["name"]): self._try(column["type"].compile, dialect) or "unknown"
            for column in self._inspector.get_columns(listed.name, listed.schema)
        }

    def _untyped_columns(self, listed: Listed) -> dict[str, str]:
        """Some drivers raise on a type that they do not know."""
        table = sqlalchemy.table(listed.name, schema=listed.schema)
        nothing = sqlalchemy.select(sqlalchemy.text("*")).select_from(table)
        with self._connection.execute(nothing.where(sqlalchemy.text("1 = 0"))) as result:
            return dict.fromkeys(map(self._spelt, result.keys()), "unknown")

    def _constraints(self, listed: Listed) -> Iterator[tuple[Any, ...]]:
        inspector, place = self._inspector, (listed.name, listed.schema)
        if key := self._try(inspector.get_pk_constraint, *place):
            yield "p", map(self._spelt, key["constrained_columns"]), None, None, None
        for unique in self._try(inspector.get_unique_constraints, *place) or ():
            yield "u", map(self._spelt, unique["column_names"]), None, None, None
        for link in self._try(inspector.get_foreign_keys, *place) or ():
            home = link["referred_schema"] or inspector.default_schema_name or listed.schema
            parent = self._spelt(home), self._spelt(link["referred_table"])
            own, its = link["constrained_columns"], link["referred_columns"]
            yield "f", map(self._spelt, own), *parent, map(self._spelt, its)

    def _spelt(self, name: str) -> str:
        """As the warehouse spells it: drivers give Snowflake's and Oracle's ID as id."""
        dialect = self._connection.dialect
        return str(dialect.denormalize_name(name) if dialect.requires_name_normalize else name)

    def _try(self, call: Callable[..., T], *arguments: object) -> T | None:
        try:
            with warnings.catch_warnings(action="ignore", category=exc.SAWarning):  # unknown types
                return call(*arguments)
        except QueryFailed:
            raise
        except Exception:  # drivers raise their own errors, and built-in ones
            if self._connection.invalidated:
                raise QueryFailed("network") from None
            self._connection.rollback()
            return None
