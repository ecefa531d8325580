"""Sending a run's probes: each once, merged where that saves work, several at a time."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.merging import Probe, gives_one_line, side_by_side, split
from pytest_ledger.probes.tasks import Item, T, current_job, run_in_turn, run_jobs
from pytest_ledger.sql.tables import LARGE_TABLE
from pytest_ledger.warehouse import QueryFailed, Refused, Result, Warehouse

MAX_PROBE_ROWS = 100_000  # an IN list can ask about this many values at once
MAX_MERGED = 200  # engines limit how wide a result may be
MAX_SIDE_BY_SIDE = 12  # probes in one query; planning a wider join costs more than it saves
ROWS_PER_CONNECTION = 8  # in progress at once, so that no connection stands idle
QUERIES_PER_ROW = 50  # are set aside under a limit, so that rows which start can finish
MAX_ROWS_UNDER_A_LIMIT = 32
NOT_SENT = "not sent"
LIMITS = ("query_limit", "byte_limit")
UNANSWERED = (NOT_SENT, "timeout", "network", *LIMITS)  # through no fault of the query's

_Held = tuple[Probe, Future[Answer]]


@dataclass(eq=False)
class RowSet:
    """Rows that aggregates are measured over. Those asked for in one round share a query."""

    select: Callable[[Mapping[str, exp.Expr]], exp.Select]  # given the aggregates by name
    is_large: bool = False  # so one pass over them is worth waiting for
    wanted: dict[exp.Expr, None] = field(default_factory=dict)
    sent: dict[exp.Expr, tuple[Future[Answer], int]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Unmerged(Answer):
    """For each member of a merged query that failed, which must now go alone."""

    query: exp.Query = field(kw_only=True)


class Scheduler:
    """One run's queries. With `dry_run`, they are recorded and never sent."""

    def __init__(
        self, warehouse: Warehouse, *, dry_run: bool = False, max_queries: int | None = None
    ) -> None:
        self.warehouse = warehouse
        self.dry_run = dry_run
        self.connection_lost = False
        self.tables: dict[Hashable, RowSet] = {}
        self._left = math.inf if max_queries is None else max_queries
        self._asked: dict[Hashable, Future[Answer]] = {}
        self._pool = ThreadPoolExecutor(warehouse.concurrency)
        self._held: list[_Held] = []  # until the end of this round
        self._queued: deque[_Held] = deque()  # and then until a connection is free

    def run(self, work: Callable[[Item], T], rows: Iterable[Item]) -> Iterator[T]:
        """`work` on each row, in order. Only code that runs under it can ask for probes."""
        with self._pool:
            try:
                if self._left == math.inf:
                    at_once = ROWS_PER_CONNECTION * self.warehouse.concurrency
                    yield from run_jobs(work, rows, at_once, self._send_held)
                else:  # which queries are left out must not depend on which answer came first
                    yield from run_in_turn(work, rows, self._rows_affordable, self._send_held)
            except BaseException:
                self._pool.shutdown(wait=False, cancel_futures=True)
                self.warehouse.cancel()
                raise

    def ask(self, probe: exp.Query) -> Answer:
        return self._wait([self._submit(probe)])[0]

    def ask_about(self, subject: Hashable, plan: Callable[[], exp.Query]) -> Answer:
        """Like `ask`, but a probe that many statements share is also built only once."""
        if subject not in self._asked:
            self._asked[subject] = self._submit(plan())
        return self._wait([self._asked[subject]])[0]

    def ask_together(self, *probes: exp.Query) -> list[Answer]:
        """Probes of one line whose answers are to be compared, and so must see the same data."""
        if self.warehouse.consistent or self.dry_run:
            return self._wait(list(map(self._submit, probes)))
        members = [Probe(each, self.warehouse.render(each)) for each in probes]
        (answer,) = self._wait([self._submit(side_by_side(members))])
        return split(answer, members)

    def has_rows(self, table: exp.Table) -> bool:
        """False only for a table that is seen to be empty."""

        def plan() -> exp.Query:
            return trees.select({"n": trees.integer(1)}, table, limit=1)

        result = self.ask_about(("has rows", table.db, table.name), plan).result
        return result is None or bool(result.rows)

    def send(self, query: exp.Query, sql: str, max_rows: int) -> Answer:
        """Run a statement that the guard has accepted as `sql`. A fix may have run already."""
        tried = self._asked.get((sql, max_rows)) if self.warehouse.consistent else None
        return self._wait([tried or self._start(query, sql, max_rows)])[0]

    def send_again(self, query: exp.Query, sql: str, max_rows: int) -> Answer:
        """A run of its own, to see whether a statement gives the same rows twice."""
        if ("again", sql) not in self._asked:
            self._asked["again", sql] = self._start(query, sql, max_rows)
        return self._wait([self._asked["again", sql]])[0]

    def why_invalid(self, sql: str) -> Answer:
        """What the engine holds against a statement, which it parses and does not execute."""

        def ask() -> Answer:
            fault = None if self.dry_run else self.warehouse.why_invalid(sql)
            return Answer(sql, None, fault.kind, fault.cause) if fault else Answer(sql, None)

        return self._wait([self._pool.submit(ask)])[0]

    def send_once(self, sql: str, vet: Callable[[], exp.Query], max_rows: int) -> Answer:
        """Like `send`, for another way to write a statement, which several checks may try."""
        return self._wait(
            [self._asked.get((sql, max_rows)) or self._start_once(vet(), sql, max_rows)]
        )[0]

    def measure(self, rows: RowSet, columns: Mapping[str, exp.Expr]) -> Answer:
        """One line of aggregates. The answer has no `sql`, since its query is a shared one."""
        if missing := {each: None for each in columns.values() if each not in rows.sent}:
            rows.wanted |= missing
            current_job().pause(until_idle=rows.is_large)
        wanted, rows.wanted = (list(rows.wanted), {}) if missing else ([], rows.wanted)
        for start in range(0, len(wanted), MAX_MERGED):
            merged = wanted[start : start + MAX_MERGED]
            future = self._submit(rows.select(trees.numbered("m", (m.copy() for m in merged))))
            rows.sent |= {each: (future, place) for place, each in enumerate(merged)}
        futures, places = zip(*(rows.sent[each] for each in columns.values()), strict=True)
        answers = self._wait(futures)
        cells = [a.result.rows[0][n] for a, n in zip(answers, places, strict=True) if a.result]
        if len(cells) == len(columns):
            return Answer("", Result(list(columns), [tuple(cells)]))
        failure = next(answer.failure for answer in answers if answer.failure)
        if failure in UNANSWERED:  # it would fare no better alone
            return Answer("", None, failure)
        return self.ask(rows.select({name: each.copy() for name, each in columns.items()}))

    def _wait(self, futures: Sequence[Future[Answer]]) -> list[Answer]:
        job = current_job()
        answers = job.wait(futures)
        if any(isinstance(answer, _Unmerged) for answer in answers):
            answers = job.wait(
                [
                    self._start_once(a.query, a.sql, MAX_PROBE_ROWS)
                    if isinstance(a, _Unmerged)
                    else future
                    for a, future in zip(answers, futures, strict=True)
                ]
            )
        for answer in answers:
            if answer.failure in LIMITS:
                job.stopped_by = answer.failure
        return answers

    def _submit(self, probe: exp.Query) -> Future[Answer]:
        waits = self._saves_a_round_trip(probe)  # rendering may rewrite the probe
        try:
            sql = self.warehouse.render(probe)
        except Refused as refusal:
            return self._pool.submit(Answer, "", None, refusal.rule)
        if sql not in self._asked:
            self._asked[sql] = Future() if waits else self._start(probe, sql, MAX_PROBE_ROWS)
            self._held += [(Probe(probe, sql), self._asked[sql])] if waits else []
        return self._asked[sql]

    def _saves_a_round_trip(self, probe: exp.Query) -> bool:
        """Probes of large tables go alone, since each then has a connection to itself."""
        if not self.warehouse.is_remote or self.dry_run or not gives_one_line(probe):
            return False
        large = self._large_tables
        return not (large and any(each.name.lower() in large for each in probe.find_all(exp.Table)))

    @cached_property
    def _large_tables(self) -> set[str]:
        return {t.name.lower() for t in self.warehouse.tables() if (t.rows or 0) > LARGE_TABLE}

    def _send_held(self) -> None:
        """With no limit to count for, a query takes along whatever else waits for a connection."""
        held, self._held = self._held, []
        for start in range(0, len(held), MAX_SIDE_BY_SIDE):
            queue = self._queued if self._left == math.inf else deque()
            queue += held[start : start + MAX_SIDE_BY_SIDE]
            self._pool.submit(self._execute_some, queue, self._spend())

    def _rows_affordable(self) -> int:
        return max(1, min(int(self._left) // QUERIES_PER_ROW, MAX_ROWS_UNDER_A_LIMIT))

    def _spend(self) -> bool:
        self._left -= 1
        return self._left >= 0

    def _start_once(self, query: exp.Query, sql: str, max_rows: int) -> Future[Answer]:
        if (sql, max_rows) not in self._asked:
            self._asked[sql, max_rows] = self._start(query, sql, max_rows)
        return self._asked[sql, max_rows]

    def _start(self, query: exp.Query, sql: str, max_rows: int) -> Future[Answer]:
        current_job().queries.append(sql)
        return self._pool.submit(self._execute, query, sql, max_rows, self._spend())

    def _execute_some(self, queue: deque[_Held], allowed: bool) -> None:
        held: list[_Held] = []
        with suppress(IndexError):
            while len(held) < MAX_SIDE_BY_SIDE:
                held.append(queue.popleft())
        members = [probe for probe, _ in held]
        try:
            if len(members) < 2 or not allowed:
                answers = [self._execute(*each, MAX_PROBE_ROWS, allowed) for each in members]
            else:
                merged = side_by_side(members)
                answer = self._execute(merged, self.warehouse.render(merged), 1, allowed)
                answers = split(answer, members)
                if answer.failure not in (None, "network"):
                    answers = [_Unmerged(each.sql, None, query=each.query) for each in members]
        except BaseException as error:
            for _, future in held:
                future.set_exception(error)
        else:
            for (_, future), answer in zip(held, answers, strict=True):
                future.set_result(answer)

    def _execute(self, query: exp.Query, sql: str, max_rows: int, allowed: bool) -> Answer:
        if self.dry_run or not allowed:
            return Answer(sql, None, NOT_SENT if self.dry_run else "query_limit")
        try:
            return Answer(sql, self.warehouse.run(query, text=sql, max_rows=max_rows))
        except QueryFailed as failure:
            self.connection_lost |= failure.kind == "network"
            return Answer(sql, None, failure.kind, failure.cause)
