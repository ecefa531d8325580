"""Numbers or dates that are stored as text are sorted and compared letter by letter.

As text, '9' is greater than '120', and '28/11/2025' is later than '03/02/2026'. It is a defect when
a MIN, a MAX, a top N or a range test would give another answer by value. It is noted when only the
order of a listing changes, when the data cannot tell days from months, or when any steady order may
do because the numbers are identifiers: a key, a table's first column, a reference to one, or values
that never repeat. Zero-padded codes and ISO dates sort rightly as text, and get no part.

    setup: |
      CREATE TABLE parcels (weight VARCHAR);
      INSERT INTO parcels VALUES ('9'), ('120'), ('35');
    wrong: SELECT MAX(weight) FROM parcels
    right: SELECT MAX(CAST(weight AS INTEGER)) FROM parcels
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.conditions import condition, constant
from pytest_ledger.checks.operands import RANGE_TESTS, returned_values, text_field
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.types.text_comparisons import (
    COMPARISONS,
    comparisons_with_extremes,
    converted,
)
from pytest_ledger.checks.types.text_forms import PLACEHOLDER, Dates, Numbers, form_of
from pytest_ledger.checks.what_if import what_if
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.syntax import decorated, unwrap
from pytest_ledger.sql.tables import Field
from pytest_ledger.sql.views import rewritten
from pytest_ledger.text import Edit

SAMPLE = 20
LONG = 7  # digits: phone and account numbers
MANY = 20  # rows: fewer amounts may well all differ


@dataclass
class _Use:
    """A place where the order of a text column's values counts."""

    node: exp.Expr
    column: exp.Expr
    scope: Scope


class TextOrder(Check):
    family = "text_order"
    looks_at = (exp.Select,)

    holds: str
    doubtful: bool

    @classmethod
    def find(cls, node: exp.Select, scope: Scope) -> Iterator[Self]:
        if scope.block is not scope.statement.blocks[-1]:
            return  # a column's uses are mended together, since one's type feeds the next
        uses: dict[Field, list[_Use]] = defaultdict(list)
        for block in scope.statement.blocks:
            own = Scope(scope.context, block)
            own.probes = scope.probes
            for use in _uses(own):
                if field := text_field(use.column, own):
                    uses[field].append(use)
        found = scope.context.each(lambda field: cls._judge(field, uses[field], scope), uses)
        yield from filter(None, found)

    @classmethod
    def _judge(cls, field: Field, uses: list[_Use], scope: Scope) -> Self | None:
        forms = scope.context.each(_form, uses)
        read = [(use, form) for use, form in zip(uses, forms, strict=True) if form]
        if not read:
            return None
        extremes = [(use, form) for use, form in read if isinstance(use.node, exp.Min | exp.Max)]
        moved = any(_picks_another(use, form) for use, form in extremes)
        mends = [(use, _mend(use, form, field, moved)) for use, form in read]
        used = [use for use, edits in mends if edits]
        if not used:
            return None
        form, edits = read[0][1], [edit for _, own in mends for edit in own]
        if moved:
            edits += comparisons_with_extremes(field, form, [use.node for use in used], scope)
        instead, order = _outermost(edits), scope.statement.root_order
        listed = any(use.node.parent is order for use in used)
        size = what_if(scope.context, rewritten(scope.statement, instead), ordered=listed)
        if size is None:
            return None
        if isinstance(form, Dates):
            holds, doubtful = "dates", form.ambiguous
        else:
            holds, doubtful = "numbers", all(_may_be_a_code(use, form, field) for use in used)
        doubtful |= bool(size.moved)
        at = used[0].node
        return cls(
            subject=str(field),
            at=at,
            holds=holds,
            doubtful=doubtful,
            instead=instead,
            size=size,
            mended=f"when they are read as {holds}",
        )

    def grade(self) -> Verdict:
        example = "'9' comes after '120'" if self.holds == "numbers" else "the year counts last"
        note = f"{self.subject} holds {self.holds} as text, which is compared letter by letter:"
        note += f" {example}."
        grade = Grade.NOTED if self.doubtful else Grade.QUERY_DEFECT
        return Verdict(grade, note, f"Convert the text to {self.holds} before comparing it.")


def _uses(scope: Scope) -> Iterator[_Use]:
    block = scope.block
    for node in block.nodes:
        if isinstance(node, exp.Min | exp.Max):
            if len(list(node.iter_expressions())) == 1 and _may_show_misread(node, scope):
                yield _Use(node, unwrap(node.this), scope)
        elif isinstance(node, exp.ArgMin | exp.ArgMax):
            yield _Use(node, unwrap(node.expression), scope)
        elif isinstance(node, exp.Order) and not isinstance(node.parent, exp.SetOperation):
            key = node.expressions[0]
            column = block.sorted_by(unwrap(key.this))
            if (
                node.parent is block.query
                and block.query.args.get("distinct")
                and scope.engine not in ("duckdb", "sqlite")
            ):
                continue  # the key must then be an output
            if _may_show_misread(column, scope):
                yield _Use(key, column, scope)
        elif isinstance(node, (*RANGE_TESTS, exp.Between)):
            sides = [unwrap(side) for side in node.iter_expressions()]
            if all(_may_be_misread(side.name, iso=True) for side in sides if side.is_string):
                yield from (
                    _Use(node, side, scope) for side in sides[: 1 if node.key == "between" else 2]
                )


