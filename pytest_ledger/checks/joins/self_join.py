"""A table that is joined to itself to find each row's parent is joined to the parent's key.

`e.manager_id = m.manager_id` pairs each employee with their peers and with themselves, and never
with their manager. It is a defect when the link to the parent is declared and the result lists rows
paired with themselves. It is noted when the link is only seen in the data, when the pairs are
aggregated, or when another condition happens to keep a row from itself, because a list of peers is
the same SQL. Nothing is said when the statement keeps the two apart, as with `a.id < b.id`.

    setup: |
      CREATE TABLE staff (id INTEGER PRIMARY KEY, manager_id INTEGER REFERENCES staff (id));
      INSERT INTO staff VALUES (1, NULL); INSERT INTO staff VALUES (2, 1), (3, 1);
    wrong: SELECT e.id, m.id AS manager FROM staff e JOIN staff m ON m.manager_id = e.manager_id
    right: SELECT e.id, m.id AS manager FROM staff e JOIN staff m ON m.id = e.manager_id
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.joins.mends import Mender
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql import naming
from pytest_ledger.sql.joins import column_for, join_of
from pytest_ledger.sql.lineage import fields_tested
from pytest_ledger.sql.relations import sources_in
from pytest_ledger.sql.syntax import unwrap
from pytest_ledger.sql.tables import ColumnType, Field
from pytest_ledger.text import how_many


class SelfJoin(Check):
    family = "self_join"
    looks_at = (exp.EQ,)

    key: str
    own_pairs: int
    is_wrong: bool

    @classmethod
    def find(cls, node: exp.EQ, scope: Scope) -> Iterator[Self]:
        join = join_of(node, scope.block)
        link = scope.field(node.left) if join else None
        if not join or not link or link.is_key or scope.field(node.right) is not link:
            return
        declared = next(iter(scope.context.catalog.targets(link)), None)
        key = declared or naming.likely_key(link.table) or link.table.first or link
        others = [each for each in join.conditions if each is not node]
        apart = any(each is key or each.kind is ColumnType.TEXT for each in fields_tested(others))
        if key.table is not link.table or key is link or apart:
            return
        own, partner = column_for(join.left, key), column_for(join.right, key)
        if (
            join.merges
            or not own
            or not partner
            or not (declared or _is_parent_link(link, key, scope))
        ):
            return
        written = [unwrap(node.left), unwrap(node.right)]
        written.sort(key=lambda side: sources_in(side, scope.block) == [join.right])
        mender = Mender(scope.context, join)
        own_pairs = scope.count(trees.sql("_1 = _2", own, partner))
        listed = not scope.block.grouped and not _picks_rows(scope, others)
        yield cls(
            subject=str(link),
            key=str(key),
            own_pairs=own_pairs,
            is_wrong=bool(declared and own_pairs and listed),
            instead=[mender.swap(written[1], partner)],
            or_instead=[mender.swap(written[0], own)] if join.inner else [],
            mended="when it is joined to the parent",
        )

    def grade(self) -> Verdict:
        selves = f" ({how_many(self.own_pairs, 'pair')} of a row and itself)" * bool(self.own_pairs)
        note = (
            f"{self.subject} refers to {self.key}, but is joined to itself. "
            f"That pairs rows with their peers{selves}, and not with their parent."
        )
        advice = f"Join it to {self.key}. To list peers, add that the two rows differ."
        return Verdict(Grade.QUERY_DEFECT if self.is_wrong else Grade.NOTED, note, advice)


def _is_parent_link(link: Field, key: Field, scope: Scope) -> bool:
    """It holds the table's own keys as a tree does: with a root, and no row its own parent."""
    if not scope.context.references.can_compare(link, key):
        return False
    tests = {"roots": "_1 IS NULL", "loops": "_1 = _2"}
    counts = {n: trees.count_if(trees.sql(t, link.node(), key.node())) for n, t in tests.items()}
    roots, loops = scope.measure_table(link.table, counts)
    return bool(roots) and not loops and scope.context.references.refers(link, key)


def _picks_rows(scope: Scope, others: list[exp.Expr]) -> bool:
    """Whether one side is only there to choose, as in "everyone with the same manager as Ann"."""
    shown = (sources_in(output, scope.block) for output in scope.block.outputs.values())
    return bool(others) or not {s for each in shown for s in each}.issuperset(scope.block.joined)
