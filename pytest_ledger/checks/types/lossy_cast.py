"""Reading text as a number loses part of it.

SQLite and MySQL read '1,200' as 1 and '$40' as 0, and TRY_CAST makes NULL of both. It is a defect
when such numbers are summed, averaged or compared, and when an average takes 'n/a' or 'null' for 0.
It is noted when an average takes a blank for 0, or when fractions are cut off before they are added
up.

    setup: |
      CREATE TABLE payments (amount VARCHAR);
      INSERT INTO payments VALUES ('80.00'), ('1,250.00');
    wrong: SELECT SUM(TRY_CAST(amount AS DOUBLE)) FROM payments
    right: SELECT SUM(CAST(REPLACE(amount, ',', '') AS DOUBLE)) FROM payments
"""

from collections.abc import Iterator
from typing import Literal, Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import number_type, readers, text_field
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.types.text_forms import MISSING, Numbers, shapes_of
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.clause_edits import with_copies
from pytest_ledger.sql.syntax import is_constant, parent_of, unwrap
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.text import how_many

_Loss = Literal["signs", "missing", "blanks", "fractions"]
_READS_ANY_TEXT = ("sqlite", "mysql")
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div)


class LossyCast(Check):
    family = "lossy_cast"
    looks_at = (exp.Cast, exp.Sum, exp.Avg, *_ARITHMETIC)

    rows: int
    loses: _Loss

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        lenient = scope.engine in _READS_ANY_TEXT
        if not isinstance(node, exp.Cast):
            for operand in map(unwrap, node.iter_expressions()) if lenient else ():
                yield from cls._of_text(operand, operand, scope)
        elif node.to.is_type(*exp.DataType.NUMERIC_TYPES):
            column, found = unwrap(node.this), []
            never_fails = lenient or isinstance(node, exp.TryCast)
            if never_fails and not _looks_for_bad_values(node, scope):
                found = list(cls._of_text(column, node, scope))
            yield from found or cls._of_fractions(column, node, scope)

    @classmethod
    def _of_text(cls, column: exp.Expr, number: exp.Expr, scope: Scope) -> Iterator[Self]:
        if not text_field(column, scope):
            return
        form = Numbers.read(shapes_of(column, scope, number))
        averaged = isinstance(parent_of(number), exp.Avg) and not isinstance(number, exp.TryCast)
        loses: _Loss
        if form.dressed and not form.padded:
            rows, loses = form.dressed, "signs"
        elif averaged and form.blanks:
            missing = any(map(MISSING.fullmatch, form.placeholders))
            rows, loses = form.blanks, "missing" if missing else "blanks"
        else:
            return
        template = form.cleaned(blanks=averaged)
        copies = (c if c == column else unwrap(c.this) for c in with_copies(number, scope.block))
        instead = sorted({scope.edit.rewrite(copy, template, copy) for copy in copies})
        yield cls(
            subject=scope.name(column),
            at=number,
            rows=rows,
            loses=loses,
            instead=instead,
            mended="with the text cleaned",
        )

    @classmethod
    def _of_fractions(cls, column: exp.Expr, cast: exp.Cast, scope: Scope) -> Iterator[Self]:
        whole = cast.to.is_type(*exp.DataType.INTEGER_TYPES)
        added_up = isinstance(parent_of(cast), exp.Sum | exp.Avg)
        if not (whole and added_up and isinstance(column, exp.Column)):
            return
        if text_field(column, scope):
            rows, template = scope.count(sql("_1 LIKE '%.%'", column)), "CAST(_1 AS DOUBLE)"
            template = f"TRY_{template}" if isinstance(cast, exp.TryCast) else template
        elif number_type(column) is ColumnType.NUMBER:
            rows, template = scope.count(sql("_1 <> _2", column, cast)), "_1"
        else:
            return
        if rows:
            instead = [scope.edit.rewrite(cast, template, column)]
            yield cls(
                subject=scope.name(column),
                rows=rows,
                loses="fractions",
                instead=instead,
                mended="with the fractions kept",
            )

    def grade(self) -> Verdict:
        rows = how_many(self.rows, "row")
        if self.loses == "fractions":
            note = f"{self.subject} is made a whole number before it is added up,"
            note += " which loses its fractions."
            return Verdict(Grade.NOTED, note, "Add up the exact values, and round the total.")
        if self.loses == "signs":
            note = f"{self.subject} is text with a separator or a sign in {rows},"
            note += " which is not read as its number."
            return Verdict(
                Grade.QUERY_DEFECT, note, "Remove those characters before converting it."
            )
        note = f"{self.subject} is text with no number in {rows}, which the average takes for 0."
        grade = Grade.QUERY_DEFECT if self.loses == "missing" else Grade.NOTED
        return Verdict(grade, note, "Turn that text into NULL with NULLIF.")


def _looks_for_bad_values(cast: exp.Cast, scope: Scope) -> bool:
    """Whether the statement tests the cast, tries again, or shows the text beside it."""
    copies = (node for node in scope.block.nodes if isinstance(node, exp.Cast) and node == cast)
    for parent in (parent_of(use) for copy in copies for use in readers(copy, scope)):
        if isinstance(parent, exp.Is | exp.Count | exp.EQ | exp.NEQ):
            return True
        if isinstance(parent, exp.Coalesce) and not all(map(is_constant, parent.expressions)):
            return True
    outputs = scope.block.outputs.values()
    return scope.block is scope.statement.root and cast in outputs and cast.this in outputs
