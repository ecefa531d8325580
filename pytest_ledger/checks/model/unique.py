"""A dbt model keeps the key that its own `unique` test, `unique_key` or constraint declares.

If rows share a value of the key, the part names the join, grouping or UNION that made them. A test
with `severity: warn` or a `where` declares no key, and rows with a NULL in the key are left out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows, with_ctes
from pytest_ledger.probes.variety import varying
from pytest_ledger.sql.relations import Block, Relation, SetOperation, Source, names_of, source_of
from pytest_ledger.sql.syntax import walk_own
from pytest_ledger.text import how_many

_ADVICE = {
    "join": "Reduce {} to one row for each key before joining, or declare the finer key.",
    "grouping": "Group by the key alone and aggregate the rest, or declare the finer key.",
    "union": "Keep each key in one arm, or add a column that tells the arms apart to the key.",
    "table": "Remove the repeats from {}, or keep one row for each key here.",
    "select": "Keep one row for each key, or declare the finer key.",
}
_CAUSES = {
    "join": "The join to {} repeats them.",
    "grouping": "The rows are also split by {}.",
    "union": "They are in more than one arm of the UNION.",
    "table": "They already repeat in {}.",
    "select": "This SELECT makes several rows of one.",
}
Cause = tuple[str, str, exp.Expr]  # its kind, what to call it, and where it is written


class Unique(Check):
    family = "unique"
    looks_at = (exp.Select, exp.SetOperation)

    keyed_rows: int
    distinct_keys: int
    cause: str
    culprit: str

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        root, context = scope.statement.root, scope.context
        if not isinstance(root, Block | SetOperation) or node is not root.query:
            return
        outputs = {name.lower(): name for name in names_of(root)}
        for key in context.own_keys:
            names = [outputs[column.lower()] for column in key if column.lower() in outputs]
            if len(names) < len(key) or context.prover.unique(root, names):
                continue
            rows, keys = _keyed_rows(scope, root, names)
            if keys < rows:
                cause, culprit, at = _cause(scope, root, names)
                yield cls(
                    subject=",".join(key),
                    at=at,
                    keyed_rows=rows,
                    distinct_keys=keys,
                    cause=cause,
                    culprit=culprit,
                )

    def grade(self) -> Verdict:
        held = f"{self.keyed_rows:,} rows hold only {how_many(self.distinct_keys, 'value')} of it"
        cause = _CAUSES[self.cause].format(self.culprit)
        note = f"The model declares {self.subject.replace(',', ', ')} unique, but {held}. {cause}"
        return Verdict(Grade.QUERY_DEFECT, note, _ADVICE[self.cause].format(self.culprit))


def _keyed_rows(scope: Scope, relation: Relation, names: Sequence[str]) -> tuple[int, int]:
    """How many of the relation's rows have the key, and how many values of it they hold."""
    assert isinstance(relation, Block | SetOperation)
    keys = trees.numbered("k", map(trees.name, names))
    rows = trees.select(keys, trees.derived(relation.query.copy()))
    probe = with_ctes(scope.context, trees.cardinality(rows, list(keys)))
    total, distinct, nulls = scope.counts(probe).values()
    return total - nulls, distinct


def _cause(scope: Scope, relation: Block | SetOperation, names: Sequence[str]) -> Cause:
    """Follow the key down to the step before which it was still unique."""
    if isinstance(relation, SetOperation):
        for arm in relation.suppliers:
            own = [relation.output(arm, name).name for name in names]
            if all(own) and isinstance(inner := arm.relation, Block | SetOperation):
                rows, keys = _keyed_rows(scope, inner, own)
                if keys < rows:
                    return _cause(scope, inner, own)
        return "union", "", relation.arms[-1].node
    values = [relation.outputs[name] for name in names]
    if relation.collapses:
        fixed = scope.context.prover.fix(relation, values=values)
        splits = relation.group_keys if relation.grouped else relation.outputs.values()
        extra = [scope.statement.show(each) for each in splits if not fixed.covers(each)]
        clause = relation.query.args.get("group") or relation.query
        return "grouping", ", ".join(extra[:3]) + ", ..." * (len(extra) > 3) or "subtotals", clause
    columns = [n for value in values for n in walk_own(value) if isinstance(n, exp.Column)]
    owners = {source_of(column) for column in columns}
    differing = _differing(scope, relation, values)
    if len(owners) == 1 and (owner := next(iter(owners))) and owner in differing:
        inner = owner.relation
        if isinstance(inner, SetOperation) or (isinstance(inner, Block) and not inner.view):
            own = list(dict.fromkeys(owner.inner_name(column.name) for column in columns))
            return _cause(scope, inner, own)
        return "table", _name(owner), owner.node
    if not (culprits := [each for each in differing if each not in owners] or differing):
        return "select", "", relation.query
    culprit = next((each for each in culprits if each.join), culprits[0])
    join = culprit.join or next((each.join for each in owners if each and each.join), None)
    return "join", _name(culprit), join or culprit.node


def _differing(scope: Scope, block: Block, key: Sequence[exp.Expr]) -> list[Source]:
    """The sources that bring several of their rows to one value of the key."""
    if len(block.joined) == 1:
        return [] if block.explodes else block.joined
    if lateral := [source for source in block.joined if source.needs]:
        return lateral  # whose rows cannot be numbered
    rows, paths = Rows.joined(scope.context, block), [(source,) for source in block.joined]
    return [path[0] for path in varying(rows, key, paths, lambda probe: scope.ask(probe).rows[0])]


def _name(source: Source) -> str:
    """The model or table, if the source is no more than a CTE over it."""
    inner = source.relation
    if not isinstance(inner, Block):
        return source.label
    only_passes_on = len(inner.joined) == 1 and not (inner.view or inner.collapses)
    return _name(inner.joined[0]) if only_passes_on else source.label
