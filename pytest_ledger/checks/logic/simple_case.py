"""`CASE x WHEN 1 ...`, which compares with `=` without saying so."""

from sqlglot import exp

from pytest_ledger.checks.scope import Scope
from pytest_ledger.sql.clause_edits import with_copies
from pytest_ledger.sql.positions import Edit


def with_null_test(case: exp.Case, scope: Scope) -> list[Edit]:
    """Edits that write out each test, if one of them is `WHEN NULL`."""
    if not case.this or not any(isinstance(arm.this, exp.Null) for arm in case.args["ifs"]):
        return []
    edit, copies, edits = scope.edit, with_copies(case, scope.block), set()
    for own in map(edit.written, copies if copies[0] is case else ()):
        edits.add(Edit(edit.span(own)[0] + len("CASE"), edit.span(own.this)[1], ""))
        for value in (arm.this for arm in own.args["ifs"]):
            test = "_1 IS NULL" if isinstance(value, exp.Null) else "_1 = _2"
            edits.add(edit.replace(value, edit.write(test, own.this, value)))
    return sorted(edits)
