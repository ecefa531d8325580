"""Several statements to PostgreSQL in one round trip.

psycopg's own pipelines wait for the server after a failure, and hold each whole result in memory.
"""

import selectors
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import psycopg
from psycopg.adapt import Transformer
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGconn, PGresult

from pytest_ledger.warehouse.base import Result

Connection = psycopg.Connection[Any]


class Unexecuted(str):
    """A statement that the server only parses."""


def exchange(
    connection: Connection, statements: Sequence[str], ending: str | None, max_rows: int | None
) -> tuple[list[Result], Exception | None]:
    """The results up to the first error, and that error. `ending` is run in either case."""
    wire = connection.pgconn
    batches = [statements, [ending]] if ending else [statements]
    encoded = [[(each, each.encode()) for each in batch] for batch in batches]
    wire.enter_pipeline_mode()
    for batch in encoded:
        for statement, text in batch:
            if isinstance(statement, Unexecuted):
                wire.send_prepare(b"", text)
            else:
                wire.send_query_params(text, None)
        wire.pipeline_sync()
    while wire.flush():
        _wait(wire, selectors.EVENT_READ | selectors.EVENT_WRITE)
    results: list[Result] = []
    failure: Exception | None = None
    for batch in encoded:
        for _ in batch:
            parts = _parts(wire)
            if not failure:
                try:
                    results.append(_read(connection, parts, max_rows))
                except Exception as error:
                    failure = error
            for _ in parts:  # what was not wanted must still be taken off the line
                pass
        _next_part(wire)  # the batch's end
    wire.exit_pipeline_mode()
    return results[: len(statements)], failure


def _read(connection: Connection, parts: Iterator[PGresult], max_rows: int | None) -> Result:
    first = next(parts)
    loader = Transformer(connection)
    loader.set_pgresult(first)

    def rows() -> Iterator[tuple[Any, ...]]:
        for part in chain([first], parts):
            if part.status == ExecStatus.FATAL_ERROR:
                raise psycopg.errors.error_from_result(part)
            loader.set_pgresult(part, set_loaders=False)
            yield from loader.load_rows(0, part.ntuples, tuple)

    columns = [(first.fname(place) or b"").decode() for place in range(first.nfields)]
    if max_rows is None:
        return Result(columns, list(rows()))
    return Result.read(columns, rows(), max_rows)


def _parts(wire: PGconn) -> Iterator[PGresult]:
    """One statement's answer, a row at a time."""
    with suppress(psycopg.OperationalError):  # a statement that an earlier error has skipped
        wire.set_single_row_mode()
    while (part := _next_part(wire)) is not None:
        yield part


def _next_part(wire: PGconn) -> PGresult | None:
    while wire.is_busy():
        _wait(wire, selectors.EVENT_READ)
    return wire.get_result()


def _wait(wire: PGconn, events: int) -> None:
    with selectors.DefaultSelector() as selector:
        selector.register(wire.socket, events)
        selector.select(timeout=1)  # a socket that another thread closes wakes nobody
    wire.consume_input()
