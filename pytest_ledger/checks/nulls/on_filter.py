"""A test of the left table in the ON of a LEFT JOIN removes no row.

Rows that fail it stay in the result, with NULL for the partner. It is noted when moving the test to
WHERE would change the answer. It is never a defect, since a join can be meant for some rows only,
and there is no part when the tested column is grouped by or decides another join too.

    wrong: |
      SELECT SUM(o.total) FROM orders o
      LEFT JOIN customers c ON c.id = o.customer_id AND o.status = 'paid'
    right: |
      SELECT SUM(o.total) FROM orders o LEFT JOIN customers c ON c.id = o.customer_id
      WHERE o.status = 'paid'
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.clause_edits import add_filter, chain, remove_terms
from pytest_ledger.sql.relations import sources_in
from pytest_ledger.text import how_many


class OnFilter(Check):
    family = "on_filter"
    looks_at = (exp.Join,)
    accuses = False

    rows: int
    test: str

    @classmethod
    def find(cls, node: exp.Join, scope: Scope) -> Iterator[Self]:
        block, edit, on = scope.block, scope.edit, node.args.get("on")
        if node.side != "LEFT" or node.is_semi_or_anti_join or not isinstance(on, exp.And):
            return
        terms = chain(on, exp.And)
        for term in terms:
            sources, column = sources_in(term, block), term.find(exp.Column)
            of_a_kept_table = all(each.owner is block and not each.optional for each in sources)
            if len(sources) != 1 or not of_a_kept_table or column is None:
                continue
            elsewhere = (test for test, join in block.conditions if join and join is not node)
            if term.find(exp.Is, exp.Query) or column in block.group_keys:
                continue
            if any(column in test.dfs() for test in elsewhere):
                continue
            if rows := scope.count(sql("CASE WHEN _1 THEN 1 END IS NULL", term)):
                text = edit.text(term)
                instead = remove_terms(edit, terms, [term])
                instead += add_filter(edit, block.query, "where", [text])
                yield cls(
                    subject=scope.name(column),
                    at=term,
                    rows=rows,
                    test=text,
                    instead=instead,
                    mended="with the test in WHERE",
                )
                return

    def grade(self) -> Verdict:
        stay = f"it does not remove the {how_many(self.rows, 'row')} that it rejects"
        note = f"{self.test} is in the ON of a LEFT JOIN, so {stay}."
        return Verdict(Grade.NOTED, note, "Move the test to WHERE to remove them.")