def _may_show_misread(node: exp.Expr, scope: Scope) -> bool:
    """Words or ISO dates in the result settle it with no probe."""
    values = returned_values(node, scope) or []
    return all(value is None or _may_be_misread(str(value)) for value in values[:SAMPLE])


def _may_be_misread(text: str, *, iso: bool = False) -> bool:
    if re.match(r"\d{4}-\d\d", text):
        return iso
    return bool(re.search(r"\d", text)) or bool(PLACEHOLDER.fullmatch(text))


def _form(use: _Use) -> Numbers | Dates | None:
    joins = isinstance(use.node.find_ancestor(exp.Join, exp.Select), exp.Join)
    return form_of(use.column, use.scope, None if joins else use.node)


def _picks_another(use: _Use, form: Numbers | Dates) -> bool:
    """Whether a MIN or MAX picks another value, and not just the same one in another form."""
    template, as_text = form.template(use.scope.engine), decorated(use.node)
    by_value = as_text.copy()
    call = by_value.find(type(use.node))
    assert call is not None
    call.set("this", sql(template, use.column))
    differs = sql("_1 IS DISTINCT FROM _2", sql(template, as_text), by_value)
    return bool(use.scope.count(differs, without=use.node))


def _sorts_otherwise(use: _Use, template: str) -> bool:
    rows, value = use.scope.rows(), trees.name("_value")
    values = rows.selecting({"_value": use.column.copy()}).distinct(copy=False)
    keys = {"as_text": value, "by_value": sql(template, value)}
    ranks = {name: sql("DENSE_RANK() OVER (ORDER BY _1)", key) for name, key in keys.items()}
    moved = {"moved": trees.count_if(sql("_1 <> _2", *map(trees.name, ranks)))}
    probe = trees.select(moved, trees.select(ranks, values))
    return bool(use.scope.counts(rows.finish(probe))["moved"])


def _mend(use: _Use, form: Numbers | Dates, field: Field, extremes: bool) -> list[Edit]:
    edit, node = use.scope.edit, use.node
    template = form.template(use.scope.engine)
    if isinstance(node, exp.Ordered):
        if not _sorts_otherwise(use, template):
            return []  # the orders agree, so only ties could come out otherwise
        written = edit.written(node)
        starred = use.column.this.meta_get("start") is None
        text = edit.write(template, use.scope.statement.show(use.column) if starred else use.column)
        edits = [edit.replace(written.this, text)]
        if (
            form.placeholders
            and node.args.get("nulls_first")
            and use.scope.engine != "mysql"
            and "nulls" not in edit.text(written).lower()
        ):
            edits.append(edit.after(written, edit.keywords(" NULLS LAST")))
        return edits
    if isinstance(node, exp.Func):
        wanted = extremes or isinstance(node, exp.ArgMin | exp.ArgMax)
        return [edit.rewrite(use.column, template, use.column)] if wanted else []
    return converted(node, form, field, extremes, use.scope)


def _outermost(edits: list[Edit]) -> list[Edit]:
    kept: list[Edit] = []
    for edit in sorted(set(edits), key=lambda e: (e.start, e.start != e.end, -e.end, e.text)):
        if not kept or edit.start >= kept[-1].end:
            kept.append(edit)
    return kept


def _only_numbers_rows(key: exp.Ordered) -> bool:
    """Whether the order only makes a list, or a surrogate key, come out the same each time."""
    owner = key.parent and key.parent.parent
    if isinstance(owner, exp.Window):
        whole = not owner.args.get("partition_by") and not key.args.get("desc")
        return whole and isinstance(owner.this, exp.RowNumber | exp.DenseRank)
    return isinstance(owner, exp.GroupConcat | exp.ArrayAgg | exp.List | exp.WithinGroup)


def _may_be_a_code(use: _Use, form: Numbers, field: Field) -> bool:
    """Any steady order will do to pick one identifier or to page, and codes have prefix ranges."""
    if form.fractions or form.dressed:
        return False
    node, block = use.node, use.scope.block
    if isinstance(node, COMPARISONS):
        tests = (
            condition(each) for each in block.nodes if isinstance(each, (*RANGE_TESTS, exp.Between))
        )
        bounds = [
            c
            for t in tests
            if t and t.subject == use.column
            for c in t.constants
            if isinstance(c, str)
        ]
        if len(bounds) == 2 and len(bounds[0]) == len(bounds[1]) < form.digits:
            return True
        if any(isinstance(constant(side), float) for side in node.iter_expressions()):
            return False
    elif (isinstance(node, exp.Max) and not block.group_keys) or (
        node.args.get("desc") and node.parent is block.query.args.get("order")
    ):
        return False
    elif isinstance(node, exp.Ordered) and _only_numbers_rows(node):
        return True
    references = use.scope.context.references
    if form.digits >= LONG or references.is_identifier(field):
        return True
    sorts = block.query.args.get("order")
    if isinstance(node, COMPARISONS) and not (sorts and use.column in sorts.dfs()):
        return False  # it turns no page
    is_first = isinstance(node, exp.Ordered) and block.limit == 1
    is_end = is_first or isinstance(node, exp.Max) or (node.key == "min" and not block.group_keys)
    found = references.profile(field)
    return found.unique and not form.placeholders and (found.filled >= MANY or not is_end)
