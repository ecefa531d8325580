"""Sending a run's probes: each once, merged where they read the same rows, several at a time."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.tasks import Item, T, current_job, run_jobs
from pytest_ledger.warehouse import QueryFailed, Refused, Result, Warehouse

MAX_PROBE_ROWS = 100_000  # an IN list can ask about this many values at once
MAX_MERGED = 200  # engines limit how wide a result may be
ROWS_PER_CONNECTION = 4  # in progress at once, so that no connection stands idle
NOT_SENT = "not sent"


@dataclass(eq=False)
class RowSet:
    """Rows that aggregates are measured over. Those asked for in one round share a query."""

    select: Callable[[Mapping[str, exp.Expr]], exp.Select]  # given the aggregates by name
    wanted: dict[exp.Expr, None] = field(default_factory=dict)
    sent: dict[exp.Expr, tuple[Future[Answer], int]] = field(default_factory=dict)


class Scheduler:
    """One run's queries. With `dry_run`, they are recorded and never sent."""

    def __init__(self, warehouse: Warehouse, *, dry_run: bool = False) -> None:
        self.warehouse = warehouse
        self.dry_run = dry_run
        self.connection_lost = False
        self.tables: dict[Hashable, RowSet] = {}
        self._asked: dict[Hashable, Future[Answer]] = {}
        self._pool = ThreadPoolExecutor(warehouse.concurrency)

    def run(self, work: Callable[[Item], T], rows: Iterable[Item]) -> Iterator[T]:
        """`work` on each row, in order. Only code that runs under it can ask for probes."""
        with self._pool:
            try:
                yield from run_jobs(work, rows, ROWS_PER_CONNECTION * self.warehouse.concurrency)
            except BaseException:
                self._pool.shutdown(wait=False, cancel_futures=True)
                self.warehouse.cancel()
                raise

    def ask(self, probe: exp.Query) -> Answer:
        return current_job().wait([self._submit(probe)])[0]

    def ask_about(self, subject: Hashable, plan: Callable[[], exp.Query]) -> Answer:
        """Like `ask`, but a probe that many statements share is also built only once."""
        if subject not in self._asked:
            self._asked[subject] = self._submit(plan())
        return current_job().wait([self._asked[subject]])[0]

    def has_rows(self, table: exp.Table) -> bool:
        """False only for a table that is seen to be empty."""

        def plan() -> exp.Query:
            return trees.select({"n": trees.integer(1)}, table, limit=1)

        result = self.ask_about(("has rows", table.db, table.name), plan).result
        return result is None or bool(result.rows)

    def send(self, query: exp.Query, sql: str, max_rows: int) -> Answer:
        """Run a statement that the guard has accepted as `sql`, even if it has run before."""
        return current_job().wait([self._start(query, sql, max_rows)])[0]

    def why_invalid(self, sql: str) -> Answer:
        """What the engine holds against a statement, which it parses and does not execute."""

        def ask() -> Answer:
            fault = None if self.dry_run else self.warehouse.why_invalid(sql)
            return Answer(sql, None, fault.kind, fault.cause) if fault else Answer(sql, None)

        return current_job().wait([self._pool.submit(ask)])[0]

    def send_once(self, query: exp.Query, sql: str, max_rows: int) -> Answer:
        """Like `send`, for another way to write a statement, which several checks may try."""
        if (sql, max_rows) not in self._asked:
            self._asked[sql, max_rows] = self._start(query, sql, max_rows)
        return current_job().wait([self._asked[sql, max_rows]])[0]

    def measure(self, rows: RowSet, columns: Mapping[str, exp.Expr]) -> Answer:
        """One line of aggregates. The answer has no `sql`, since its query is a shared one."""
        rows.wanted |= {each: None for each in columns.values() if each not in rows.sent}
        current_job().pause()
        wanted, rows.wanted = list(rows.wanted), {}
        for start in range(0, len(wanted), MAX_MERGED):
            merged = wanted[start : start + MAX_MERGED]
            future = self._submit(rows.select(trees.numbered("m", (m.copy() for m in merged))))
            rows.sent |= {each: (future, place) for place, each in enumerate(merged)}
        futures, places = zip(*(rows.sent[each] for each in columns.values()), strict=True)
        answers = current_job().wait(futures)
        cells = [a.result.rows[0][n] for a, n in zip(answers, places, strict=True) if a.result]
        if len(cells) == len(columns):
            return Answer("", Result(list(columns), [tuple(cells)]))
        failure = next(answer.failure for answer in answers if answer.failure)
        if failure in (NOT_SENT, "timeout", "network"):  # it would fare no better alone
            return Answer("", None, failure)
        return self.ask(rows.select({name: each.copy() for name, each in columns.items()}))

    def _submit(self, probe: exp.Query) -> Future[Answer]:
        try:
            sql = self.warehouse.render(probe)
        except Refused as refusal:
            return self._pool.submit(Answer, "", None, refusal.rule)
        if sql not in self._asked:
            self._asked[sql] = self._start(probe, sql, MAX_PROBE_ROWS)
        return self._asked[sql]

    def _start(self, query: exp.Query, sql: str, max_rows: int) -> Future[Answer]:
        current_job().queries.append(sql)
        return self._pool.submit(self._execute, query, sql, max_rows)

    def _execute(self, query: exp.Query, sql: str, max_rows: int) -> Answer:
        if self.dry_run:
            return Answer(sql, None, NOT_SENT)
        try:
            return Answer(sql, self.warehouse.run(query, text=sql, max_rows=max_rows))
        except QueryFailed as failure:
            self.connection_lost |= failure.kind == "network"
            return Answer(sql, None, failure.kind, failure.cause)
