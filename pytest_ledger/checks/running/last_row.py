"""Seeing whether a statement's LIMIT cuts through a tie, in the run that gives its result.

One more row than the LIMIT asks for shows that, and spares the warehouse a second run.
"""

from __future__ import annotations

import math
from dataclasses import replace

from sqlglot import exp

from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import MAX_RESULT_ROWS
from pytest_ledger.probes.scheduler import UNANSWERED, Scheduler
from pytest_ledger.sql.relations import Block, BoundQuery
from pytest_ledger.sql.syntax import is_constant, unwrap
from pytest_ledger.warehouse import Result, guard


def run(
    statement: BoundQuery, query: exp.Query, scheduler: Scheduler, *, peek: bool
) -> tuple[Answer, bool]:
    """The statement's answer, and whether its LIMIT is known to cut no tie that shows."""
    root, sql = statement.root, statement.text
    if not (isinstance(root, Block) and root.query is query and (count := _count(root, sql))):
        return scheduler.send(query, sql, MAX_RESULT_ROWS), False
    limit = int(count.name)
    keys, outputs = root.sort_keys, list(map(unwrap, root.query.expressions))
    ties_look_alike = bool(keys) and all(o in keys or is_constant(o) for o in outputs)
    is_shown = bool(keys) and all(key in outputs for key in keys)
    if peek and is_shown and not ties_look_alike and limit < MAX_RESULT_ROWS:
        answer = scheduler.send(*guard.with_number(query, count, limit + 1), MAX_RESULT_ROWS)
        if answer.failure in UNANSWERED:
            return answer, False
        result = answer.result
        is_whole = result and not result.truncated and len(result.rows) <= limit + 1
        if result and is_whole and len(result.columns) == len(outputs):
            kept, places = result.rows[:limit], map(outputs.index, keys)
            if kept == result.rows or any(_differ(kept[-1][n], result.rows[-1][n]) for n in places):
                return replace(answer, result=Result(result.columns, kept)), True
    answer = scheduler.send(query, sql, MAX_RESULT_ROWS)
    is_short = answer.result and not answer.result.truncated and len(answer.result.rows) < limit
    return answer, ties_look_alike or bool(is_short)


def _count(block: Block, sql: str) -> exp.Literal | None:
    """The number of a plain LIMIT, where it is written as one."""
    clause = block.query.args.get("limit")
    if not (clause and block.limit) or clause.expressions:  # ClickHouse's LIMIT 2 BY
        return None
    count: exp.Literal = clause.args.get("expression") or clause.args["count"]
    start, end = count.meta.get("start", 0), count.meta.get("end", -1)
    return count if sql[start : end + 1] == count.name else None


def _differ(one: object, other: object) -> bool:
    """Under any collation, and by more than the noise of adding floats."""
    if isinstance(one, str) and isinstance(other, str):
        return (one + other).isascii() and one.strip().lower() != other.strip().lower()
    if isinstance(one, float) and isinstance(other, float):
        return math.isfinite(one - other) and not math.isclose(one, other)
    return one != other and str(one) != str(other)
