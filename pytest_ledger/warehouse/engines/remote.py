"""What engines behind a socket share: no call waits for ever, and a lost connection stays lost."""

import threading
import time
from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress

from pytest_ledger.warehouse.base import Rows, T, Warehouse
from pytest_ledger.warehouse.catalog import TableInfo
from pytest_ledger.warehouse.failures import QueryFailed

THREAD_NAME = "ledger-warehouse"
CONNECT_SECONDS = 10
CATALOG_SECONDS = 300
GRACE_SECONDS = 5.0  # for a server to answer a cancel


class Remote(Warehouse):
    """Drivers block on a silent server, so each call runs on a thread that can be left behind."""

    connect_seconds: float = CONNECT_SECONDS + GRACE_SECONDS

    def __init__(self, url: str, label: str, time_limit: float) -> None:
        super().__init__(label, time_limit)
        self._url = url
        self._turn = threading.Lock()
        self._lost = self._cancelled = False
        self._or_stop(self._connect_in_time, f"Cannot open {label}")

    def cancel(self) -> None:
        if self._turn.locked():
            self._cancelled = True
            wait([_start(self._interrupt)], GRACE_SECONDS)

    def close(self) -> None:
        self.cancel()
        wait([_start(self._disconnect)], 0 if self._lost else GRACE_SECONDS)
        self._lost = True

    @abstractmethod
    def _connect(self) -> None: ...

    @abstractmethod
    def _fetch(self, sql: str, limit: int) -> tuple[list[str], Rows]: ...

    @abstractmethod
    def _fetch_catalog(self) -> list[TableInfo]: ...

    @abstractmethod
    def _interrupt(self) -> None: ...

    @abstractmethod
    def _disconnect(self) -> None: ...

    def _recover(self) -> bool:
        """Whether later queries can run, after one that ignored its cancel."""
        return False

    def _connect_in_time(self) -> None:
        connecting = _start(self._connect)
        if not wait([connecting], self.connect_seconds).done:
            raise QueryFailed("network")
        connecting.result()

    def _query(self, sql: str, limit: int) -> tuple[list[str], Rows]:
        return self._within(self.time_limit, lambda: self._fetch(sql, limit))

    def _catalog(self) -> list[TableInfo]:
        return self._within(max(self.time_limit, CATALOG_SECONDS), self._fetch_catalog)

    def _within(self, seconds: float, work: Callable[[], T]) -> T:
        with self._turn:
            if self._lost:
                raise QueryFailed("network")
            self._cancelled = False
            running = _start(lambda: self._or_fail(work))
            try:
                in_time = bool(wait([running], seconds).done)
            finally:  # also on Ctrl-C
                if not running.done():
                    self._stop(running)
            if not in_time:
                raise QueryFailed("network" if self._lost else "timeout")
            try:
                return running.result()
            except QueryFailed as failure:
                self._lost = failure.kind == "network"
                if self._cancelled and not self._lost:
                    raise QueryFailed("timeout") from None
                raise

    def _stop(self, running: Future[T]) -> None:
        self._lost = True  # until shown otherwise, in case Ctrl-C comes again
        deadline = time.monotonic() + GRACE_SECONDS
        # A cancel that comes before the query starts is lost, so repeat it. Waiting for each one
        # keeps it from landing on the next query.
        while not running.done() and (left := deadline - time.monotonic()) > 0:
            wait([_start(self._interrupt)], left)
            wait([running], min(left, 0.5))
        with suppress(Exception):
            self._lost = not (running.done() or self._recover())


def _start(work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's, this thread does not keep the process from exiting."""
    future: Future[T] = Future()

    def finish() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=finish, name=THREAD_NAME, daemon=True).start()
    return future
