"""What if the statement were written another way: running that, and sizing the difference."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from msgspec import structs
from sqlglot import exp

from pytest_ledger.evidence.proof import Size
from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import MAX_RESULT_ROWS, Context, or_unresolved
from pytest_ledger.probes.privacy import may_write
from pytest_ledger.semantic.personal import value_looks_personal
from pytest_ledger.sql.lineage import field_of, inline
from pytest_ledger.sql.relations import UnreadableError
from pytest_ledger.sql.repeatable import is_repeatable
from pytest_ledger.sql.syntax import branches, picked, undress
from pytest_ledger.sql.tables import identifier
from pytest_ledger.warehouse import Refused, Result, guard

Row = tuple[Any, ...]
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")  # as text; 007 is a code
FLOAT_NOISE = 1e-9  # adding the same floats in another order stays well within it


def what_if(context: Context, sql: str, *, ordered: bool = False) -> Size | None:
    """How the answer would change if the statement were `sql`; None if that proves nothing.

    With `ordered`, the same rows in another order are another answer.
    """
    own, before = context.statement.text, context.result
    if before is None:
        raise UnreadableError("the statement was not run")
    size = _difference(context, own, before, sql, ordered)
    return size if size and _is_steady(context, before, ordered=bool(size.moved)) else None


def _is_steady(context: Context, result: Result, *, ordered: bool) -> bool:
    """False for ties, random() or a table that is being loaded. It may take a second run."""
    if ordered not in context.steady:
        statement, own = context.statement, context.statement.text
        is_sure = (
            not ordered
            and context.scheduler.warehouse.consistent
            and is_repeatable(statement, limit_is_settled=context.limit_is_settled)
        )
        context.steady[ordered] = is_sure or not _difference(context, own, result, own, ordered)
    return context.steady[ordered]


def same_answer(context: Context, one: str, other: str) -> bool:
    """Whether two ways to write the statement agree before its LIMIT, which may cut at a tie."""
    return not differ(context, _unlimited(context, one), _unlimited(context, other))


def differ(context: Context, one: str, other: str) -> bool:
    return _difference(context, one, _run(context, one), other, False) is not None


def _unlimited(context: Context, sql: str) -> str:
    if not _vetted(context, sql).args.get("limit"):
        return sql
    query = _vetted(context, sql).copy()
    query.set("limit", None)
    query.set("offset", None)
    text = context.scheduler.warehouse.render(query)
    context.vetted[text] = query
    return text


def _difference(context: Context, own: str, before: Result, sql: str, ordered: bool) -> Size | None:
    after = before
    if ordered or not before.truncated:
        after = _run(context, sql, again=sql == own)
    if len(after.columns) != len(before.columns):
        return Size(changed=len(before.rows), rows=len(before.rows))
    if before.truncated or after.truncated:
        size = _in_the_warehouse(context, own, sql, before)
    else:
        gone, come = _unmatched(before, after)
        size = _size(context, gone, come, len(before.rows), len(after.rows))
        # The data may be what changed. If the two cannot share a query, only the statement's
        # second run shows that the data stood still.
        unsure = size and not context.scheduler.warehouse.consistent
        if unsure and _can_share_a_query(_vetted(context, sql), before, after):
            size = _in_the_warehouse(context, own, sql, before)
    if size is None and ordered:
        if not context.scheduler.warehouse.consistent and any(_unmatched(before, after)):
            return None
        rows = zip(map(_comparable, before.rows), map(_comparable, after.rows), strict=False)
        moved = sum(not all(map(_same, *pair)) for pair in rows)
        return Size(moved=moved, rows=len(before.rows)) if moved else None
    return size


def _can_share_a_query(query: exp.Query, before: Result, after: Result) -> bool:
    """A SETTINGS clause holds for a whole query, and text cannot be stacked on numbers or dates."""
    columns = zip(*before.rows, *after.rows, strict=True)
    kinds = ({isinstance(cell, str) for cell in cells if cell is not None} for cells in columns)
    return not query.args.get("settings") and all(len(each) < 2 for each in kinds)


def _unmatched(one: Result, other: Result) -> tuple[list[Row], list[Row]]:
    """The rows of each that the other lacks."""
    if one.rows == other.rows:
        return [], []
    old, new = (Counter(map(_comparable, each.rows)) for each in (one, other))
    return list((old - new).elements()), list((new - old).elements())


def _in_the_warehouse(context: Context, own: str, sql: str, sample: Result) -> Size | None:
    """For results too large to fetch, only the first rows that differ come back."""
    names = [f"c{place}" for place, _ in enumerate(sample.columns)]
    sides = ("_before", own), ("_after", sql)
    ctes = [trees.cte(alias, _parsed(context, text)) for alias, text in sides]
    columns: dict[str, exp.Expr] = {}
    keys = []
    for place, name in enumerate(names):
        cells = [row[place] for row in sample.rows]
        if any(isinstance(cell, float) for cell in cells):  # a narrower float drops the noise
            columns[name] = trees.sql("MIN(_1)", trees.name(name))
            keys.append(trees.sql("CAST(_1 AS REAL)", trees.name(name)))
        else:
            columns[name] = trees.name(name)
            keys.append(trees.name(name))
    was, now = trees.name("was"), trees.name("now")
    counts = {"net": trees.sql("SUM(_1) - SUM(_2)", was, now)}
    counts["total"] = trees.sql("SUM(SUM(_1)) OVER ()", was)
    both = trees.derived(_stacked(ctes, names, context.catalog.engine))
    groups = trees.select(columns | counts, both).group_by(*keys, copy=False)
    differs = [trees.compare(exp.NEQ, trees.name("net"), 0)]
    probe = trees.select(trees.same([*names, *counts]), groups, where=differs)
    probe.order_by(*map(trees.name, names), copy=False).set("with_", exp.With(expressions=ctes))
    found = _result(context.scheduler.ask(probe))
    gone = [_comparable(row[:-2]) for row in found.rows for _ in range(int(row[-2]))]
    come = [_comparable(row[:-2]) for row in found.rows for _ in range(-int(row[-2]))]
    total = int(found.rows[0][-1]) if found.rows else 0
    size = _size(context, gone, come, total, total - len(gone) + len(come))
    return size and structs.replace(size, at_least=found.truncated)


def _stacked(ctes: list[exp.CTE], names: list[str], engine: str) -> exp.Query:
    """The rows of both under these names, with a 1 in `was` or `now` to say whose each is."""

    def arm(columns: list[exp.Expr], was: int, now: int) -> exp.Select:
        flags = trees.integer(was).as_("was", True), trees.integer(now).as_("now", True)
        return exp.select(*columns, *flags)

    arms = [arm([exp.Star()], 1 - n, n).from_(trees.table(c.alias)) for n, c in enumerate(ctes)]
    if engine == "bigquery":  # its CTEs cannot name their columns, so a row of NULLs does
        arms.insert(0, arm([exp.null().as_(name, True) for name in names], 0, 0))
    else:
        for cte in ctes:
            cte.args["alias"].set("columns", list(map(identifier, names)))
    return exp.union(*arms, distinct=False, copy=False)


def _size(context: Context, gone: list[Row], come: list[Row], rows: int, new: int) -> Size | None:
    """Rows with the same labels are one row that changed. One number stands for them all."""
    if not gone and not come:
        return None
    numbers = _numbers(context, [*gone, *come], alone=rows == new == 1)
    by_labels: dict[Row, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
    for side, own in enumerate((gone, come)):
        for row in sorted(own, key=lambda row: [row[place] or 0 for place in numbers]):
            labels = tuple(cell for place, cell in enumerate(row) if place not in numbers)
            by_labels[labels if rows > 1 or new > 1 else ()][side].append(row)
    pairs = [pair for olds, news in by_labels.values() for pair in zip(olds, news, strict=False)]
    changed = [(old, new) for old, new in pairs if not all(map(_same, old, new))]
    size = Size(
        changed=len(changed),
        removed=len(gone) - len(pairs),
        added=len(come) - len(pairs),
        rows=rows,
    )
    hidden = context.hidden
    shown = [place for place in numbers if hidden is not None and not hidden[place]]
    cells = [
        (n, old[n], new[n]) for old, new in changed for n in shown if not _same(old[n], new[n])
    ]
    cells = [cell for cell in cells if not _may_identify(context, *cell)]
    if cells and context.result:
        cells = [(n, _without_noise(old), _without_noise(new)) for n, old, new in cells]
        place, size.before, size.after = max(cells, key=_how_far)
        size.column = context.result.columns[place]
    return size if size.changed or size.added or size.removed else None


def _may_identify(context: Context, place: int, *numbers: object) -> bool:
    """Whether the cell is a stored value that is shaped like a phone or card number."""

    def is_withheld() -> bool:
        outputs = (block.query.expressions[place] for block in context.statement.result_blocks)
        ways = (picked(undress(way)) for output in outputs for way in inline(output))
        fields = [f for way in ways for leaf in branches(way) if (f := field_of(undress(leaf)))]
        return not all(may_write(context, f.node(), number) for f in fields for number in shaped)

    shaped = [n for n in numbers if isinstance(n, int) and value_looks_personal(str(n))]
    return bool(shaped) and or_unresolved(is_withheld, lambda why: True)


def _without_noise(number: Any) -> Any:
    """A float's last digits follow the order of adding, which differs from run to run."""
    return float(f"{number:.13g}") if isinstance(number, float) else number


