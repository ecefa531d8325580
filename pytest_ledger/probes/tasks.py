"""Running checks side by side in one thread, so that their probes can travel together.

A check is plain code that waits for an answer; a greenlet keeps its place meanwhile. The tasks of
one job move in rounds: each runs until it waits, and all go on once all are answered. Their order
therefore never depends on which answer came first.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

Item = TypeVar("Item")
T = TypeVar("T")


class Job(greenlet):
    """The tasks of one row. It runs a round each time it is switched to."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self.results: list[Any] = []
        self.awaited: list[Future[Any]] = []  # by this round
        self.stopped_by: str | None = None  # the limit that has left a query of its unsent
        self.queries: list[str] = []  # those that it was the first to ask for
        self._unstarted: deque[Callable[[], None]] = deque([lambda: self.results.append(work())])
        self._ready: deque[greenlet] = deque()
        self._paused: deque[greenlet] = deque()
        self._waiting: deque[greenlet] = deque()
        self._idle: deque[greenlet] = deque()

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

    def pause(self, *, until_idle: bool = False) -> None:
        """Go on once the other tasks have had their turn in this round, or have no more to do."""
        (self._idle if until_idle else self._paused).append(getcurrent())
        self.switch()

    def wait(self, futures: Sequence[Future[T]]) -> list[T]:
        self.awaited += futures
        self._waiting.append(getcurrent())
        self.switch()
        return [future.result() for future in futures]

    def _work(self) -> None:
        while self._unstarted:  # most tasks never wait, and need no greenlet of their own
            self._unstarted.popleft()()

    def _next_round(self) -> deque[greenlet]:
        if not self._waiting:
            self._ready, self._idle = self._idle, self._ready
            return self._ready
        assert self.parent is not None
        self.parent.switch()
        self._ready, self._waiting = self._waiting, self._ready
        return self._ready


def current_job() -> Job:
    job = getcurrent().parent
    assert isinstance(job, Job), "probes are asked for inside Scheduler.run"
    return job


def run_jobs(
    work: Callable[[Item], T], items: Iterable[Item], at_once: int, after_round: Callable[[], None]
) -> Iterator[T]:
    """`work` on each item, in order. A new one starts whenever the others all wait."""
    answered: SimpleQueue[Job] = SimpleQueue()
    unstarted, jobs, running = deque(items), deque[Job](), 0

    def advance(job: Job) -> None:
        while not (job.awaited or job.dead):
            job.switch()
            after_round()
            job.awaited = [future for future in job.awaited if not future.done()]
        for future in job.awaited:
            future.add_done_callback(lambda _: answered.put(job))

    while jobs or unstarted:
        if unstarted and running < at_once and answered.empty():
            jobs.append(job := Job(partial(work, unstarted.popleft())))
            running += 1
        else:
            job = answered.get()
            job.awaited.pop()  # only their number matters now
        if not job.awaited:
            advance(job)
            running -= job.dead
        while jobs and jobs[0].dead:
            yield jobs.popleft().results[0]


def run_in_turn(
    work: Callable[[Item], T],
    items: Iterable[Item],
    at_once: Callable[[], int],
    after_round: Callable[[], None],
) -> Iterator[T]:
    """As `run_jobs`, with the rounds of all jobs in an order that timing cannot change."""
    unstarted, jobs, running = deque(items), deque[Job](), deque[Job]()
    while jobs or unstarted:
        if unstarted and len(running) < at_once():
            jobs.append(job := Job(partial(work, unstarted.popleft())))
        else:
            job = running.popleft()
        wait(job.awaited)
        job.awaited = []
        job.switch()
        after_round()
        running += [] if job.dead else [job]
        while jobs and jobs[0].dead:
            yield jobs.popleft().results[0]
