"""`CASE x WHEN NULL` and `x IN (1, NULL)`, which compare with `=` without saying so."""

from sqlglot import exp

from pytest_ledger.checks.scope import Scope
from pytest_ledger.sql.clause_edits import with_copies
from pytest_ledger.sql.syntax import is_negated
from pytest_ledger.text import Edit


def with_null_test(node: exp.Case | exp.In, scope: Scope) -> list[Edit]:
    """Edits that test for the NULL with IS NULL; none if there is no NULL."""
    return _in_case(node, scope) if isinstance(node, exp.Case) else _in_list(node, scope)


def _in_list(test: exp.In, scope: Scope) -> list[Edit]:
    """Programs write `IN (NULL)` for an empty list, and NOT IN has a check of its own."""
    nulls = [value for value in test.expressions if isinstance(value, exp.Null)]
    if not 0 < len(nulls) < len(test.expressions) or is_negated(test):
        return []
    edit = scope.edit
    values = ", ".join(edit.text(value) for value in test.expressions if value not in nulls)
    copies = with_copies(test, scope.block)
    return sorted({edit.rewrite(c, "_1 IN (_2) OR _1 IS NULL", c.this, values) for c in copies})


def _in_case(case: exp.Case, scope: Scope) -> list[Edit]:
    if not case.this or not any(isinstance(arm.this, exp.Null) for arm in case.args["ifs"]):
        return []
    edit, copies, edits = scope.edit, with_copies(case, scope.block), set()
    for own in map(edit.written, copies if copies[0] is case else ()):
        edits.add(Edit(edit.span(own)[0] + len("CASE"), edit.span(own.this)[1], ""))
        for value in (arm.this for arm in own.args["ifs"]):
            test = "_1 IS NULL" if isinstance(value, exp.Null) else "_1 = _2"
            edits.add(edit.replace(value, edit.write(test, own.this, value)))
    return sorted(edits)