def _how_far(cell: tuple[int, Any, Any]) -> tuple[float, int, str]:
    place, before, after = cell
    return abs((before or 0) - (after or 0)), -place, repr(cell)


def _numbers(context: Context, rows: Sequence[Row], *, alone: bool) -> list[int]:
    """The columns that hold amounts. A stored number beside other rows' may be an id."""

    def stored() -> list[bool]:
        outputs = context.statement.result_blocks[0].query.expressions
        return [field_of(inline(output)[0]) is not None for output in outputs]

    labels = [] if alone else or_unresolved(stored, lambda why: [])
    return [
        place
        for place, cells in enumerate(zip(*rows, strict=True))
        if all(cell is None or type(cell) in (int, float) for cell in cells)
        and not any(labels[place : place + 1])
    ]


def _comparable(row: Row) -> Row:
    return tuple(map(_plain, row))


def _plain(cell: object) -> object:
    """The same for 5, 5.0 and '5', and for a day and its midnight: a cast alone is no change."""
    if cell is None or isinstance(cell, int):
        return cell
    text = str(bytes(cell) if isinstance(cell, memoryview) else cell)
    is_number = isinstance(cell, int | float | Decimal) and math.isfinite(cell)
    if not is_number and not _NUMBER.fullmatch(text):
        return text.removesuffix(" 00:00:00")
    number = Decimal(text)
    return int(number) if number == number.to_integral_value() else float(number)


def _same(one: object, other: object) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float):
        exact = isinstance(one, int) and isinstance(other, int) and abs(one) < 2**53
        return one == other or (
            not exact and math.isclose(one, other, rel_tol=FLOAT_NOISE, abs_tol=FLOAT_NOISE)
        )
    return one == other


def _run(context: Context, sql: str, *, again: bool = False) -> Result:
    vet = partial(_vetted, context, sql)
    if again:
        return _result(context.scheduler.send_again(vet(), sql, MAX_RESULT_ROWS))
    return _result(context.scheduler.send_once(sql, vet, MAX_RESULT_ROWS))


def _vetted(context: Context, sql: str) -> exp.Query:
    """A tree that others share, so it is copied before it is changed."""
    if sql not in context.vetted:
        context.vetted[sql] = context.parsed[sql] = _parsed(context, sql)
    return context.vetted[sql]


def _parsed(context: Context, sql: str) -> exp.Query:
    try:
        return guard.vet(sql, context.catalog.engine)
    except Refused:
        raise UnreadableError("the other way to write it could not be read") from None


def _result(answer: Answer) -> Result:
    if answer.result is None:
        raise UnreadableError(f"the other way to write it gave no answer ({answer.failure})")
    return answer.result
