"""A value that stands alone after OR is not compared with anything.

In `city = 'Ashby' OR 'Brent'`, the engine reads `'Brent'` as true or false by itself. It is a
defect when rows hold the value and repeating the column would give another answer. It is only noted
for 0 and 1, which templates use as switches.

    setup: |
      CREATE TABLE tickets (priority INTEGER);
      INSERT INTO tickets VALUES (1), (2), (3);
    wrong: SELECT COUNT(*) FROM tickets WHERE priority = 1 OR 2
    right: SELECT COUNT(*) FROM tickets WHERE priority = 1 OR priority = 2
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.conditions import constant
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.clause_edits import chain
from pytest_ledger.sql.syntax import parent_of
from pytest_ledger.text import Edit, how_many

_Test = exp.EQ | exp.NEQ | exp.Like | exp.ILike


class BareValue(Check):
    family = "bare_value"
    looks_at = (exp.Or, exp.And)

    rows: int
    switch: bool

    @classmethod
    def find(cls, node: exp.Connector, scope: Scope) -> Iterator[Self]:
        if type(node.parent) is type(node):
            return
        terms, edit = chain(node, type(node)), scope.edit
        if not any(map(_is_value, terms)):
            return
        start = next(place for place, term in enumerate(terms) if _is_value(term))
        values = list(takewhile(_is_value, terms[start:]))
        test = chain(terms[start - 1], exp.And)[-1] if start else parent_of(node)
        kind_of_value = type(constant(values[0]))
        if start and isinstance(test, _Test) and type(constant(test.right)) is kind_of_value:
            repeated = edit.text(test)[: edit.span(test.right)[0] - edit.span(test)[0]]
            instead = [edit.before(value, repeated) for value in values]
        elif values == terms and isinstance(test, exp.EQ | exp.In):  # x = ('a' OR 'b')
            instead = [edit.replace(node, ", ".join(map(edit.text, values)))]
            if isinstance(test, exp.EQ):
                between = edit.span(test.left)[1], edit.span(test.right)[0]
                instead.append(Edit(*between, edit.keywords(" IN ")))
        else:
            return
        kind = type(test) if isinstance(test, exp.Like | exp.ILike) else exp.EQ
        held = exp.or_(*(kind(this=test.this.copy(), expression=each.copy()) for each in values))
        if rows := scope.count(held, without=test):
            switch = all(constant(value) in (0, 1) for value in values)
            yield cls(
                subject=scope.name(test.this),
                rows=rows,
                switch=switch,
                instead=instead,
                mended="when it is compared",
            )

    def grade(self) -> Verdict:
        note = "A value stands alone,"
        note += f" so it is read as true or false and not compared with {self.subject}."
        note += f" The column holds it in {how_many(self.rows, 'row')}."
        grade = Grade.NOTED if self.switch else Grade.QUERY_DEFECT
        return Verdict(grade, note, "Repeat the column before each value, or use IN.")


def _is_value(node: exp.Expr) -> bool:
    return constant(node) is not None
