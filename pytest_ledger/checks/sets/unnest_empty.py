"""UNNEST drops a row whose list is empty or NULL, and the result is then read as covering them all.

It is a note when there are such rows, and the statement counts the rows that hold the lists or
gives a line to each. Nothing is said when the result is by element, or a filter asks for an
element.

    setup: |
      CREATE TABLE issues (id INTEGER, labels TEXT[]);
      INSERT INTO issues VALUES (1, ['bug']), (2, []);
    wrong: SELECT id, COUNT(label) FROM issues, UNNEST(labels) AS l(label) GROUP BY id
    right: SELECT id, COALESCE(len(labels), 0) FROM issues
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_groups
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.sets.lists import Unnested, unnested
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.relations import Block, source_of, sources_in
from pytest_ledger.text import how_many


class UnnestEmpty(Check):
    family = "unnest_empty"
    looks_at = (exp.Select,)
    accuses = False

    lost: int

    @classmethod
    def find(cls, node: exp.Select, scope: Scope) -> Iterator[Self]:
        block, lists = scope.block, unnested(scope.block)
        if len(lists) != 1 or (lists[0].source and lists[0].source.optional):
            return
        (own,) = lists
        users = (use.owner for use in scope.statement.uses[block] if isinstance(use.owner, Block))
        totals = block if block.grouped else next((each for each in users if each.grouped), None)
        keys = _what_is_counted(own, totals, block) if totals else None
        if keys is None:
            return
        parents = [each for each in block.joined if each is not own.source]
        if any(each.needs for each in parents) or len(sources_in(own.items, block)) != 1:
            return
        rows = Rows.alone(scope.context, block, parents) if own.source else scope.rows()
        if lost := count_groups(scope, keys, "MAX(_1) = 0", own.length, rows=rows):
            yield cls(subject=scope.name(own.items), at=own.node, lost=lost)

    def grade(self) -> Verdict:
        note = (
            f"UNNEST drops the rows whose {self.subject} is empty or NULL, which takes "
            f"{how_many(self.lost, 'value')} out of what is counted or grouped on."
        )
        return Verdict(Grade.NOTED, note, "To keep them, use LEFT JOIN UNNEST ... ON TRUE.")


def _what_is_counted(own: Unnested, totals: Block, block: Block) -> list[exp.Expr] | None:
    """The expressions of `block` whose values the result counts, or gives a line each."""
    if own.is_read_by(totals.group_keys, totals):
        return None
    if any(own.is_read_by([test], each) for each in (totals, block) for test, _ in each.conditions):
        return None
    counts = (node.this for node in totals.nodes if isinstance(node, exp.Count))
    distinct = (e for each in counts if isinstance(each, exp.Distinct) for e in each.expressions)
    counted = [each for each in distinct if not own.is_read_by([each], totals)][:1]
    keys = [*totals.group_keys, *counted]
    if totals is block:
        return keys or None
    sources = [source_of(key) for key in keys]
    if not keys or not all(source and source.relation is block for source in sources):
        return None
    return [block.outputs[s.inner_name(k.name)] for s, k in zip(sources, keys, strict=True) if s]
