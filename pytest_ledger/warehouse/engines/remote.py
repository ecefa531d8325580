"""What engines behind a socket share: several connections, and no call that waits for ever."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Generic

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse.base import Options, Result, T, Warehouse
from pytest_ledger.warehouse.catalog import TableInfo
from pytest_ledger.warehouse.engines.pool import C, Pool, start
from pytest_ledger.warehouse.failures import QueryFailed

TAG = "pytest-ledger"  # by which an administrator finds our queries
DEFAULT_JOBS = 8
CONNECT_SECONDS = 10
CATALOG_SECONDS = 300
GRACE_SECONDS = 5.0  # for a server to answer a cancel


class Remote(Warehouse, Generic[C]):
    """Drivers block on a silent server, so each call runs on a thread that can be left behind.

    A lost connection is replaced. If that fails, or its snapshot went with it, the rest of the
    `snapshot` block fails at once, so that a dead server costs one wait and not one a query.
    """

    is_remote = True
    locks_a_file = False
    connect_seconds: float = CONNECT_SECONDS + GRACE_SECONDS
    concurrency = DEFAULT_JOBS
    takes_connect_args = True

    def __init__(self, url: str, label: str, options: Options) -> None:
        super().__init__(label, options)
        # Queries that ran together could each spend all that is left of a limit on bytes.
        self.concurrency = 1 if options.max_bytes else options.jobs or self.concurrency
        self._url = url
        self._holder: C | None = None  # the connection whose transaction holds the snapshot
        self._spare: list[C] = []  # idle connections that have not joined the snapshot
        self._lost = False
        self._cancels = 0
        self._pool = self._new_pool([self._or_stop(self._connect_in_time, f"Cannot open {label}")])

    def cancel(self) -> None:
        self._cancels += 1
        wait([start(partial(self._interrupt, busy)) for busy in self._pool.cancel()], GRACE_SECONDS)

    @abstractmethod
    def _connect(self) -> C: ...

    @abstractmethod
    def _fetch(self, connection: C, sql: str, max_rows: int) -> Result: ...

    @abstractmethod
    def _fetch_catalog(self, connection: C) -> list[TableInfo]: ...

    @abstractmethod
    def _interrupt(self, connection: C) -> None: ...

    @abstractmethod
    def _disconnect(self, connection: C) -> None: ...

    def _compile(self, connection: C, sql: str) -> None:
        """Has the server compile `sql` without executing it, where it can."""

    def _hold_snapshot(self, connection: C) -> bool:
        """Whether the connection now keeps seeing the data of this moment."""
        return False

    def _join_snapshot(self, connection: C) -> None:
        """Raises unless this connection can see what the holder sees."""

    def _can_share_snapshot(self) -> bool:
        return False

    def _drop_snapshot(self, connection: C) -> None:
        """Ends the holder's transaction."""

    def _query(self, sql: str, max_rows: int) -> Result:
        tagged = f"/* {TAG} */ {sql}"
        return self._use(self.time_limit, lambda it: self._fetch(it, tagged, max_rows))

    def _prepare(self, sql: str) -> None:
        self._use(self.time_limit, lambda it: self._compile(it, sql))

    def _catalog(self) -> list[TableInfo]:
        return self._use(max(self.time_limit, CATALOG_SECONDS), self._fetch_catalog)

    def _begin_snapshot(self) -> bool:
        holder = self._use(self.connect_seconds, lambda it: it if self._hold_snapshot(it) else None)
        if holder is None:
            return False
        self._holder = holder
        self._spare = [other for other in self._pool.close() if other is not holder]
        # The holder runs queries too, so a run goes on if a pooler has no connection to spare.
        size = self.concurrency if self._can_share_snapshot() else 1
        self._pool = Pool(size, self._joined, self._disconnect, [holder])
        return True

    def _joined(self) -> C:
        if not self._can_share_snapshot():
            raise QueryFailed("network")
        try:
            connection = self._spare.pop()
        except IndexError:
            connection = self._connect_in_time()
        try:
            self._within(self.connect_seconds, connection, self._join_snapshot)
        except QueryFailed:
            self._hang_up([connection], patience=0)
            raise
        return connection

    def _end_snapshot(self) -> None:
        holder, was_lost, self._lost = self._holder, self._lost, False
        if holder is None:
            return
        idle, self._spare = self._pool.close() + self._spare, []
        try:
            if was_lost or holder not in idle:
                raise QueryFailed("network")
            self._within(GRACE_SECONDS, holder, self._drop_snapshot)
        except QueryFailed:
            self._hang_up(idle, patience=0)
            idle = []
        finally:
            self._holder, self._pool = None, self._new_pool(idle)

    def _release(self) -> None:
        self._replace(self._pool, patience=GRACE_SECONDS)

    def _reload(self) -> None:
        pass  # a server's connections see its changes

    def _new_pool(self, idle: Iterable[C] = ()) -> Pool[C]:
        return Pool(self.concurrency, self._connect_in_time, self._disconnect, idle)

    def _replace(self, pool: Pool[C], patience: float = 0) -> None:
        if self._pool is pool:
            self._pool = self._new_pool()
        self._hang_up(pool.close(), patience)

    def _hang_up(self, connections: Iterable[C], patience: float) -> None:
        wait([start(partial(self._disconnect, each)) for each in connections], patience)

    def _connect_in_time(self) -> C:
        connecting = start(lambda: self._or_fail(self._connect))
        if wait([connecting], self.connect_seconds).done:
            return connecting.result()
        connecting.add_done_callback(lambda late: start(lambda: self._disconnect(late.result())))
        raise QueryFailed("network")

    def _use(self, seconds: float, work: Callable[[C], T], *, may_retry: bool = True) -> T:
        if self._lost:
            raise QueryFailed("network")
        pool = self._pool
        try:
            connection = pool.take()
        except (QueryFailed, LedgerError) as refusal:
            if getattr(refusal, "kind", None) != "timeout":
                self._lose(pool)
            if self._lost:
                raise QueryFailed("network") from None
            raise
        is_broken = True  # until shown otherwise, as on Ctrl-C
        try:
            if self._lost:
                raise QueryFailed("network")
            answer = self._within(seconds, connection, work)
            is_broken = False
            return answer
        except _Silent:
            if connection is not self._holder and self._answers():
                raise QueryFailed("timeout") from None
        except QueryFailed as failure:
            is_broken = failure.kind == "network"
            if not is_broken:
                raise
            if may_retry and self._holder is None:  # servers drop connections that lie idle
                self._replace(pool)
                return self._use(seconds, work, may_retry=False)
        finally:
            pool.give_back(connection, is_broken=is_broken)
        self._lose(pool)
        raise QueryFailed("network")

    def _lose(self, pool: Pool[C]) -> None:
        self._lost = bool(self._snapshots)
        if self._holder is None:
            self._replace(pool)

    def _answers(self) -> bool:
        with suppress(QueryFailed):
            self._hang_up([self._connect_in_time()], patience=0)
            return True
        return False

    def _within(self, seconds: float, connection: C, work: Callable[[C], T]) -> T:
        cancels = self._cancels
        running = start(lambda: self._or_fail(lambda: work(connection)))
        try:
            in_time = bool(wait([running], seconds).done)
        finally:  # also on Ctrl-C
            self._stop(connection, running)
        if not in_time:
            raise QueryFailed("timeout") if running.done() else _Silent("network")
        try:
            return running.result()
        except QueryFailed as failure:
            if cancels != self._cancels and failure.kind != "network":
                raise QueryFailed("timeout") from None
            raise

    def _stop(self, connection: C, running: Future[T]) -> None:
        deadline = time.monotonic() + GRACE_SECONDS
        # A cancel that comes before the query starts is lost, so repeat it. Waiting for each one
        # keeps it from landing on the next query.
        while not running.done() and (left := deadline - time.monotonic()) > 0:
            wait([start(lambda: self._interrupt(connection))], left)
            wait([running], min(left, 0.5))


class _Silent(QueryFailed):
    """A query ignored its cancel."""
