"""Sending each distinct probe once, whichever rows and threads ask for it."""

import csv
import io
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Generic, TypeVar

from sqlglot import exp

from pytest_ledger.warehouse import QueryFailed, Refused, Result, Warehouse

T = TypeVar("T")
MAX_PROBE_ROWS = 100_000  # an IN list can ask about this many values at once


@dataclass(frozen=True)
class Answer:
    """A probe and its result, which is None if it failed or was not sent."""

    sql: str
    result: Result | None
    failure: str | None = None

    @cached_property
    def counts(self) -> tuple[int, ...] | None:
        """The one line of a probe that only counts."""
        return tuple(int(cell or 0) for cell in self.result.rows[0]) if self.result else None

    @cached_property
    def csv(self) -> bytes:
        """Zero bytes stand for a probe that failed."""
        return as_csv([self.result.columns, *self.result.rows]) if self.result else b""

    @property
    def why_not(self) -> str:
        return f"its probe gave no answer ({self.failure})"


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in which no text is taken for a formula when a spreadsheet opens it."""
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(cell) for cell in row] for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


class Once(Generic[T]):
    """Values by key. Threads that want the same one wait for the first to make it."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, Lock] = {}
        self._values: dict[Hashable, T] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._locks.setdefault(key, Lock()):
            if key not in self._values:
                self._values[key] = make()
            return self._values[key]


class Prober:
    """One run's queries. With `dry_run`, they are recorded and never sent."""

    def __init__(self, warehouse: Warehouse, *, dry_run: bool = False) -> None:
        self.warehouse = warehouse
        self.dry_run = dry_run
        self.stopped = False
        self.connection_lost = False
        self._by_sql: Once[Answer] = Once()
        self._by_subject: Once[Answer] = Once()

    def ask(self, probe: exp.Query) -> Answer:
        try:
            sql = self.warehouse.render(probe)
        except Refused as refusal:
            return Answer("", None, refusal.rule)
        return self._by_sql.get(sql, lambda: self.send(probe, sql, MAX_PROBE_ROWS))

    def ask_about(self, subject: Hashable, plan: Callable[[], exp.Query]) -> Answer:
        """Like `ask`, but a probe that many statements share is also built only once."""
        return self._by_subject.get(subject, lambda: self.ask(plan()))

    def send(self, query: exp.Query, sql: str, max_rows: int) -> Answer:
        """Run a query that the guard has accepted as `sql`."""
        if self.dry_run or self.stopped:
            return Answer(sql, None, "not sent")
        try:
            return Answer(sql, self.warehouse.run(query, text=sql, max_rows=max_rows))
        except QueryFailed as failure:
            kind = failure.kind
            self.connection_lost |= kind == "network"
            return Answer(sql, None, kind)

    def stop(self) -> None:
        self.stopped = True
        self.warehouse.cancel()
