"""A key made by stringing columns together tells their rows apart.

With no separator, store 1 with till 12 and store 11 with till 2 both become `112`. It is a defect
when different rows get the same key, the key is counted, grouped, partitioned or joined on, and the
answer changes. It is noted when `COUNT(DISTINCT ...)` leaves rows out because one NULL part makes
their whole key NULL.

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
from pytest_ledger.plural import how_many
from pytest_ledger.probes import trees
from pytest_ledger.sql.positions import Edit
from pytest_ledger.sql.relations import Block, BoundQuery, source_of
from pytest_ledger.sql.syntax import is_aggregate, is_constant, parent_of, unwrap, walk_own

_KEEPS_A_KEY = (exp.Paren, exp.Cast, exp.Lower, exp.Upper, exp.MD5, exp.SHA, exp.SHA2)


class ConcatenatedKey(Check):
    family = "concatenated_key"
    looks_at = (exp.Concat, exp.DPipe)

    merged: int = 0  # keys that stand for several combinations
    null_rows: int = 0

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        parts = _parts(node)
        varying = [part for part in parts if not is_constant(part)]
        if len(varying) < 2 or isinstance(parent_of(node), exp.DPipe):
            return
        if any(is_aggregate(n) or isinstance(n, exp.Window) for n in walk_own(node)):
            return
        uses = list(_uses(node, scope.block, scope.statement))
        subject = scope.statement.show(node)
        if uses and (separators := _separators(node, scope)):
            twins = [each for each in scope.block.nodes if each == node]
            others = [end for use in uses if isinstance(use, exp.EQ) for end in _keys(use)]
            if any(isinstance(use, exp.EQ) for use in uses):
                if len(others) < 2 or any(len(_parts(end)) != len(parts) for end in others):
                    return  # the other side is stored that way
                separators = [edit for end in others for edit in _separators(end, scope)]
            apart = trees.sql("CONCAT(" + ", '|', ".join(_slots(varying)) + ")", *varying)
            both = {"keys": node, "combinations": trees.when(trees.not_null(node.copy()), apart)}
            keys, combinations = scope.measure(
                {name: trees.count_distinct(each.copy()) for name, each in both.items()}
            )
            if combinations > keys:
                separators += [edit for twin in twins for edit in _separators(twin, scope)]
                yield cls(
                    subject=subject,
                    merged=combinations - keys,
                    instead=sorted(set(separators)),
                    mended="with a separator",
                )
                return
        if any(isinstance(use, exp.Count) for use in uses):
            some = trees.sql(" OR ".join(f"{s} IS NOT NULL" for s in _slots(varying)), *varying)
            if rows := scope.count(trees.is_null(node.copy()), some):
                nulls = scope.context.each(lambda p: scope.count(trees.is_null(p.copy())), varying)
                filled = [
                    scope.edit.rewrite(part, "COALESCE(CAST(_1 AS TEXT), '')", part)
                    for part, count in zip(varying, nulls, strict=True)
                    if count
                ]
                yield cls(subject=subject, null_rows=rows, instead=filled, mended="with them")

    def grade(self) -> Verdict:
        if self.merged:
            lost = how_many(self.merged, "key")
            note = f"{self.subject} is the same for different rows, which loses {lost}."
            return Verdict(Grade.QUERY_DEFECT, note, "Put a separator between the parts.")
        rows = how_many(self.null_rows, "row")
        note = f"One NULL part makes {self.subject} NULL, so the count leaves out {rows}."
        return Verdict(Grade.NOTED, note, "Wrap that part in COALESCE if those rows should count.")


def _parts(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.DPipe):
        return [*_parts(node.left), *_parts(node.right)]
    return list(node.expressions) if isinstance(node, exp.Concat) else [node]


def _slots(parts: list[exp.Expr]) -> list[str]:
    return [f"_{place}" for place, _ in enumerate(parts, start=1)]


def _separators(node: exp.Expr, scope: Scope) -> list[Edit]:
    touching = (
        one for one, other in pairwise(_parts(node)) if not any(map(is_constant, (one, other)))
    )
    text = ", '-'" if isinstance(node, exp.Concat) else " || '-'"
    return [scope.edit.after(part, text) for part in touching]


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
