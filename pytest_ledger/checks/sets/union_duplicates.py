"""UNION takes different rows with equal values for one, and a sum then misses them.

It is a defect when rows that differ in their key, or with no key in another column, merge and their
amount is summed. Columns that come after all those read do not count, since they often say when a
row was loaded, but a table's first date does. It is a note when nothing shows that the rows are
different ones, or when merging them may be meant: for an average, for a price list, or where one
column fixes all the others, as an order's number fixes its total. Nothing is said when keyed rows
are copies of one another, or when the result is only counted or listed.

    setup: |
      CREATE TABLE till (id INTEGER, amount INTEGER); INSERT INTO till VALUES (1, 20), (2, 20);
      CREATE TABLE web (id INTEGER, amount INTEGER); INSERT INTO web VALUES (7, 50);
    wrong: SELECT SUM(amount) FROM (SELECT amount FROM till UNION SELECT amount FROM web)
    right: SELECT SUM(amount) FROM (SELECT amount FROM till UNION ALL SELECT amount FROM web)
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import Value
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.sets.branches import (
    Branch,
    field_in,
    label,
    listed,
    own_key,
    source_behind,
    stacked,
    summed_from,
    union_of,
    with_keyword,
)
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import fields_read
from pytest_ledger.sql.naming import likely_key
from pytest_ledger.sql.syntax import is_constant
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.text import how_many


class UnionDuplicates(Check):
    family = "union_duplicates"
    looks_at = (exp.Union,)

    merged_rows: int
    proven: bool

    @classmethod
    def find(cls, node: exp.Union, scope: Scope) -> Iterator[Self]:
        found = union_of(node) if node.args.get("distinct") else None
        summed = summed_from(found[0], scope) if found else None
        if not found or not summed:
            return
        (union, arms), (amount, reader, is_plain) = found, summed
        if all(is_constant(arm.outputs[amount]) for arm in arms):
            return
        names = [f"_column{place}" for place, _ in enumerate(union.names)]
        rows, keyed = zip(*(_which_row(arm, amount, arms, scope) for arm in arms), strict=True)
        columns = [
            {name: arm.outputs[own] for name, own in zip(names, union.names, strict=True)}
            | {"_row": row}
            for arm, row in zip(arms, rows, strict=True)
        ]
        both, probe = stacked(scope, list(zip(arms, columns, strict=True)))
        counted = [trees.compare(exp.NEQ, trees.name(names[union.names.index(amount)]), 0)]
        sizes = {"different": trees.count_distinct(trees.name("_row")), "dropped": trees.count()}
        merged = trees.select(sizes, both, where=counted, group=names)
        lost = {name: trees.total(trees.sql("_1 - 1", trees.name(name))) for name in sizes}
        counts = scope.counts(probe.finish(trees.select(lost, merged)))
        if counts["different"] or (counts["dropped"] and not all(keyed)):
            owners = (_is_owner(name, arms, scope) for name in union.names if name != amount)
            yield cls(
                subject=scope.name(reader.node),
                merged_rows=counts["different"] or counts["dropped"],
                proven=bool(counts["different"] and is_plain and not any(owners)),
                instead=with_keyword(union, scope, "UNION ALL"),
                mended="with UNION ALL",
            )

    def grade(self) -> Verdict:
        rows = how_many(self.merged_rows, "row")
        note = (
            f"Before {self.subject} is added up, UNION drops {rows} with the same values as another"
        )
        if not self.proven:
            return Verdict(Grade.NOTED, f"{note}.", "Unless they are copies, write UNION ALL.")
        return Verdict(Grade.QUERY_DEFECT, f"{note}, which is no copy.", "Write UNION ALL.")


def _which_row(arm: Branch, amount: str, arms: list[Branch], scope: Scope) -> tuple[Value, bool]:
    """What tells the row behind an amount from others, and whether the same again is a copy."""
    output = arm.outputs[amount]
    if is_constant(output) or (arm.block.grouped and output.find(exp.Sum, exp.Count)):
        place = [each.block.query == arm.block.query for each in arms].index(True)
        return exp.Literal.string(f"branch {place}"), True
    row = arm.stored_row(amount)
    if row is None:
        return exp.Literal.string(""), False
    table = source_behind(row)[1]
    if table.keys:
        return label(table.keys[0], row), True
    # Two copies of a row differ in when and whence they were loaded, which tables keep last.
    own, read = listed(table), {f for each in arm.outputs.values() for f in fields_read(each)}
    last = max((place for place, field in enumerate(own) if field in read), default=0)
    facts = [*own[: last + 1], *[f for f in own if f.kind is ColumnType.DATE][:1]]
    return label(facts, row) if facts else exp.Literal.string(""), likely_key(table) is not None


def _is_owner(name: str, arms: list[Branch], scope: Scope) -> bool:
    """Whether UNION gives each of its values once, as for `order_id, order_total` from lines."""
    fields = [field for arm in arms if (field := field_in(arm.outputs[name]))]
    if len(fields) < len(arms) or any(field.temporal for field in fields):
        return False

    def repeats(arm: Branch) -> int | None:
        """How many values come several times; None if one comes with different other columns."""
        columns = trees.numbered("_column", arm.outputs.values()) | {"_owner": arm.outputs[name]}
        rows, probe = stacked(scope, [(arm, columns)])
        kinds = trees.select(
            {"_owner": trees.name("_owner"), "n": trees.count()}, rows, group=columns
        )
        sizes = {"mixed": trees.count(), "repeated": trees.total(trees.name("n"))}
        several = {n: trees.count_if(trees.compare(exp.GT, trees.name(n), 1)) for n in sizes}
        each = trees.select(sizes, kinds, group=["_owner"])
        found = scope.counts(probe.finish(trees.select(several, each)))
        return None if found["mixed"] else found["repeated"]

    found = scope.context.each(repeats, arms)
    if None in found:
        return False
    repeated = sum(filter(None, found))  # a single repeat may be chance
    if repeated > 1 or all(field.is_key or field is field.table.first for field in fields):
        return True
    return not repeated and not any(own_key(field.table, scope) for field in fields)
