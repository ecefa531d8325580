"""On ClickHouse, an outer join's unmatched rows hold 0 and '' where other engines put NULL.

So after `customers c LEFT JOIN orders o ON o.customer_id = c.id`, the test `o.id IS NULL` finds no
customer without an order, unless the column is `Nullable`. It is a defect when ending the statement
with `SETTINGS join_use_nulls = 1` would give another answer.
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp, tokenize

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.relations import source_of
from pytest_ledger.text import Edit

_SETTING = "SETTINGS join_use_nulls = 1"


class UnmatchedDefault(Check):
    family = "unmatched_default"
    looks_at = (exp.Is,)

    @classmethod
    def find(cls, node: exp.Is, scope: Scope) -> Iterator[Self]:
        if scope.engine != "clickhouse" or not isinstance(node.right, exp.Null):
            return
        source = source_of(node.left)
        if not (source and source.optional and (field := scope.field(node.left))):
            return
        tokens = [t for t in tokenize(scope.statement.text, scope.engine) if t.text != ";"]
        if any(token.text.upper() == "SETTINGS" for token in tokens):
            return  # its author has chosen
        nullable = {"nullable": sql("MAX(isNullable(_1))", field.node())}
        if not scope.measure_table(field.table, nullable)[0]:
            end = tokens[-1].end + 1
            edit = Edit(end, end, f" {_SETTING}")
            yield cls(subject=str(field), instead=[edit], mended=f"with {_SETTING}")

    def grade(self) -> Verdict:
        note = f"{self.subject} is never NULL: ClickHouse gives an unmatched row a default value."
        return Verdict(Grade.QUERY_DEFECT, note, f"End the statement with {_SETTING}.")
