"""What a statement claims, in a form that can be held against another statement's."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from sqlglot import exp

from pytest_ledger.evidence.claims import SIDES, Claim, Claims
from pytest_ledger.sql.joins import joins_in
from pytest_ledger.sql.lineage import field_of, fields_in, fingerprint, inline
from pytest_ledger.sql.relations import BoundQuery
from pytest_ledger.sql.syntax import conjuncts, is_constant, number, undress, unwrap
from pytest_ledger.sql.tables import ColumnType, Field

_NAMES = "tables outputs filter_predicates date_window group_keys join_keys ordering limit"
_MIRRORED = {exp.GT: exp.LT, exp.GTE: exp.LTE, exp.LT: exp.GT, exp.LTE: exp.GTE, exp.EQ: exp.EQ}
_Bound = tuple[Field, str, str, bool]  # column, "start" or "end", value, inclusive


@dataclass
class _Claims:
    lists: dict[str, dict[str, str]]  # by claim: each item's meaning, and its text
    window: dict[str, Any] | None
    temporal_predicates: int
    limit: int | None

    def claim(self, name: str) -> tuple[object, object]:
        """What to compare, and what to show."""
        if name in self.lists:
            return set(self.lists[name]), sorted(self.lists[name].values())
        value = self.window if name == "date_window" else self.limit
        return value, value


def contrast(generated: BoundQuery | None, golden: BoundQuery | None) -> Claims:
    """Where the AI's statement and the person's differ."""
    sides = [_claims_of(statement) if statement else None for statement in (generated, golden)]
    claims = []
    for name in _NAMES.split():
        found = (side.claim(name) if side else (None, None) for side in sides)
        meanings, shown = zip(*found, strict=True)
        unknown = None in sides or (name == "date_window" and None in meanings)
        status = "unknown" if unknown else "agrees" if meanings[0] == meanings[1] else "differs"
        claims.append(Claim(name=name, status=status, generated=shown[0], golden=shown[1]))
    by_side, unread = dict(zip(SIDES, sides, strict=True)), "it could not be read within the model"
    return Claims(
        claims=claims,
        unreadable={key: None if side else unread for key, side in by_side.items()},
        temporal_predicates={k: s.temporal_predicates if s else None for k, s in by_side.items()},
    )


def _claims_of(statement: BoundQuery) -> _Claims:
    def listed(expressions: list[exp.Expr]) -> dict[str, str]:
        return {fingerprint(each): statement.show(each) for each in expressions}

    def written_out(expressions: list[exp.Expr]) -> list[exp.Expr]:
        return [variant for expression in expressions for variant in inline(expression)]

    blocks, results = statement.blocks, statement.result_blocks
    havings = [block.query.args.get("having") for block in blocks]
    conditions = list(statement.conditions)
    conditions += (term for having in havings if having for term in conjuncts(having.this))
    predicates = [each for each in written_out(conditions) if not is_constant(each)]
    temporal = [each for each in predicates if _is_temporal(each)]
    window = _window(temporal)
    joins = [join for block in blocks for join in joins_in(block)]
    orders = [(block, block.query.args.get("order")) for block in results]
    ordering = [
        exp.Ordered(this=inline(block.sorted_by(key.this))[0], desc=key.args.get("desc") or None)
        for block, order in orders
        for key in (order.expressions if order else [])
    ]
    order_text = ", ".join(map(statement.show, ordering))
    lists = {
        "tables": {t.name: t.name for t in statement.tables},
        "outputs": listed(written_out([o for block in results for o in block.outputs.values()])),
        # A window that was folded is compared as a window, where two spellings can agree.
        "filter_predicates": listed([p for p in predicates if not (window and _is_temporal(p))]),
        "group_keys": listed(written_out([key for block in blocks for key in block.group_keys])),
        "join_keys": listed(written_out([c for join in joins for c in join.conditions])),
        "ordering": {order_text: order_text} if ordering else {},
    }
    return _Claims(lists, window, len(temporal), results[0].limit if len(results) == 1 else None)


def _is_temporal(predicate: exp.Expr) -> bool:
    """Whether it holds a date column against a constant."""
    tests = predicate.find_all(exp.Between, exp.In, *_MIRRORED)
    return any(
        any(map(is_constant, test.iter_expressions())) and any(f.temporal for f in fields_in(test))
        for test in tests
    )


def _window(temporal: list[exp.Expr]) -> dict[str, Any] | None:
    """The one range that the predicates put on one column, if that is all they do."""
    bounds = [_bounds(predicate) for predicate in temporal]
    found = {bound for each in bounds for bound in each}
    columns = {column for column, *_ in found}
    if not all(bounds) or len(columns) != 1 or len({side for _, side, *_ in found}) != len(found):
        return None
    window: dict[str, Any] = {"column": str(columns.pop())}
    for column, side, value, inclusive in sorted(found, key=lambda bound: bound[1], reverse=True):
        after = _day_after(value) if column.kind is ColumnType.DATE else None
        if after and inclusive == (side == "end"):
            value, inclusive = after, not inclusive  # to the 31st is before the 1st
        window |= {side: value.removesuffix(" 00:00:00"), f"{side}_inclusive": inclusive}
    return window


def _bounds(test: exp.Expr) -> list[_Bound]:
    if isinstance(test, exp.Between):
        low = _bound(test.this, exp.GTE, test.args["low"])
        high = _bound(test.this, exp.LTE, test.args["high"])
        return low + high if low and high else []
    if not isinstance(test, exp.Binary) or type(test) not in _MIRRORED:
        return []
    mirrored = _bound(test.right, _MIRRORED[type(test)], test.left)
    return _bound(test.left, type(test), test.right) or mirrored


def _bound(subject: exp.Expr, operator: type[exp.Expr], limit: exp.Expr) -> list[_Bound]:
    subject, limit = unwrap(subject), undress(limit)
    if operator is exp.EQ and (year := number(limit)) and (dated := _year_of(subject)):
        start, end = f"{year:.0f}-01-01", f"{year + 1:.0f}-01-01"
        return [(dated, "start", start, True), (dated, "end", end, False)]
    column = field_of(subject)
    if column is None or not is_constant(limit):
        return []
    value = limit.name if limit.is_string else limit.sql()
    own = "start" if operator in (exp.GT, exp.GTE) else "end"
    sides = ["start", "end"] if operator is exp.EQ else [own]
    return [(column, side, value, operator not in (exp.GT, exp.LT)) for side in sides]


def _year_of(node: exp.Expr) -> Field | None:
    by_extract = isinstance(node, exp.Extract) and node.name.lower() == "year"
    return next(iter(fields_in(node)), None) if by_extract or isinstance(node, exp.Year) else None


def _day_after(value: str) -> str | None:
    try:
        return (date.fromisoformat(value) + timedelta(days=1)).isoformat()
    except (ValueError, OverflowError):
        return None
