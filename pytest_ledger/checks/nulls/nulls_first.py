"""NULLs sort first, and take the places that a LIMIT or a ranking keeps.

SQLite and MySQL put NULL before every value, and PostgreSQL does so with DESC. It is noted when
putting the NULLs last would change the answer, unless NULLS FIRST is written. It is a defect when
a subquery hands that NULL to a comparison, which no row can then pass.

    engine: sqlite
    setup: |
      CREATE TABLE products (name TEXT, price INTEGER);
      INSERT INTO products VALUES ('tea', 4), ('jam', NULL);
    wrong: SELECT name FROM products ORDER BY price LIMIT 1
    right: SELECT name FROM products ORDER BY price NULLS LAST LIMIT 1
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import can_hold_null, may_be_null, tests_for_null
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.syntax import unwrap
from pytest_ledger.text import how_many

_RANKINGS = (exp.RowNumber, exp.Rank, exp.DenseRank, exp.FirstValue)


class NullsFirst(Check):
    family = "nulls_first"
    looks_at = (exp.Order,)

    rows: int
    compared: bool

    @classmethod
    def find(cls, node: exp.Order, scope: Scope) -> Iterator[Self]:
        block, edit, first = scope.block, scope.edit, node.expressions[0]
        ranks = isinstance(node.parent, exp.Window) and isinstance(node.parent.this, _RANKINGS)
        cuts = node.parent is block.query and block.limit
        if not first.args.get("nulls_first") or not (ranks or cuts):
            return
        key = block.sorted_by(unwrap(first.this))
        if isinstance(key, exp.Predicate | exp.Rand) or tests_for_null(key, block):
            return
        shows_the_first = cuts and not block.query.args.get("offset")
        if not (may_be_null(key, scope) if shows_the_first else can_hold_null(key)):
            return
        by_default = scope.context.catalog.dialect.NULL_ORDERING
        if by_default != ("nulls_are_large" if first.args.get("desc") else "nulls_are_small"):
            return  # so NULLS FIRST is written
        rows = scope.count(sql("_1 IS NULL", key))
        if not rows:
            return
        written = edit.written(node).expressions[0]
        if edit.text(written).lower().endswith("first") and written.this.name.lower() != "first":
            return
        if scope.engine == "mysql":
            last = edit.before(written, edit.write("_1 IS NULL", key) + ", ")
        else:
            last = edit.after(written, edit.keywords(" NULLS LAST"))
        holder = block.query.parent
        compared = isinstance(holder, exp.Subquery) and isinstance(holder.parent, exp.Predicate)
        takes_the_first = block.limit == 1 and not block.query.args.get("offset")
        compared &= takes_the_first and list(block.outputs.values()) == [key]
        at = block.query.args["limit"] if cuts else node
        yield cls(
            subject=scope.name(key),
            at=at,
            rows=rows,
            compared=compared,
            instead=[last],
            mended="with the NULLs last",
        )

    def grade(self) -> Verdict:
        note = f"{self.subject} is NULL in {how_many(self.rows, 'row')}, and NULL sorts first here"
        advice = "Sort the NULLs last, or filter them out."
        if self.compared:
            return Verdict(Grade.QUERY_DEFECT, f"{note}, so the comparison is with NULL.", advice)
        return Verdict(Grade.NOTED, f"{note}, ahead of every value.", advice)
