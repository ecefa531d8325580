"""A subquery that stands for one value returns several, and SQLite takes the first.

Other engines refuse such a statement. It is a defect when the subquery has no ORDER BY and no
LIMIT, and its other values would give another answer. After `=`, the fix is IN.

    engine: sqlite
    setup: |
      CREATE TABLE staff (id INTEGER, team TEXT);
      INSERT INTO staff VALUES (1, 'north'), (2, 'north'), (3, 'south');
    wrong: SELECT COUNT(*) FROM staff WHERE id = (SELECT id FROM staff WHERE team = 'north')
    right: SELECT COUNT(*) FROM staff WHERE id IN (SELECT id FROM staff WHERE team = 'north')
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.arbitrary.choices import another_pick
from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import with_ctes
from pytest_ledger.sql.relations import Block, names_of, under
from pytest_ledger.sql.syntax import parent_of
from pytest_ledger.text import Edit


class SubqueryRows(Check):
    family = "subquery_rows"
    looks_at = (exp.Select, exp.SetOperation)

    values: int | None = None  # not counted if they depend on the outer row
    listed: bool = False

    @classmethod
    def find(cls, node: exp.Query, scope: Scope) -> Iterator[Self]:
        holder, relation = node.parent, node.meta_get("relation")
        if scope.engine != "sqlite" or not isinstance(holder, exp.Subquery) or not relation:
            return
        outer = (each for block in scope.statement.blocks for each in block.subqueries)
        if holder.arg_key == "query" or not any(each.relation is relation for each in outer):
            return
        blocks = [each for each in under(relation) if isinstance(each, Block)]
        uncut = (block.query for block in blocks if not block.limit)
        ordered = any(query.args.get("order") for query in (node, *uncut))
        if node.args.get("limit") or ordered or len(names_of(relation)) > 1:
            return
        if isinstance(holder.parent, exp.Subquery) or scope.context.prover.unique(relation, ()):
            return
        values = None
        if not any(block.outer_columns for block in blocks):
            column = trees.count_distinct(trees.name(names_of(relation)[0]))
            probe = trees.select({"n": column}, trees.derived(node.copy()))
            if (values := scope.counts(with_ctes(scope.context, probe))["n"]) < 2:
                return
        test = parent_of(holder)
        if isinstance(test, exp.EQ | exp.NEQ) and test.right is holder:
            between = scope.edit.span(test.left)[1], scope.edit.span(holder)[0]
            word = scope.edit.keywords(" IN " if isinstance(test, exp.EQ) else " NOT IN ")
            instead, mended = [Edit(*between, word)], f"with {word.upper().strip()}"
            yield cls(values=values, listed=True, instead=instead, mended=mended)
        elif pick := another_pick(node, scope):  # which value is meant is open, so there is no fix
            yield cls(values=values, size=pick["size"], mended="with another of them")

    def grade(self) -> Verdict:
        values = f"{self.values:,}" if self.values else "several"
        note = f"The subquery returns {values} different values, and only the first is used."
        one = "Say which value is meant, with MIN, MAX or ORDER BY and LIMIT 1."
        return Verdict(Grade.QUERY_DEFECT, note, "Use IN for a list." if self.listed else one)
