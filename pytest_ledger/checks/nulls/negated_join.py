"""A negated test on joined rows still lists those that have such a partner beside another.

`JOIN pets ... WHERE kind <> 'cat'` still lists an owner who has a cat, if they have a dog too. It
is noted when the SELECT shows nothing of the tested table, and lists a row that also has a partner
of the excluded kind. It is never a defect, since "has something else" can be meant.

    setup: |
      CREATE TABLE owners (id INTEGER PRIMARY KEY);
      CREATE TABLE pets (owner_id INTEGER REFERENCES owners (id), kind VARCHAR);
      INSERT INTO owners VALUES (1), (2);
      INSERT INTO pets VALUES (1, 'cat'), (1, 'dog'), (2, 'dog');
    wrong: SELECT o.id FROM owners o JOIN pets p ON p.owner_id = o.id WHERE p.kind <> 'cat'
    right: SELECT id FROM owners WHERE id NOT IN (SELECT owner_id FROM pets WHERE kind = 'cat')
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.both_kinds import rows_without, things_with_both
from pytest_ledger.checks.logic.conditions import condition
from pytest_ledger.checks.nulls.outer_joins import null_tested
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.relations import source_of, sources_in
from pytest_ledger.sql.syntax import folds_group, operands
from pytest_ledger.text import how_many


class NegatedJoin(Check):
    family = "negated_join"
    looks_at = (exp.Where,)
    accuses = False

    rows: int
    listed: str

    @classmethod
    def find(cls, node: exp.Where, scope: Scope) -> Iterator[Self]:
        block = scope.block
        of_a_join = len(block.joined) > 1 and node.parent is block.query
        if not of_a_join or any(map(folds_group, block.nodes)):
            return
        shown = {each for output in block.outputs.values() for each in sources_in(output, block)}
        if len(shown) != 1 or (listed := shown.pop()).owner is not block or listed.needs:
            return
        for term in block.where:
            test, *others = operands(term, exp.Or)
            excluded = condition(test)
            if not excluded or not excluded.excludes_values or not all(map(null_tested, others)):
                continue
            tested = source_of(excluded.subject)
            if tested in (None, listed) or tested in scope.context.prover.fix(block, listed).rows:
                continue
            joined, kinds = rows_without([term], scope), (test, sql("NOT _1", test))
            if rows := things_with_both(joined, joined.identity((listed,)), kinds, scope):
                name = scope.name(excluded.subject)
                yield cls(subject=name, at=test, rows=rows, listed=listed.label)

    def grade(self) -> Verdict:
        rows = f"{how_many(self.rows, 'row')} of {self.listed}"
        excluded = f"an excluded value of {self.subject}"
        note = f"The answer includes {rows} with {excluded} beside another value."
        advice = "To list those that have no such partner, use NOT EXISTS."
        return Verdict(Grade.NOTED, note, advice)
