"""Running checks side by side in one thread, so that their probes can travel together.

A check is plain code that waits for an answer; a greenlet keeps its place meanwhile. The tasks of
one job move in rounds: each runs until it waits, and all go on once all are answered. Their order
therefore never depends on which answer came first.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

Item = TypeVar("Item")
T = TypeVar("T")


class Job(greenlet):
    """The tasks of one row. It runs a round each time it is switched to."""

    def __init__(self, work: Callable[[], Any], answered: SimpleQueue[Job]) -> None:
        self.results: list[Any] = []
        self.awaited = 0
        self.queries: list[str] = []  # those that it was the first to ask for
        self._answered = answered
        self._unstarted: deque[Callable[[], None]] = deque([lambda: self.results.append(work())])
        self._ready: deque[greenlet] = deque()
        self._paused: deque[greenlet] = deque()
        self._waiting: deque[greenlet] = deque()

    def run(self) -> None:
        while not self.results:
            if self._ready or not self._unstarted:
                (self._ready or self._paused or self._next_round()).popleft().switch()
            else:
                greenlet(self._work).switch()

    def each(self, work: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
        """`work` on each item, side by side. Raises the first item's error, once all are done."""
        items, caller = list(items), getcurrent()
        if len(items) < 2:
            return list(map(work, items))
        results: dict[int, T] = {}
        errors: dict[int, Exception] = {}

        def task(place: int) -> None:
            try:
                results[place] = work(items[place])
            except Exception as error:
                errors[place] = error
            if len(results) + len(errors) == len(items):
                self._ready.append(caller)

        self._unstarted += (partial(task, place) for place in range(len(items)))
        self.switch()
        if errors:
            raise errors[min(errors)]
        return [results[place] for place in range(len(items))]

    def pause(self) -> None:
        """Go on once the other tasks have had their turn in this round."""
        self._paused.append(getcurrent())
        self.switch()

    def wait(self, futures: Sequence[Future[T]]) -> list[T]:
        for future in futures:
            if not future.done():
                self.awaited += 1
                future.add_done_callback(lambda _: self._answered.put(self))
        self._waiting.append(getcurrent())
        self.switch()
        return [future.result() for future in futures]

    def _work(self) -> None:
        while self._unstarted:  # most tasks never wait, and need no greenlet of their own
            self._unstarted.popleft()()

    def _next_round(self) -> deque[greenlet]:
        if self.awaited and self.parent is not None:
            self.parent.switch()
        self._ready, self._waiting = self._waiting, self._ready
        return self._ready


def current_job() -> Job:
    job = getcurrent().parent
    assert isinstance(job, Job), "probes are asked for inside Scheduler.run"
    return job


def run_jobs(work: Callable[[Item], T], items: Iterable[Item], at_once: int) -> Iterator[T]:
    """`work` on each item, in order. A new one starts whenever the others all wait."""
    answered: SimpleQueue[Job] = SimpleQueue()
    unstarted, jobs, running = deque(items), deque[Job](), 0
    while jobs or unstarted:
        if unstarted and running < at_once and answered.empty():
            jobs.append(job := Job(partial(work, unstarted.popleft()), answered))
            running += 1
        else:
            job = answered.get()
            job.awaited -= 1
        if not job.awaited:
            job.switch()
            running -= job.dead
        while jobs and jobs[0].dead:
            yield jobs.popleft().results[0]
