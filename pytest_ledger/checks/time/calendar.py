"""The parts of a date that an expression takes, however each engine spells that."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.checks.scope import Scope
from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import field_of, fingerprint, inline
from pytest_ledger.sql.naming import words
from pytest_ledger.sql.syntax import number, picked, undress, unwrap
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.sql.tracing import Traced, pieces

_FUNCTIONS = {
    **{name: name for name in ("year", "quarter", "month", "day", "isoyear")},
    **dict.fromkeys(("week", "weekofyear", "isoweek", "weekiso"), "isoweek"),
    **dict.fromkeys(("dayofmonth", "dayofyear", "doy"), "day"),
    "monthname": "month",
    **dict.fromkeys(("yearofweekiso", "yearofweek", "year_of_week"), "isoyear"),
}
_WEEK_IS_ISO = ("duckdb", "postgres", "snowflake", "trino")
_CODES = {
    "year": r"%[Yy]|YYYY",
    "isoyear": r"%[GgxX]|IYYY",
    "quarter": r"(?<![\w%\"-])Q$|\"Q\"Q",
    "month": r"%-?[mbB]|(?i:mon)",
    "isoweek": r"%[Vv]",
    "week": r"%[WU]",
    "day": r"%-?[dej]",
}
_WRAPPERS = exp.TsOrDsToDate | exp.TsOrDsToTimestamp
_DATE_WORDS = {"date", "day", "time", "timestamp", "at", "on", "month", "week", "dt", "ts"}


class DatePart(NamedTuple):
    parts: frozenset[str]
    date: exp.Expr
    cut: str | None = None  # the unit that it is truncated to

    @property
    def source(self) -> str:
        """The same for two parts of one date."""
        return fingerprint(undress(inline(self.date)[0]))


def date_part(node: exp.Expr, engine: str) -> DatePart | None:
    date, cut, parts = node.args.get("this"), None, set()
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        cut = node.text("unit").lower()
        parts = {"year", cut}
    elif isinstance(node, exp.TimeToStr):
        parts = {part for part, code in _CODES.items() if re.search(code, node.text("format"))}
    else:
        name = node.key
        if isinstance(node, exp.Extract):
            name, date = node.name, node.expression
        elif isinstance(node, exp.Anonymous) and node.expressions:
            *unit, date = node.expressions
            is_generic = node.name.lower() in ("date_part", "datepart") and unit
            name = unit[0].name if is_generic else node.name
        mode = number(node.args.get("mode") or exp.Null())
        if name.lower() == "week" and engine not in _WEEK_IS_ISO and mode != 3:
            parts = {"week"}
        elif name.lower() in _FUNCTIONS:
            parts = {_FUNCTIONS[name.lower()]}
    if not parts or not isinstance(date, exp.Expr):
        return None
    return DatePart(
        frozenset(parts), unwrap(date.this if isinstance(date, _WRAPPERS) else date), cut
    )


def take(part: str, date: exp.Expr, engine: str) -> exp.Expr:
    """The year, month or day of a date, as a number."""
    if engine == "sqlite":
        code = {"year": "%Y", "month": "%m", "day": "%d"}[part]
        return trees.sql(f"CAST(strftime(_1, '{code}') AS INTEGER)", date)
    return trees.sql(f"EXTRACT({part.upper()} FROM CAST(_1 AS DATE))", date)


def is_date(node: exp.Expr, scope: Scope) -> bool:
    """A date or a timestamp. SQLite keeps them as text, so there the name has to suggest it."""
    value = picked(inline(node)[0])
    if field := field_of(value):
        as_text = scope.engine == "sqlite" and field.kind is ColumnType.TEXT
        return field.temporal or (as_text and not _DATE_WORDS.isdisjoint(words(field.spelling)))
    if isinstance(value, exp.Cast):
        return value.to.is_type(*exp.DataType.TEMPORAL_TYPES) and not value.to.is_type("time")
    return isinstance(value, exp.DateTrunc | exp.TimestampTrunc | exp.Date | _WRAPPERS)


def is_year(node: exp.Expr, scope: Scope) -> bool:
    """The year of a date, or a stored whole number that is called one."""
    value = undress(inline(node)[0])
    if field := field_of(value):
        return field.kind is ColumnType.INTEGER and words(field.spelling)[-1:] == ("year",)
    part = date_part(value, scope.engine)
    return part is not None and part.parts == {"year"} and not part.cut


def parts_in(expressions: Iterable[exp.Expr], scope: Scope) -> list[tuple[Traced, DatePart]]:
    """Those in the expressions, and in the CTEs and subqueries behind their columns."""
    every = (piece for each in expressions for piece in pieces(Traced(each, scope.block)))
    calls = (piece for piece in every if isinstance(piece.node, exp.Func))
    return [(piece, part) for piece in calls if (part := date_part(piece.node, scope.engine))]
