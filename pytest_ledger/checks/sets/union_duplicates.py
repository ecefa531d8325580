"""UNION takes different rows with equal values for one, and a sum then misses them.

It is a defect when rows with different keys merge and their amount is summed or averaged. It is a
note when no key can show that the rows are different ones. Nothing is said when whole keyed rows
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
    row_key,
    source_behind,
    stacked,
    sums_of,
    union_of,
    with_keyword,
)
from pytest_ledger.ledger import Grade
from pytest_ledger.plural import how_many
from pytest_ledger.probes import trees
from pytest_ledger.sql.naming import stem, words
from pytest_ledger.sql.syntax import is_constant


class UnionDuplicates(Check):
    family = "union_duplicates"
    looks_at = (exp.Union,)

    merged_rows: int
    keyed: bool

    @classmethod
    def find(cls, node: exp.Union, scope: Scope) -> Iterator[Self]:
        found = union_of(node) if node.args.get("distinct") else None
        summed = next(sums_of(found[0], scope), None) if found else None
        if not found or not summed:
            return
        (union, arms), (amount, reader) = found, summed
        rows = [_which_row(arm, amount, arms, scope) for arm in arms]
        if all(is_constant(arm.outputs[amount]) for arm in arms) or all(
            _is_whole(a, amount) for a in arms
        ):
            return
        keyed = None not in rows and not any(_belongs_to_a_key(arm, amount) for arm in arms)
        names = [f"_column{place}" for place, _ in enumerate(union.names)]
        columns = [
            dict(zip(names, map(arm.outputs.__getitem__, union.names), strict=True))
            | {"_row": row or exp.Literal.string("")}
            for arm, row in zip(arms, rows, strict=True)
        ]
        both, probe = stacked(scope, list(zip(arms, columns, strict=True)))
        different = trees.count() if None in rows else trees.count_distinct(trees.name("_row"))
        counted = [trees.compare(exp.NEQ, trees.name(names[union.names.index(amount)]), 0)]
        lost = trees.select({"n": trees.sql("_1 - 1", different)}, both, where=counted, group=names)
        counts = scope.counts(probe.finish(trees.select({"n": trees.total(trees.name("n"))}, lost)))
        if counts["n"]:
            yield cls(
                subject=scope.name(reader.node),
                merged_rows=counts["n"],
                keyed=keyed,
                instead=with_keyword(union, scope, "UNION ALL"),
                mended="with UNION ALL",
            )

    def grade(self) -> Verdict:
        rows = how_many(self.merged_rows, "row")
        note = (
            f"Before {self.subject} is added up, UNION drops {rows} with the same values as another"
        )
        if not self.keyed:
            return Verdict(Grade.NOTED, f"{note}.", "Unless they are copies, write UNION ALL.")
        return Verdict(Grade.QUERY_DEFECT, f"{note}, which is no copy.", "Write UNION ALL.")


def _which_row(arm: Branch, amount: str, arms: list[Branch], scope: Scope) -> Value | None:
    """What tells the row behind an amount from every other, but not from a copy of it."""
    if arm.block.grouped and arm.outputs[amount].find(exp.Sum, exp.Count):
        return exp.Literal.string(f"total {[a.outputs == arm.outputs for a in arms].index(True)}")
    if is_constant(arm.outputs[amount]):
        return exp.Literal.string("a constant")
    row = arm.stored_row(amount)
    key = row_key(source_behind(row)[1], scope) if row else ()
    return label(key, row) if row and key else None


def _is_whole(arm: Branch, amount: str) -> bool:
    """Whether it gives all of a table's columns, so that only true copies can merge."""
    field = field_in(arm.outputs[amount])
    return field is not None and {*field.table.fields.values()} <= {
        *map(field_in, arm.outputs.values())
    }


def _belongs_to_a_key(arm: Branch, amount: str) -> bool:
    """`order_id, order_total` from a table of lines may be meant to give each order once."""
    field = field_in(arm.outputs[amount])
    stems = (stem(other) for other in map(field_in, arm.outputs.values()) if other)
    return field is not None and any(
        own and words(field.spelling)[: len(own)] == own for own in stems
    )
