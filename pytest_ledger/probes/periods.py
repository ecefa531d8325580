"""Tables of time, known by their dates: a history of versions, and a calendar."""

from __future__ import annotations

from functools import partial
from itertools import combinations, pairwise
from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context
from pytest_ledger.sql.joins import tables_of
from pytest_ledger.sql.lineage import fields_read
from pytest_ledger.sql.relations import Block, Opaque, Source, UnreadableError, under
from pytest_ledger.sql.tables import ColumnType, Field, Key, Table

MAX_DATES = 5  # of one table, that are paired with one another
STEPS = ((1, 1), (7, 7), (28, 31), (89, 92), (365, 366))  # in days, from one row to the next
SAMPLE = 10_000  # rows of a large table
A_MONTH = 28
_DAYS = "DATE_DIFF('day', _1, _2)"


class History(NamedTuple):
    """Each version of a thing starts where the one before it ends, or on the next day."""

    start: Field
    end: Field
    shares_bounds: bool  # an end is the next version's start, so it belongs to that one
    answer: Answer


def history(context: Context, key: Key) -> History | None:
    """The two date columns that tell apart the rows with one value of `key`, if any do."""
    table = key[0].table
    dates = [each for each in table.fields.values() if each.temporal and each not in key]
    pairs = list(combinations(dates[-MAX_DATES:] if len(dates) > MAX_DATES else dates, 2))
    pairs += (p for p in pairwise(table.fields.values()) if all(_is_text(context, f) for f in p))
    declared = list(filter(None, map(table.field_named, table.declared.validity)))
    pairs = list(pairwise(declared)) or pairs
    found = context.each(lambda pair: as_history(context, key, *pair), pairs)
    return next(filter(None, found), None)


def as_history(context: Context, key: Key, start: Field, end: Field) -> History | None:
    if start in key or end in key:
        return None
    plan = partial(_succession, key, start, end)
    answer = context.scheduler.ask_about(("history", key, start, end), plan)
    if answer.counts is None:
        raise UnreadableError(answer.why_not)
    followed, adjoining, shared, overlapping = answer.counts
    is_history = adjoining and adjoining * 2 >= followed and overlapping * 10 <= followed
    return History(start, end, shared > 0, answer) if is_history else None


def _succession(key: Key, start: Field, end: Field) -> exp.Select:
    starts, ends, following = map(trees.name, ("starts", "ends", "next_start"))
    lead = trees.sql("LEAD(_1) OVER (ORDER BY _1)", trees.name(start.name))
    lead.set("partition_by", [trees.name(each.name) for each in key])
    columns = {"starts": trees.name(start.name), "ends": trees.name(end.name), "next_start": lead}
    dated = [trees.not_null(trees.name(start.name))]
    if key and start.table.is_large:  # the first things show its shape as well as all would
        own = key[0].name
        first = trees.select(trees.same([own]), start.table.node(), limit=SAMPLE)
        first.where(trees.not_null(trees.name(own)), copy=False).order_by(
            trees.name(own), copy=False
        )
        listed = exp.Subquery(this=trees.select(trees.same([own]), first))
        dated.append(exp.In(this=trees.name(own), query=listed))
    rows = trees.select(columns, start.table.node(), where=dated)
    tests = {
        "followed": "_2 IS NOT NULL",
        "adjoining": f"_3 <= _1 AND _3 < _2 AND {_DAYS} IN (0, 1)",
        "sharing_a_bound": "_1 = _2",
        "overlapping": "_2 IS NOT NULL AND (_1 IS NULL OR _1 > _2)",
    }
    counts = {n: trees.count_if(trees.sql(t, ends, following, starts)) for n, t in tests.items()}
    return trees.select(counts, rows)


def is_spine(context: Context, source: Source) -> bool:
    """Whether the source is a series of dates, or values made up in the statement."""
    relation = source.relation
    inputs = under(relation)
    if any(isinstance(e, Opaque) or (isinstance(e, Block) and e.explodes) for e in inputs):
        return True
    if isinstance(relation, Block) and relation.collapses:
        fields = {field for output in relation.outputs.values() for field in fields_read(output)}
        if fields and all(field.temporal for field in fields):
            return True
    return all(_is_calendar(context, table) for table in tables_of(source))


def _is_calendar(context: Context, table: Table) -> bool:
    """Whether the table has one row for each day, week, month, quarter or year, and no gaps.

    A table of one column is a list of values, and serves as well. A few events may fall on
    consecutive days too, but their table starts with a number of its own.
    """
    fields = list(table.fields.values())
    if len(fields) == 1 or any(len(key) == 1 and key[0].temporal for key in table.keys):
        return True
    for column in (each for each in fields[:2] if each.temporal or _is_text(context, each)):
        plan = partial(_spacing, column)
        answer = context.scheduler.ask_about(("calendar", column), plan)
        if answer.counts is None:
            raise UnreadableError(answer.why_not)
        rows, dates, days = answer.counts
        if rows == dates > 1 and any(low <= days / (rows - 1) <= high for low, high in STEPS):
            is_date_key = context.references.profile(fields[0]).low >= 190001
            return column is fields[0] or rows >= A_MONTH or is_date_key
    return False


def _spacing(column: Field) -> exp.Select:
    counts = {
        "row_count": "COUNT(*)",
        "dates": "COUNT(DISTINCT _1)",
        "days": "DATE_DIFF('day', MIN(_1), MAX(_1))",
    }
    day = trees.name(column.name)
    return trees.select(
        {n: trees.sql(each, day) for n, each in counts.items()}, column.table.node()
    )


def _is_text(context: Context, column: Field) -> bool:
    """SQLite keeps dates as text, and reads other text as no date rather than fail."""
    is_sqlite = context.catalog.engine == "sqlite"
    return is_sqlite and column.kind is ColumnType.TEXT and not column.sensitive
