"""What every engine's connection does."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from sqlglot import exp

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse import guard
from pytest_ledger.warehouse.catalog import TableInfo
from pytest_ledger.warehouse.failures import OWN_FAULTS, REASONS, Diagnosis, QueryFailed

T = TypeVar("T")
Rows = list[tuple[Any, ...]]

MAX_RESULT_CHARACTERS = 20_000_000
_SMALL = {int, float, bool, type(None)}


@dataclass(frozen=True, slots=True)
class Result:
    columns: list[str]
    rows: Rows
    truncated: bool = False

    @classmethod
    def read(cls, columns: Iterable[str], rows: Iterable[tuple[Any, ...]], max_rows: int) -> Self:
        """The first `max_rows` of a stream of rows, or fewer if they are very large."""
        names, kept, size = list(columns), Rows(), 0
        for row in rows:
            if len(kept) == max_rows or size > MAX_RESULT_CHARACTERS:
                return cls(names, kept, truncated=True)
            kept.append(row)
            if not _SMALL.issuperset(map(type, row)):
                size += sum(map(_characters, row))
        return cls(names, kept)


def _characters(cell: object) -> int:
    if isinstance(cell, (str, bytes)):
        return len(cell)
    return len(repr(cell)) if isinstance(cell, (list, dict)) else 0


@dataclass(frozen=True, slots=True)
class Options:
    """The arguments of `open_warehouse`."""

    time_limit: float
    jobs: int | None
    max_bytes: int | None
    connect_args: Mapping[str, Any] = field(repr=False)


class Warehouse(ABC):
    """A read-only connection, safe to call from any thread."""

    dialect: str  # sqlglot's name
    concurrency = 1  # how many queries can run at once
    consistent = False  # whether the queries of the latest `snapshot` all saw the same data
    bytes_billed: int | None = None  # so far, where the engine says
    takes_connect_args = False
    is_remote = False  # whether each query costs a round trip
    cheap_scan = 0  # rows; a table this small is scanned once for all, though it counts as large
    locks_a_file = True  # until it is released
    reads_on_demand = False  # whether `look_for` narrows the catalog

    def __init__(self, label: str, options: Options) -> None:
        self.label = label  # safe to print
        self.time_limit = options.time_limit
        self.sent = 0  # queries so far
        self._options = options
        self._counting = threading.Lock()
        self._tables: list[TableInfo] | None = None
        self._snapshots = 0  # how many `snapshot` blocks are open
        self._snapshot_turn = threading.RLock()
        self._version_read = self._version()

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

    def look_for(self, texts: Iterable[str]) -> bool:
        """Says which statements are to be checked, and returns whether `tables` has changed.

        Where each table costs a call, `tables` from then on holds only those that some text has
        named, and what their views and foreign keys lead to.
        """
        return False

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
        return self._or_fail(lambda: self._query(sql, max_rows))

    def why_invalid(self, sql: str) -> QueryFailed | None:
        """The fault that the engine finds in a statement that we cannot read, if it finds one.

        The engine parses the text and never executes it, so the guard need not have accepted it.
        """
        if not guard.is_meant_as_a_query(sql):
            return None
        try:
            self._or_fail(lambda: self._prepare(sql))
        except QueryFailed as failure:
            return failure if failure.kind in OWN_FAULTS else None
        return None

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Within this block, queries see the data of one moment if `consistent` is true."""
        with self._snapshot_turn:
            if not self._snapshots:
                self.consistent = self._or_stop(self._begin_snapshot, f"Cannot read {self.label}")
            self._snapshots += 1
        try:
            yield
        finally:
            with self._snapshot_turn:
                self._snapshots -= 1
                if not self._snapshots:
                    self._end_snapshot()

    def release(self) -> None:
        """Lets go of the file or the connections until the next query, unless in a snapshot."""
        with self._snapshot_turn:
            if not self._snapshots:
                self._release()

    def refresh(self) -> bool:
        """Catches up with changed tables and files, and says whether `tables` has changed."""
        version, before = self._version(), self._tables
        if version is not None and version == self._version_read:
            return False
        self._tables = None
        with self._snapshot_turn:
            if not self._snapshots:
                self._reload()
                self._version_read = version
        try:
            return self.tables() != before and before is not None
        except BaseException:
            self._tables, self._version_read = before, None  # so that the next call still tells
            raise

    @abstractmethod
    def cancel(self) -> None:
        """Stops the queries that are running."""

    def close(self) -> None:
        self.cancel()
        self._release()

    @abstractmethod
    def _query(self, sql: str, max_rows: int) -> Result: ...

    @abstractmethod
    def _prepare(self, sql: str) -> None:
        """Has the engine compile `sql` without executing it, where it can."""

    @abstractmethod
    def _catalog(self) -> list[TableInfo]: ...

    @abstractmethod
    def _classify(self, error: Exception) -> Diagnosis: ...

    @abstractmethod
    def _begin_snapshot(self) -> bool:
        """Whether the engine holds one."""

    @abstractmethod
    def _end_snapshot(self) -> None: ...

    @abstractmethod
    def _release(self) -> None: ...

    def _reload(self) -> None:
        """Forgets what was loaded from files that have since changed."""
        self._release()

    def _version(self) -> Hashable:
        """A cheap value that changes whenever the tables do, or None if there is none."""
        return None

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
