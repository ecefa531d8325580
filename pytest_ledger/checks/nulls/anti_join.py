"""A search for rows with no partner tests a column that a partner can leave NULL.

`LEFT JOIN orders o ... WHERE o.coupon IS NULL` finds the customers with no order, and also those
whose order had no coupon. It is noted when testing the join key would change the answer. It is
never a defect, since "not yet delivered" is written the same way.

    setup: |
      CREATE TABLE customers (id INTEGER PRIMARY KEY);
      CREATE TABLE orders (customer_id INTEGER REFERENCES customers (id), coupon VARCHAR);
      INSERT INTO customers VALUES (1), (2);
      INSERT INTO orders VALUES (1, NULL);
    wrong: |
      SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o.coupon IS NULL
    right: |
      SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id
      WHERE o.customer_id IS NULL
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.nulls.outer_joins import join_keys, null_tested
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.clause_edits import qualified
from pytest_ledger.sql.relations import source_of
from pytest_ledger.sql.syntax import is_among
from pytest_ledger.text import how_many


class AntiJoin(Check):
    family = "anti_join"
    looks_at = (exp.Is,)
    accuses = False

    rows: int
    key: str

    @classmethod
    def find(cls, node: exp.Is, scope: Scope) -> Iterator[Self]:
        block, column = scope.block, null_tested(node)
        source = column and source_of(column)
        if not column or not source or not source.optional or not is_among(node, block.where):
            return
        keys, field = [own for own, _ in join_keys(source)], scope.field(column)
        if not keys or column in keys or (field and field.is_key):
            return
        shown = (each for output in block.outputs.values() for each in output.dfs())
        if any(source_of(each) is source for each in shown):
            return  # it reads the partner, so it expects some rows to have one
        if rows := scope.count(sql("_1 IS NOT NULL", keys[0])):
            instead = [scope.edit.replace(column, qualified(scope.edit, source, keys[0].name))]
            yield cls(
                subject=scope.name(column),
                rows=rows,
                key=scope.name(keys[0]),
                instead=instead,
                mended="when the join key is tested",
            )

    def grade(self) -> Verdict:
        note = f"{self.subject} IS NULL also holds for {how_many(self.rows, 'row')} with a partner."
        return Verdict(Grade.NOTED, note, f"Test {self.key} to find only the rows that have none.")
