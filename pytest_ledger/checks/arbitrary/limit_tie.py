"""A LIMIT that cuts through a tie keeps whichever rows the engine likes.

When the last row kept and the first row left out have the same sort key, the engine chooses between
them, and may choose differently tomorrow. The same goes for OFFSET, and for a LIMIT with no ORDER
BY in a subquery or a CTE. It is noted when another choice would change the answer, so tied rows
that look the same get no note. A LIMIT with no ORDER BY on the whole statement is taken as a
sample.

    wrong: SELECT name FROM products ORDER BY category LIMIT 3
    right: SELECT name FROM products ORDER BY category, id LIMIT 3
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

from sqlglot import exp

from pytest_ledger.checks.arbitrary.choices import another_pick
from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.syntax import number


class LimitTie(Check):
    family = "limit_tie"
    looks_at = (exp.Select, exp.SetOperation)
    accuses = False

    ties: int = 1
    limit: int
    clause: str = "LIMIT"
    ordered: bool = True

    @classmethod
    def find(cls, node: exp.Query, scope: Scope) -> Iterator[Self]:
        cuts, order = _cuts(node, scope), node.args.get("order")
        is_root = node is getattr(scope.statement.root, "query", None)
        if not cuts or isinstance(node.parent, exp.Exists) or (is_root and not order):
            return
        if order and (order.find(exp.Rand) or isinstance(order.expressions[0].this, exp.Var)):
            return  # a shuffle, or ORDER BY ALL
        is_short = scope.rows_returned < cuts.get("limit", 0)
        if is_root and (is_short or scope.context.limit_is_settled):
            del cuts["limit"]
        if node is scope.block.query:
            keys = scope.block.sort_keys
            if not cuts or scope.context.prover.unique_by(scope.block, keys):
                return
            if keys and not scope.block.outer_columns:
                skipped = cuts.get("offset", 0)
                places = {name: n + skipped * (name == "limit") for name, n in cuts.items()}
                cuts = {name: n for name, n in cuts.items() if _ties(keys, places[name], scope)}
        if cuts and (pick := another_pick(node, scope)) is not None:
            name, count = next(iter(cuts.items()))
            at = node.args[name]
            yield cls(at=at, limit=count, clause=name.upper(), ordered=bool(order), **pick)

    def grade(self) -> Verdict:
        cut = f"{self.clause} {self.limit}"
        if not self.ordered:
            note = f"{cut} has no ORDER BY, so the engine chooses which rows go on."
            return Verdict(Grade.NOTED, note, "Add an ORDER BY that says which rows are meant.")
        note = f"{cut} cuts through a tie, so the engine chooses which of the tied rows to keep."
        advice = "Add a sort key that breaks the tie, or keep all the tied rows with RANK()."
        return Verdict(Grade.NOTED, note, advice)

    def evidence(self) -> dict[str, Any]:
        return {"ties": self.ties}


def _cuts(query: exp.Query, scope: Scope) -> dict[str, int]:
    """The query's LIMIT and OFFSET, where they are plain numbers."""
    clauses = {name: clause for name in ("limit", "offset") if (clause := query.args.get(name))}
    counts = {name: number(each.expression or exp.Null()) for name, each in clauses.items()}
    if "limit" in counts and query is scope.block.query:
        counts["limit"] = scope.block.limit
    return {name: int(count) for name, count in counts.items() if count and count > 0}


def _ties(keys: list[exp.Expr], place: int, scope: Scope) -> bool:
    """Whether the row at `place` and the next have the same keys. It needs no full sort."""
    rows = Rows.returned(scope.context, scope.block, limited=True)
    rows.select.set("order", scope.block.query.args["order"].copy())
    columns = trees.numbered("_key", (key.copy() for key in keys))
    around_the_cut = rows.selecting(columns).limit(2, copy=False).offset(place - 1, copy=False)
    alike = trees.select({"n": trees.count()}, around_the_cut, group=columns)
    ties = trees.count_if(trees.compare(exp.GT, trees.name("n"), 1))
    return bool(scope.counts(rows.finish(trees.select({"ties": ties}, alike)))["ties"])
