"""An empty string is not NULL, though both may mean that a value is missing.

`IS NULL`, `COUNT(column)` and `COALESCE` all take `''` for a real value. It is noted when the
column holds empty strings and reading them as NULL would change the answer. It is never a defect,
because an empty string may be a real value. It is silent when the statement tests for one itself.

    setup: |
      CREATE TABLE shops (id INTEGER, website VARCHAR);
      INSERT INTO shops VALUES (1, 'shop.example'), (2, ''), (3, NULL);
    wrong: SELECT COUNT(*) FROM shops WHERE website IS NULL
    right: SELECT COUNT(*) FROM shops WHERE NULLIF(website, '') IS NULL
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.values.text_columns import as_text, is_tidied, probed_text
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.lineage import fields_read
from pytest_ledger.sql.relations import source_of
from pytest_ledger.text import how_many


class EmptyString(Check):
    family = "empty_string"
    looks_at = (exp.Is, exp.Coalesce, exp.Count)
    accuses = False

    rows: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        column = node.this
        if isinstance(column, exp.Distinct) and len(column.expressions) == 1:
            column = column.expressions[0]
        if isinstance(node, exp.Is) and not isinstance(node.expression, exp.Null):
            return
        source = source_of(column) if column else None
        if source is None or (source.optional and not isinstance(node, exp.Coalesce)):
            return  # there, NULL stands for a row with no partner
        field = probed_text(column, scope)
        if not field or field.is_key or is_tidied(field, scope, (exp.Nullif, exp.Trim, exp.Length)):
            return
        blanks = (n for n in scope.statement.nodes if n.is_string and not n.name.strip())
        if any(field in fields_read(blank.parent or blank) for blank in blanks):
            return
        if rows := scope.count(sql("_1 = ''", as_text(column)), without=node):
            yield cls(
                subject=str(field),
                rows=rows,
                instead=[scope.edit.rewrite(column, "NULLIF(_1, '')", column)],
                mended="when an empty string counts as missing",
            )

    def grade(self) -> Verdict:
        rows = how_many(self.rows, "row")
        note = f"{self.subject} is an empty string in {rows}, which is not taken for NULL."
        return Verdict(Grade.NOTED, note, "If empty means missing, write NULLIF(column, '').")
