"""A level that is recorded again at each date, such as a balance, is summed across the dates.

The name of the column or of its table has to suggest a level. It is then a note when there is one
row for each holder and date, most values carry over from the date before, and a group adds several
dates without dividing by them. It is never a defect here, since balance-days may be meant. A model
can make it one with `non_additive_over`, and `aggregation` then reports it.

    setup: |
      CREATE TABLE accounts (account_id INTEGER, day DATE, balance INTEGER);
      INSERT INTO accounts VALUES (1, '2026-03-01', 500), (1, '2026-03-02', 520);
    wrong: SELECT SUM(balance) FROM accounts
    right: SELECT SUM(balance) FROM accounts WHERE day = '2026-03-02'
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import Value, carried, over_rows
from pytest_ledger.checks.measures.amounts import StoredAmount, is_averaged, stored_amount
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.time.calendar import is_date
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.naming import likely_key, stem, words
from pytest_ledger.sql.syntax import is_constant
from pytest_ledger.sql.tables import ColumnType, Field
from pytest_ledger.text import how_many

_LEVELS = {"balance", "stock", "inventory", "hand", "headcount", "level", "mrr", "arr", "backlog"}
_LEVELS |= {"outstanding", "subscriber", "follower", "population", "cumulative", "ytd", "holding"}
_FLOWS = {"change", "delta", "new", "added", "in", "out", "moved", "sold", "received", "churned"}
_SNAPSHOTS = {"snapshot", "balance", "level", "headcount", "inventory"}


class SnapshotSum(Check):
    family = "snapshot_sum"
    looks_at = (exp.Sum,)
    accuses = False

    date: str
    repeats: int

    @classmethod
    def find(cls, node: exp.Sum, scope: Scope) -> Iterator[Self]:
        aggregate = over_rows(node, scope.block)
        amount = stored_amount(aggregate) if aggregate else None
        if not aggregate or not amount or not _may_be_a_level(amount.field):
            return
        table = amount.field.table
        listed = [field for field in table.fields.values() if field.declared]
        dates = [f for f in listed if is_date(amount.beside(f).node, scope)]
        date = min(dates, key=lambda f: not any(f in key for key in table.keys), default=None)
        if date is None or amount.is_declared_a_level(scope) or is_averaged(node, scope):
            return
        named = [f for f in listed if f.kind is ColumnType.TEXT or stem(f) is not None]
        numbered = likely_key(table) if len(named) > 1 else None
        own = [
            f for f in named if not (f is numbered and (f.is_key or not stem(f))) and f not in dates
        ]
        holder = [f for f in next((key for key in table.keys if date in key), own) if f is not date]
        found = _steps(aggregate, amount, date, holder, scope)
        if found["steps"] and not found["same_date"] and 2 * found["carried_over"] > found["steps"]:
            yield cls(subject=str(amount.field), date=str(date), repeats=found["steps"])

    def grade(self) -> Verdict:
        note = (
            f"{self.subject} carries over from one {self.date} to the next, as a level does, and "
            f"the sum adds it again for {how_many(self.repeats, 'later date')}."
        )
        return Verdict(Grade.NOTED, note, "Keep one date in each group, such as the latest.")


def _may_be_a_level(field: Field) -> bool:
    own = words(field.spelling)
    named = _LEVELS.intersection(own) or _SNAPSHOTS.intersection(words(field.table.stored.name))
    return bool(named) and ("stock" in own[1:] or _FLOWS.isdisjoint(own)) and not field.aggregation


def _steps(
    aggregate: Aggregate, amount: StoredAmount, date: Field, holder: list[Field], scope: Scope
) -> dict[str, int]:
    """How each holder's value moves from one date to the next, within the sum's groups."""
    rows = scope.rows()
    keys: list[Value] = [
        *(key for key in aggregate.groups if not is_constant(key)),
        *map(amount.beside, holder),
    ]
    columns = trees.numbered("_key", (carried(rows, key) for key in keys))
    values = {"_date": carried(rows, amount.beside(date)), "_value": carried(rows, amount.column)}
    read = rows.selecting(columns | values, [aggregate.filter.copy()] if aggregate.filter else [])
    before = {
        f"{name}_before": trees.window(
            exp.Lag(this=trees.name(name)),
            map(trees.name, columns),
            [trees.name("_date")],
            scope.engine,
        )
        for name in values
    }
    tests = {
        "steps": "_3 < _1 AND (_2 <> 0 OR _4 <> 0)",
        "same_date": "_3 = _1",
        "carried_over": "_4 <> 0 AND ABS(1.0 * _2 - _4) <= 0.3 * ABS(_4)",
    }
    names = [trees.name(name) for name in values | before]
    counts = {name: trees.count_if(trees.sql(test, *names)) for name, test in tests.items()}
    return scope.counts(
        rows.finish(trees.select(counts, trees.select(trees.same(values) | before, read)))
    )
