"""Two lists of one row are crossed where they belong side by side, or the other way round.

Two UNNESTs in FROM pair every element with every other. It is a defect when one list's elements are
then summed, since each is added once for every element of the other. If the sum is grouped by the
other list, it is a defect only when the two are equally long in every row, and so belong together.
Two UNNESTs in the select list pair elements by place. It is a note when their lengths differ.

    setup: |
      CREATE TABLE baskets (units INTEGER[], prices INTEGER[]);
      INSERT INTO baskets VALUES ([2, 1], [10, 50]);
    wrong: SELECT SUM(n * price) FROM baskets, UNNEST(units) AS u(n), UNNEST(prices) AS p(price)
    right: |
      SELECT SUM(n * price) FROM (SELECT UNNEST(units) AS n, UNNEST(prices) AS price FROM baskets)
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.sets.lists import Unnested, unnested
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.clause_edits import add_filter
from pytest_ledger.sql.tracing import Traced, pieces
from pytest_ledger.text import Edit, how_many


class UnnestPairs(Check):
    family = "unnest_pairs"
    looks_at = (exp.Select,)

    other: str
    uneven_rows: int = 0
    crossed: bool = False

    @classmethod
    def find(cls, node: exp.Select, scope: Scope) -> Iterator[Self]:
        lists = unnested(scope.block)
        for one, other in combinations((each for each in lists if not each.source), 2):
            if rows := scope.count(trees.sql("_1 <> _2", one.length, other.length)):
                first, second = scope.name(one.items), scope.name(other.items)
                yield cls(subject=first, other=second, at=other.node, uneven_rows=rows)
                break
        for one, other in permutations((each for each in lists if each.source), 2):
            use = _use_of(other, one, scope)
            if use is None or (
                one.source and other.source and one.source.needs != other.source.needs
            ):
                continue
            tests = ("_1 <> _2", "_2 > 1")
            counts = (trees.count_if(trees.sql(test, one.length, other.length)) for test in tests)
            measured = trees.numbered("rows", counts) | {
                "lengths": trees.count_distinct(one.length)
            }
            uneven, repeated, lengths = scope.measure(measured)
            belong = not uneven and (use == "multiplied" or lengths > 1)
            if repeated and (belong or use == "unread"):
                yield cls(
                    subject=scope.name(one.items),
                    at=other.node,
                    other=scope.name(other.items),
                    crossed=True,
                    instead=_side_by_side(one, other, scope) if belong else (),
                    mended="with the lists side by side",
                )
                break

    def grade(self) -> Verdict:
        if self.crossed:
            note = (
                f"Each element of {self.subject} is added once for every element of {self.other}."
            )
            return Verdict(Grade.QUERY_DEFECT, note, "Pair the lists by place, or sum each apart.")
        note = (
            f"{self.subject} and {self.other} are paired by place, but differ in length in "
            f"{how_many(self.uneven_rows, 'row')}, so the shorter is padded with NULL."
        )
        return Verdict(Grade.NOTED, note, "For every combination, put each UNNEST in FROM.")


def _use_of(other: Unnested, summed: Unnested, scope: Scope) -> str | None:
    """What a sum of one list's elements does with the other's; None if there is no such sum."""
    for block in scope.statement.blocks:
        for call in (node for node in block.nodes if isinstance(node, exp.Sum)):
            read = list(pieces(Traced(call.this, block)))
            if not summed.is_read_by([call.this], block) or call.find(exp.Distinct):
                continue
            if not all(piece.is_row_by_row for piece in read):
                continue
            steps = {block, scope.block, *(piece.block for piece in read)}
            tests = (
                (c, each) for each in steps for c in each.nodes if isinstance(c, exp.Predicate)
            )
            if any(other.is_read_by([test], each) for test, each in tests):
                return None
            if other.is_read_by([call.this], block):
                return "multiplied"
            if any(isinstance(piece.node, exp.Div) for piece in read):
                return None  # it may be shared out
            return "grouped" if other.is_read_by(Aggregate(block, call).groups, block) else "unread"
    return None


def _side_by_side(one: Unnested, other: Unnested, scope: Scope) -> list[Edit]:
    edit, places = scope.edit, []
    edits: list[Edit] = []
    for each in (one, other):
        assert each.source is not None
        node = edit.written(each.source.node)
        alias = node.args.get("alias")
        if not alias or len(alias.columns) != 1 or each.node.args.get("offset"):
            return []
        start, end = edit.span(each.items)[1], edit.span(alias.columns[0])[1]
        closing = start + edit.text(node)[start - edit.span(node)[0] :].index(")") + 1
        edits += [
            Edit(closing, closing, edit.keywords(" WITH ORDINALITY")),
            Edit(end, end, ", place"),
        ]
        places.append(f"{edit.text(alias.this)}.place")
    return edits + add_filter(edit, scope.block.query, "where", [" = ".join(places)])
