"""Values that differ only in case or outer spaces are grouped and counted apart.

`leeds`, `Leeds` and `leeds ` make three groups under GROUP BY, three rows under DISTINCT and three
in `COUNT(DISTINCT city)`. It is noted when merging them would change the answer. It is never a
defect, because case can matter in a code. It is silent for keys, for tokens in mixed case such as
`aQ1`, and when the statement already folds the column.

    setup: |
      CREATE TABLE sales (city VARCHAR, total INTEGER);
      INSERT INTO sales VALUES ('leeds', 10), ('Leeds', 20), ('york', 30);
    wrong: SELECT city, SUM(total) FROM sales GROUP BY city
    right: SELECT LOWER(TRIM(city)), SUM(total) FROM sales GROUP BY 1
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.values.text_columns import as_text, is_tidied, probed_text
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.trees import count_distinct, name, select, sql, when
from pytest_ledger.sql.clause_edits import written_uses
from pytest_ledger.sql.syntax import unwrap
from pytest_ledger.sql.tables import Field
from pytest_ledger.text import Edit

_FOLDED = "LOWER(TRIM(_1))"
_IN_ORDINARY_CASE = "_1 = LOWER(_1) OR SUBSTRING(_1, 1, 1) = UPPER(SUBSTRING(_1, 1, 1))"


class NearDuplicateSpellings(Check):
    family = "near_duplicate_spellings"
    looks_at = (exp.Group, exp.Distinct)
    accuses = False

    spellings: int
    values: int

    @classmethod
    def find(cls, node: exp.Group | exp.Distinct, scope: Scope) -> Iterator[Self]:
        outputs = list(map(unwrap, scope.block.query.expressions))
        keys = node.expressions
        if isinstance(node, exp.Distinct) and not isinstance(node.parent, exp.Count):
            keys = outputs if node.parent is scope.block.query and scope.block.distinct else []
        if isinstance(node, exp.Distinct) and len(keys) > 1:
            return
        for place, column in enumerate(keys):
            field = probed_text(column, scope)
            if not field or field.is_key or scope.context.roles.identifies(field):
                continue
            if not isinstance(node.parent, exp.Count) and not _may_repeat(column, outputs, scope):
                continue
            if is_tidied(field, scope, (exp.Lower, exp.Upper, exp.Trim)):
                continue
            if scope.is_lookup(field.table) and _is_tidy(field, scope):
                continue
            values, spellings = scope.measure(_counts(column))
            if values < spellings:
                yield cls(
                    subject=str(field),
                    at=column,
                    spellings=spellings,
                    values=values,
                    instead=_regrouped(column, place, scope)
                    if isinstance(node, exp.Group)
                    else [scope.edit.rewrite(column, _FOLDED, column)],
                    mended="when those spellings are merged",
                )

    def grade(self) -> Verdict:
        note = (
            f"{self.subject} has values that differ only in case or spaces: "
            f"{self.spellings:,} spellings come to {self.values:,} once merged."
        )
        return Verdict(Grade.NOTED, note, "If they are one value, use LOWER(TRIM(column)).")


def _counts(column: exp.Expr) -> dict[str, exp.Expr]:
    text = as_text(column)
    ordinary = when(sql(_IN_ORDINARY_CASE, text), text)
    return {"folded": count_distinct(sql(_FOLDED, ordinary)), "spellings": count_distinct(ordinary)}


def _is_tidy(field: Field, scope: Scope) -> bool:
    """Most columns are, and one answer then spares every statement a pass over its join."""

    def plan() -> exp.Query:
        present = select({"v": name(field.name)}, field.table.node(), distinct=True)
        return select(_counts(name("v")), present)

    counts = scope.context.scheduler.ask_about(("spellings", field), plan).counts
    return counts is not None and counts[0] == counts[1]


def _may_repeat(column: exp.Expr, outputs: list[exp.Expr], scope: Scope) -> bool:
    """A result that shows every group settles it with no probe."""
    query, result = scope.block.query, scope.context.result
    is_cut = any(map(query.args.get, ("limit", "having", "qualify")))
    if scope.block is not scope.statement.root or is_cut or column not in outputs:
        return True
    if result is None or result.truncated or len(result.columns) != len(outputs):
        return True
    shown = {str(row[outputs.index(column)]) for row in result.rows}
    return len({each.strip().lower() for each in shown}) < len(shown)


def _regrouped(column: exp.Expr, place: int, scope: Scope) -> list[Edit]:
    """Each group keeps one of its spellings, so that only the groups that merge change."""
    edit, query = scope.edit, scope.edit.written(scope.block.query)
    key = query.args["group"].expressions[place]
    edits: list[Edit] = [edit.replace(key, edit.write(_FOLDED, column))]
    is_output = any(each.alias_or_name.lower() == column.name.lower() for each in query.expressions)
    for use in written_uses(query, column, "having", "order"):
        names_output = is_output and not use.table and isinstance(use.parent, exp.Ordered)
        if not names_output and use.find_ancestor(exp.AggFunc, exp.Select) is query:
            alias = f" AS {edit.text(use.this)}" if use.parent is query else ""
            edits.append(edit.replace(use, edit.write("MIN(_1)", use) + edit.keywords(alias)))
    return edits
