"""UNION takes different rows with equal values for one, and a sum then misses them.

It is a defect when rows that differ in their key, or with no key in another column, merge and their
amount is summed. It is a note when nothing shows that the rows are different ones, or when merging
them may be meant, as for an average or a price list. Nothing is said when keyed rows are copies of
one another, or when the result is only counted or listed.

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
    row_key,
    source_behind,
    stacked,
    summed_from,
    union_of,
    with_keyword,
)
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.naming import likely_key, numbers_rows, stem, words
from pytest_ledger.sql.syntax import is_constant
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.text import how_many

# Two copies of a row differ in when and whence they were loaded.
_LOADING = {
    "load",
    "loaded",
    "ingested",
    "synced",
    "imported",
    "updated",
    "batch",
    "source",
    "file",
}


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
            may_be_meant = not is_plain or all(_names_its_owner(arm, amount) for arm in arms)
            yield cls(
                subject=scope.name(reader.node),
                merged_rows=counts["different"] or counts["dropped"],
                proven=bool(counts["different"]) and not may_be_meant,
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
    if key := row_key(table, scope) or [*filter(None, [likely_key(table)])]:
        return label(key, row), True
    listed = (f for f in table.fields.values() if f.declared and f.kind is not ColumnType.OTHER)
    facts = [field for field in listed if _LOADING.isdisjoint(words(field.spelling))]
    return label(facts, row) if facts else exp.Literal.string(""), False


def _names_its_owner(arm: Branch, amount: str) -> bool:
    """`order_id, order_total`, or a row's own number, may be there to give each thing once."""
    field = field_in(arm.outputs[amount])
    for other in filter(None, map(field_in, arm.outputs.values())):
        own = stem(other)
        if other.is_key or (own and numbers_rows(other)):
            return True
        if field and own and words(field.spelling)[: len(own)] == own:
            return True
    return False
