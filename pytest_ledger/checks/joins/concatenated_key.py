"""A key made by stringing columns together tells their rows apart.

With no separator, store 1 with till 12 and store 11 with till 2 both become `112`. It is a defect
when different rows get the same key, the key is counted, grouped, partitioned or joined on, and the
answer changes. A key that one NULL part makes NULL is for `null_operand`.

    setup: |
      CREATE TABLE receipts (store INTEGER, till INTEGER);
      INSERT INTO receipts VALUES (1, 12), (11, 2), (2, 3);
    wrong: SELECT COUNT(DISTINCT CONCAT(store, till)) FROM receipts
    right: SELECT COUNT(DISTINCT CONCAT(store, '-', till)) FROM receipts
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.relations import Block, BoundQuery, source_of
from pytest_ledger.sql.syntax import is_aggregate, is_constant, parent_of, unwrap, walk_own
from pytest_ledger.text import Edit, how_many

_KEEPS_A_KEY = (exp.Paren, exp.Cast, exp.Lower, exp.Upper, exp.MD5, exp.SHA, exp.SHA2)


class ConcatenatedKey(Check):
    family = "concatenated_key"
    looks_at = (exp.Concat, exp.DPipe)

    merged: int  # the keys that are lost

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        parts = _parts(node)
        if not _touching(node) or isinstance(parent_of(node), exp.DPipe):
            return
        if any(is_aggregate(n) or isinstance(n, exp.Window) for n in walk_own(node)):
            return
        uses = list(_uses(node, scope.block, scope.statement))
        joins = [list(_keys(use)) for use in uses if isinstance(use, exp.EQ)]
        if not uses or any(
            [len(_parts(end)) for end in ends] != [len(parts)] * 2 for ends in joins
        ):
            return  # no key, or one that must match how another is stored
        slots = (f"COALESCE(CAST(_{n + 1} AS TEXT), '')" for n in range(len(parts)))
        apart = trees.when(
            trees.not_null(node.copy()), trees.sql(" || '|' || ".join(slots), *parts)
        )
        keys, combinations = scope.measure(
            {"keys": trees.count_distinct(node.copy()), "combinations": trees.count_distinct(apart)}
        )
        if combinations > keys:
            twins = [each for each in scope.block.nodes if each == node]
            every = [*twins, *(end for ends in joins for end in ends)]
            yield cls(
                subject=scope.statement.show(node),
                merged=combinations - keys,
                instead=sorted({edit for each in every for edit in _separators(each, scope)}),
                mended="with a separator",
            )

    def grade(self) -> Verdict:
        lost = how_many(self.merged, "key")
        note = f"{self.subject} is the same for different rows, which loses {lost}."
        return Verdict(Grade.QUERY_DEFECT, note, "Put a separator between the parts.")


def _parts(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.DPipe):
        return [*_parts(node.left), *_parts(node.right)]
    return list(node.expressions) if isinstance(node, exp.Concat) else [node]


def _touching(node: exp.Expr) -> list[exp.Expr]:
    """The parts that run straight into the next."""
    return [pair[0] for pair in pairwise(_parts(node)) if not any(map(is_constant, pair))]


def _separators(node: exp.Expr, scope: Scope) -> list[Edit]:
    text = ", '-'" if isinstance(node, exp.Concat) else " || '-'"
    return [scope.edit.after(part, text) for part in _touching(node)]


def _uses(node: exp.Expr, block: Block, statement: BoundQuery) -> Iterator[exp.Expr]:
    """Where the value serves as a key, in its own SELECT or in those that read it."""
    while isinstance(node.parent, _KEEPS_A_KEY):
        node = node.parent
    parent = node.parent
    if isinstance(parent, exp.Distinct) and isinstance(parent.parent, exp.Count):
        yield parent.parent
    elif (
        isinstance(parent, exp.Group)
        or (parent and node.arg_key == "partition_by")
        or (isinstance(parent, exp.EQ) and not any(map(is_constant, (parent.left, parent.right))))
    ):
        yield parent
    elif isinstance(parent, exp.Alias):
        for source in statement.uses[block]:
            for each in source.owner.nodes if isinstance(source.owner, Block) else ():
                is_it = isinstance(each, exp.Column) and source_of(each) is source
                if is_it and source.inner_name(each.name) == parent.alias:
                    assert isinstance(source.owner, Block)
                    yield from _uses(each, source.owner, statement)


def _keys(test: exp.EQ) -> Iterator[exp.Expr]:
    """The concatenation behind each side of a join, where it is written."""
    for node in (test.left, test.right):
        while not isinstance(node, exp.Concat | exp.DPipe):
            source = source_of(node) if isinstance(node, exp.Column) else None
            if source and isinstance(source.relation, Block):
                node = unwrap(source.relation.outputs.get(source.inner_name(node.name), exp.Null()))
            elif isinstance(node, _KEEPS_A_KEY):
                node = node.this
            else:
                break
        else:
            yield node
