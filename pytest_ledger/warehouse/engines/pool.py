"""Connections that are opened in the background, and only while queries are waiting for one."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Generic, TypeVar

from pytest_ledger.warehouse.base import T
from pytest_ledger.warehouse.failures import QueryFailed

C = TypeVar("C")
THREAD_NAME = "ledger-warehouse"


class Pool(Generic[C]):
    """Once the server refuses a connection, the pool makes do with those that it has."""

    def __init__(
        self,
        size: int,
        connect: Callable[[], C],
        disconnect: Callable[[C], object],
        idle: Iterable[C] = (),
    ) -> None:
        self._size, self._connect, self._disconnect = size, connect, disconnect
        self._changed = threading.Condition()
        self._idle = list(idle)
        self._busy: list[C] = []
        self._opening = self._waiting = self._cancels = 0
        self._refusal: Exception | None = None
        self._closed = False

    def take(self) -> C:
        """Whichever connection is free first. Raises the refusal if none ever will be."""
        with self._changed:
            cancels = self._cancels
            self._waiting += 1
            try:
                while cancels == self._cancels:
                    if self._idle:
                        self._busy.append(self._idle.pop())
                        return self._busy[-1]
                    held = len(self._busy) + self._opening
                    if self._refusal and not held:
                        raise self._refusal
                    if not self._refusal and held < self._size and self._opening < self._waiting:
                        self._opening += 1
                        start(self._open)
                    self._changed.wait()
            finally:
                self._waiting -= 1
        raise QueryFailed("timeout")

    def give_back(self, connection: C, *, is_broken: bool = False) -> None:
        with self._changed:
            self._busy.remove(connection)
            if is_broken or (self._closed and not self._waiting):
                start(lambda: self._disconnect(connection))
            else:
                self._idle.append(connection)
            self._changed.notify_all()

    def cancel(self) -> list[C]:
        """Turns away the queries that are waiting, and returns the connections of the others."""
        with self._changed:
            self._cancels += 1
            self._changed.notify_all()
            return list(self._busy)

    def close(self) -> list[C]:
        """Hands over the idle connections. The others are disconnected as they come back."""
        with self._changed:
            self._closed = True
            idle, self._idle = self._idle, []
            self._changed.notify_all()
            return idle

    def _open(self) -> None:
        try:
            connection = self._connect()
        except Exception as refusal:
            with self._changed:
                self._opening -= 1
                self._refusal = refusal
                self._changed.notify_all()
        else:
            with self._changed:
                self._opening -= 1
                self._busy.append(connection)
                self.give_back(connection)


def start(work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's, this thread does not keep the process from exiting."""
    future: Future[T] = Future()

    def finish() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=finish, name=THREAD_NAME, daemon=True).start()
    return future
