"""Join keys are written the same way on both sides.

A key that differs from its partner only by case, by spaces around it or by leading zeros does not
match, and its rows go missing with no error. It is a defect when such rows exist, each has just one
partner once that is ignored, and the answer changes. It is only noted when no row at all of a
declared relationship matches, since then the data is at fault. Nothing is said if two keys of the
other side would become one, as `aB3` and `Ab3` would, or of a query that lists the unmatched rows.

    setup: |
      CREATE TABLE products (sku TEXT, category TEXT);
      INSERT INTO products VALUES ('AB-1', 'tools'), ('CD-2', 'paint');
      CREATE TABLE sales (sku TEXT, amount INTEGER);
      INSERT INTO sales VALUES ('AB-1', 10), ('CD-2', 20), ('ab-1', 50);
    wrong: SELECT SUM(s.amount) FROM sales s JOIN products p ON p.sku = s.sku
    right: SELECT SUM(s.amount) FROM sales s JOIN products p ON p.sku = UPPER(s.sku)
"""

from collections.abc import Iterator, Sequence
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import in_play, trees
from pytest_ledger.probes.overlap import Overlap, distinct_keys, overlap, overlap_probe
from pytest_ledger.sql.joins import Join, join_of
from pytest_ledger.sql.lineage import field_of, fields_in, inline, row_of
from pytest_ledger.sql.relations import UnreadableError, sources_in
from pytest_ledger.sql.syntax import unwrap
from pytest_ledger.sql.tables import ColumnType, Field
from pytest_ledger.text import how_many

_ANY_FORM = "LTRIM(UPPER(TRIM(CAST(_1 AS TEXT))), '0')"
# What differs, and the smallest change to the referring side, then to the other, that hides it.
_MENDS = (
    ("spaces", "TRIM(_1)", "_1"),
    ("spaces", "_1", "TRIM(_1)"),
    ("case", "UPPER(_1)", "_1"),
    ("case", "LOWER(_1)", "_1"),
    ("case", "UPPER(_1)", "UPPER(_1)"),
    ("leading zeros", "LTRIM(_1, '0')", "LTRIM(_1, '0')"),
    ("case or spaces", "UPPER(TRIM(_1))", "_1"),
    ("case or spaces", "LOWER(TRIM(_1))", "_1"),
    ("case or spaces", "UPPER(TRIM(_1))", "UPPER(TRIM(_1))"),
    ("case, spaces or zeros", *["LTRIM(UPPER(TRIM(_1)), '0')"] * 2),
)


class KeyFormat(Check):
    family = "key_format"
    looks_at = (exp.EQ,)

    keys: int
    differs: str
    partner: str
    is_proved: bool  # the statement, and not only the data, is at fault

    @classmethod
    def find(cls, node: exp.EQ, scope: Scope) -> Iterator[Self]:
        join, written = join_of(node, scope.block), (node.left, node.right)
        if join is None or not all(_is_text(side, scope) for side in written):
            return
        stored = [inline(side)[0] for side in written]
        if not all(map(row_of, stored)) or _lists_the_unmatched(join):
            return
        columns = [fields_in(side)[0] for side in stored]
        if any(scope.context.is_dear(column.table) for column in columns):
            ends = list(zip(written, stored, strict=True))
            ends = ends if join.left in sources_in(node.left, scope.block) else ends[::-1]
            if (own := in_play.resolving(scope.context, join, ends)) and own.identical:
                return
        exact = overlap(scope.context, stored[:1], stored[1:])
        if exact.identical or not all(exact.keys):
            return
        loose = _overlap(scope, stored, [_ANY_FORM] * 2)
        if not scope.context.scheduler.warehouse.consistent:  # rows may have come in between
            exact, loose = _in_one_query(scope, stored)
        side = next((n for n in (0, 1) if _misses(exact, loose, n, columns[1 - n], scope)), None)
        if side is None:
            return
        orphans = loose.keys[side] - loose.matched
        for mend in _MENDS:
            differs, *forms = mend
            found = _overlap(scope, (stored[side], stored[1 - side]), forms)
            if found.matched >= loose.matched and found.keys[0] - found.matched <= orphans:
                break
        else:
            return
        scope.probes += [lambda: exact.answer, lambda: loose.answer]
        declared = scope.context.catalog.between(*(each.table for each in columns))
        # USING has no condition to edit, so under a filter the loss is not proved.
        edits = [] if join.merges else zip((written[side], written[1 - side]), forms, strict=True)
        is_unsure = join.merges and any(block.where for block in scope.statement.blocks)
        yield cls(
            subject=str(columns[side]),
            keys=exact.keys[side] - exact.matched - orphans,
            differs=differs,
            partner=str(columns[1 - side]),
            is_proved=bool(exact.matched or not declared) and not is_unsure,
            at=join.right.node if join.merges else None,
            instead=[scope.edit.rewrite(n, form, n) for n, form in edits if form != "_1"],
            mended="when they match",
        )

    def grade(self) -> Verdict:
        note = (
            f"The join misses {how_many(self.keys, 'value')} of {self.subject} that "
            f"{self.partner} holds but for {self.differs}."
        )
        grade = Grade.QUERY_DEFECT if self.is_proved else Grade.NOTED
        return Verdict(grade, note, f"Ignore {self.differs} in the join, or clean the keys.")


def _is_text(side: exp.Expr, scope: Scope) -> bool:
    side = unwrap(side)
    if isinstance(side, exp.Cast):
        return side.to.is_type(*exp.DataType.TEXT_TYPES)
    variants = inline(side)
    stored = field_of(variants[0]) if len(variants) == 1 else None
    if stored is None or stored.kind is not ColumnType.TEXT:
        return False
    types = {name.lower(): kind.lower() for name, kind in stored.table.stored.columns.items()}
    return not types.get(stored.name.lower(), "").startswith(("uuid", "enum"))


def _lists_the_unmatched(join: Join) -> bool:
    optional = [source for source in (join.left, join.right) if source.optional]
    tests = (node for node in join.block.nodes if isinstance(node, exp.Is))
    return any(source in optional for test in tests for source in sources_in(test, join.block))


def _overlap(scope: Scope, stored: Sequence[exp.Expr], forms: Sequence[str]) -> Overlap:
    left, right = map(trees.sql, forms, stored)
    found = overlap(scope.context, [left], [right])
    if found.answer.result is None:
        raise UnreadableError(found.answer.why_not)
    return found


def _in_one_query(scope: Scope, stored: Sequence[exp.Expr]) -> Iterator[Overlap]:
    probes = (
        overlap_probe(*(distinct_keys([trees.sql(form, side)]) for side in stored))
        for form in ("_1", _ANY_FORM)
    )
    for answer in scope.context.scheduler.ask_together(*probes):
        if answer.counts is None:
            raise UnreadableError(answer.why_not)
        matched, left, right = answer.counts
        yield Overlap(answer, (left, right), matched)


def _misses(exact: Overlap, loose: Overlap, side: int, partner: Field, scope: Scope) -> bool:
    """Whether some of the side's keys would each find exactly one partner, and now find none."""
    rescued = exact.keys[side] - exact.matched > loose.keys[side] - loose.matched
    if not rescued or loose.keys[1 - side] < exact.keys[1 - side]:
        return False
    return scope.context.references.profile(partner).unique
