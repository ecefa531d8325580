"""The branches of a UNION list the same columns in different orders, so values are misplaced.

UNION lines columns up by place and ignores their names. It is a defect when the order differs
through `*` or through the branch's own aliases, or when each crossed column shares values with its
namesake and none with the column that it lands in. Otherwise crossed names are a note. Swapping two
columns of one table, to list each pair both ways, is left alone.

    setup: |
      CREATE TABLE north (held INTEGER, reserved INTEGER); INSERT INTO north VALUES (120, 4);
      CREATE TABLE south (reserved INTEGER, held INTEGER); INSERT INTO south VALUES (3, 150);
    wrong: SELECT * FROM north UNION ALL SELECT * FROM south
    right: SELECT * FROM north UNION ALL SELECT held, reserved FROM south
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.sets.branches import Branch, stacked, union_of
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import fingerprint, inline
from pytest_ledger.sql.relations import names_of, source_of
from pytest_ledger.sql.syntax import is_constant, unwrap
from pytest_ledger.text import Edit


class UnionOrder(Check):
    family = "union_order"
    looks_at = (exp.SetOperation,)

    lands_in: str
    proven: bool

    @classmethod
    def find(cls, node: exp.SetOperation, scope: Scope) -> Iterator[Self]:
        found = None if node.args.get("by_name") else union_of(node)
        if found is None:
            return
        union, (first, *others) = found
        for arm in others:
            written = scope.edit.written(arm.block.query).expressions
            unnamed = {each.name for each in written if isinstance(each, exp.Literal)}
            pairs = zip(names_of(arm.block), union.names, strict=True)
            moved = {
                own: name
                for own, name in pairs
                if own not in (name, *unnamed) and not own.lower().startswith("_col_")
            }
            crossed = {own: name for own, name in moved.items() if own in moved.values()}
            if (
                not crossed
                or set(crossed) != set(crossed.values())
                or _mirrors(arm, first, crossed)
            ):
                continue
            starred = any(each.is_star for each in written)
            aliases = {each.alias.lower() for each in written if isinstance(each, exp.Alias)}
            aliased = not aliases.isdisjoint(map(str.lower, crossed))
            own, name = next(iter(crossed.items()))
            yield cls(
                subject=own,
                at=arm.block.query,
                lands_in=name,
                proven=starred or aliased or _values_disagree(arm, first, crossed, scope),
                instead=_lined_up(arm, union.names, crossed, scope),
                mended="with the columns lined up",
            )

    def grade(self) -> Verdict:
        note = (
            f"This branch lists its columns in another order than the first, so its {self.subject} "
            f"lands in {self.lands_in}."
        )
        grade = Grade.QUERY_DEFECT if self.proven else Grade.NOTED
        return Verdict(grade, note, "List the columns in the same order in every branch.")


def _mirrors(arm: Branch, first: Branch, crossed: dict[str, str]) -> bool:
    """Whether both give the very same columns, the other way round."""
    pairs = [(arm.outputs[name], first.outputs[own]) for own, name in crossed.items()]
    values = [[inline(each)[0] for each in pair] for pair in pairs]
    return all(not is_constant(a) and fingerprint(a) == fingerprint(b) for a, b in values)


def _values_disagree(arm: Branch, first: Branch, crossed: dict[str, str], scope: Scope) -> bool:
    def shared(own: exp.Expr, other: exp.Expr) -> int:
        sides = [
            (branch, {"_text": trees.sql("CAST(_1 AS VARCHAR)", value), "_side": trees.integer(n)})
            for n, (branch, value) in enumerate([(arm, own), (first, other)])
        ]
        both, rows = stacked(scope, sides)
        known = [trees.not_null(trees.name("_text"))]
        n = trees.count_distinct(trees.name("_side"))
        each = trees.select({"n": n}, both, where=known, group=["_text"])
        in_both = trees.count_if(trees.compare(exp.GT, trees.name("n"), 1))
        return int(scope.counts(rows.finish(trees.select({"shared": in_both}, each)))["shared"])

    landed = ((arm.outputs[name], first.outputs[name]) for name in crossed.values())
    named = ((arm.outputs[name], first.outputs[own]) for own, name in crossed.items())
    return not any(shared(*pair) for pair in landed) and any(shared(*pair) for pair in named)


def _lined_up(arm: Branch, names: list[str], crossed: dict[str, str], scope: Scope) -> list[Edit]:
    edit, query = scope.edit, scope.edit.written(arm.block.query)
    order = [names.index(crossed.get(name, name)) for name in names]
    if not any(each.is_star for each in query.expressions):
        edits: list[Edit] = [
            edit.replace(each, edit.text(query.expressions[place]))
            for each, place in zip(query.expressions, order, strict=True)
            if each is not query.expressions[place]
        ]
        group = query.args.get("group")
        places = [key for key in group.expressions if key.is_int] if group else []
        return edits + [edit.replace(k, str(order.index(int(k.name) - 1) + 1)) for k in places]
    columns = [unwrap(arm.block.query.expressions[place]) for place in order]
    sources = [source_of(column) for column in columns]
    if len(query.expressions) > 1 or None in sources:
        return []
    texts = (
        edit.column(s, s.inner_name(c.name)) for s, c in zip(sources, columns, strict=True) if s
    )
    return [edit.replace(query.expressions[0], ", ".join(texts))]
