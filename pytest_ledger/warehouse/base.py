"""What every engine's connection does."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from sqlglot import exp

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse import guard
from pytest_ledger.warehouse.catalog import TableInfo
from pytest_ledger.warehouse.failures import REASONS, Diagnosis, QueryFailed

T = TypeVar("T")
Rows = list[tuple[Any, ...]]


@dataclass(frozen=True, slots=True)
class Result:
    columns: list[str]
    rows: Rows
    truncated: bool = False


class Warehouse(ABC):
    """A read-only connection, safe to call from any thread."""

    dialect: str  # sqlglot's name
    concurrency = 1  # how many queries can run at once

    def __init__(self, label: str, time_limit: float) -> None:
        self.label = label  # safe to print
        self.time_limit = time_limit
        self.sent = 0
        self._counting = threading.Lock()
        self._tables: list[TableInfo] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def tables(self) -> list[TableInfo]:
        """The tables and views of every user schema, read once."""
        if self._tables is None:
            tables = self._or_stop(self._catalog, f"Cannot list the tables of {self.label}")
            self._tables = sorted(tables, key=lambda table: (table.schema or "", table.name))
        return self._tables

    def render(self, query: exp.Query) -> str:
        """The SQL a probe is sent as, or raises Refused. On DuckDB it may rewrite `query`."""
        return guard.render(query, self.dialect)

    def run(self, query: exp.Query, *, text: str | None = None, max_rows: int = 1000) -> Result:
        """Runs `query`, as `text` if it was vetted from that or rendered to it.

        Raises Refused if it was not sent, and QueryFailed if it did not finish.
        """
        sql = guard.to_send(query, self.render(query) if text is None else text, self.dialect)
        with self._counting:
            self.sent += 1
        columns, rows = self._or_fail(lambda: self._query(sql, max_rows + 1))
        return Result(columns, rows[:max_rows], len(rows) > max_rows)

    @abstractmethod
    def cancel(self) -> None:
        """Stops the queries that are running."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _query(self, sql: str, limit: int) -> tuple[list[str], Rows]:
        """The column names and the first `limit` rows."""

    @abstractmethod
    def _catalog(self) -> list[TableInfo]: ...

    @abstractmethod
    def _classify(self, error: Exception) -> Diagnosis: ...

    def _or_fail(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except LedgerError:
            raise
        except QueryFailed as failure:
            diagnosis = failure.diagnosis
        except Exception as error:  # drivers also raise built-in errors, and those quote values
            diagnosis = self._classify(error)
        # Raised out here so that the engine's error is not its context.
        raise QueryFailed(diagnosis)

    def _or_stop(self, work: Callable[[], T], problem: str) -> T:
        try:
            return self._or_fail(work)
        except QueryFailed as failure:
            raise LedgerError(f"{problem}: {REASONS[failure.kind]}.") from None
