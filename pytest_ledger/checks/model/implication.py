"""Whether a statement's own conditions imply the filters that the model puts on a table."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from pytest_ledger.sql.lineage import (
    Path,
    field_of,
    fields_in,
    fingerprint,
    inline,
    origins_in,
)
from pytest_ledger.sql.relations import Block, source_of
from pytest_ledger.sql.syntax import is_negated, operands, unwrap


def conditions_along(path: Path) -> Iterator[exp.Expr]:
    """The inlined conditions that the rows at the end of the path must meet, and that read them."""
    for depth, source in enumerate(path):
        for condition, join in source.owner.conditions if isinstance(source.owner, Block) else ():
            if join and join.side and (join.side != "LEFT" or source_of(join.this) is not source):
                continue
            for variant in inline(condition):
                if any(origin and origin.path == path[depth:] for origin in origins_in(variant)):
                    yield variant


def touches(conditions: list[exp.Expr], default: exp.Expr) -> bool:
    columns = set(fields_in(default))
    return any(not columns.isdisjoint(fields_in(condition)) for condition in conditions)


def implies(conditions: list[exp.Expr], default: exp.Expr) -> bool:
    written = {fingerprint(condition) for condition in conditions}
    return all(
        fingerprint(term) in written or any(_narrows(each, term) for each in conditions)
        for term in operands(default, exp.And)
    )


def _narrows(condition: exp.Expr, default: exp.Expr) -> bool:
    """`status = 'paid'` implies `status <> 'cancelled'` and `status IN ('paid', 'sent')`."""
    kept, allowed = _value_test(condition), _value_test(default)
    if kept is None or allowed is None or field_of(kept[0].this) is not field_of(allowed[0].this):
        return False
    if is_negated(kept[0]):
        return is_negated(allowed[0]) and kept[1] >= allowed[1]
    if is_negated(allowed[0]):  # some engines ignore case and trailing spaces
        ours, theirs = ({value.lower().rstrip() for value in own} for _, own in (kept, allowed))
        return ours.isdisjoint(theirs)
    return kept[1] <= allowed[1]


def _value_test(condition: exp.Expr) -> tuple[exp.Expr, set[str]] | None:
    """A test of one stored column against a list of strings, with those strings."""
    test = unwrap(condition.this) if isinstance(condition, exp.Not) else condition
    if not isinstance(test, exp.EQ | exp.NEQ | exp.In) or field_of(test.this) is None:
        return None
    values = test.expressions if isinstance(test, exp.In) else [test.expression]
    return (test, {v.name for v in values}) if values and all(v.is_string for v in values) else None
