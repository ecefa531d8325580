"""A subquery selects a column that its own tables lack, and gets the outer row's value.

`id IN (SELECT id FROM refunds)` runs even though refunds has no `id`. The name then means the outer
table's, and every row is compared with itself. It is a defect when nothing else links the subquery
to the outer row. The fix is the subquery's column that refers to the outer one, if there is one.
If none is known to, and some column would give the same answer today, the part is unresolved.

    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY);
      CREATE TABLE refunds (order_id INTEGER REFERENCES orders (id));
      INSERT INTO orders VALUES (1), (2);
      INSERT INTO refunds VALUES (2);
    wrong: SELECT COUNT(*) FROM orders WHERE id IN (SELECT id FROM refunds)
    right: SELECT COUNT(*) FROM orders WHERE id IN (SELECT order_id FROM refunds)
"""

from collections.abc import Iterator
from functools import partial
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.what_if import what_if
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.clause_edits import qualified
from pytest_ledger.sql.joins import compared_with
from pytest_ledger.sql.naming import entity, stem
from pytest_ledger.sql.relations import Opaque, Source, names_of, sources_in
from pytest_ledger.sql.syntax import unwrap
from pytest_ledger.sql.tables import Field
from pytest_ledger.sql.views import rewritten


class SubqueryBinding(Check):
    family = "subquery_binding"
    looks_at = (exp.Select,)

    tables: str
    meant: str | None = None
    may_be_harmless: bool = False

    @classmethod
    def find(cls, node: exp.Select, scope: Scope) -> Iterator[Self]:
        block, column = scope.block, unwrap(node.expressions[0])
        if (
            not block.parent
            or not block.sources
            or not any(c is column for c in block.outer_columns)
        ):
            return
        if any(len({s.owner for s in sources_in(term, block)}) > 1 for term, _ in block.conditions):
            return  # it is linked to the outer row, and so works as EXISTS does
        use = next((each for each in block.parent.subqueries if each.relation is block), None)
        sources = list(block.sources.values())
        if (
            not use
            or not compared_with(use)
            or any(isinstance(s.relation, Opaque) for s in sources)
        ):
            return
        found = cls(
            subject=scope.name(column), at=column, tables=" or ".join(s.label for s in sources)
        )
        for source in sources:
            if meant := counterpart(column, source, scope):
                text = qualified(scope.edit, source, meant.name)
                found.meant, found.instead = scope.name(meant), [scope.edit.replace(column, text)]
                found.mended = f"with {found.meant}"
                break
        if found.instead or scope.count(exp.true()):
            found.may_be_harmless = not found.instead and _another_agrees(column, scope)
            yield found

    def grade(self) -> Verdict:
        note = f"The subquery selects {self.subject} from the outer row, not from {self.tables}."
        meant = self.meant or "a column of the subquery's own tables"
        if self.may_be_harmless:
            note += " One of their columns would give the same answer today."
        grade = Grade.UNRESOLVED if self.may_be_harmless else Grade.QUERY_DEFECT
        return Verdict(grade, note, f"Select {meant}.")


def _another_agrees(column: exp.Expr, scope: Scope) -> bool:
    """Whether some column that may have been meant would give the same answer."""
    own, references = scope.field(column), scope.context.references
    texts = [
        rewritten(
            scope.statement, [scope.edit.replace(column, qualified(scope.edit, source, name))]
        )
        for source in scope.block.sources.values()
        for name in names_of(source.relation)
        if own and (other := scope.field(source.column(name))) and other.declared
        if references.can_compare(own, other) and references.overlap(own, other).matched
    ]
    return None in scope.context.each(partial(what_if, scope.context), texts)


def counterpart(column: exp.Expr, source: Source, scope: Scope) -> exp.Column | None:
    """The one column of `source` that holds the same things: by reference, else by name."""
    columns = [source.column(name) for name in names_of(source.relation)]
    field, targets = scope.field(column), scope.context.catalog.targets
    fields = [(each, other) for each in columns if field and (other := scope.field(each))]
    declared = [c for c, f in fields if field and (f in targets(field) or field in targets(f))]
    named = [c for c, f in fields if field and _thing(f) and _thing(f) == _thing(field)]
    namesakes = [each for each in columns if each.name == column.name]
    return next((found[0] for found in (declared, named, namesakes) if len(found) == 1), None)


def _thing(field: Field) -> str | None:
    """`order` for both `orders.id` and `refunds.order_id`."""
    words = stem(field)
    return None if words is None else "_".join(words) or entity(field.table)
