"""What a text column holds, read from the shapes of its values: `9,999.99`, or `99/99/9999`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.checks.logic.conditions import constant
from pytest_ledger.checks.scope import Scope
from pytest_ledger.probes import trees
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.relations import UnreadableError
from pytest_ledger.sql.tables import SIZEABLE_TABLE

MAX_SHAPES = 200
MISSING = re.compile(r"(?i)null|n/?a|nan|unknown|missing|\?")
PLACEHOLDER = re.compile(rf"(?i)(?:{MISSING.pattern[4:]})|none|tb[cd]|[-. ]*")
_NUMBER = re.compile(r" *[-+]?(?P<sign>[$€£¥]?) ?-?(?P<digits>[9,.]*9)(?P<unit> ?[€%]?) *")
_DATE = re.compile(r"(99?)([-/.])(99?)\2(9999)( 99:99(:99)?)?")
_MONTH_NAMES = ("%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %Y", "%B %Y")
_HAS_A_DIGIT = (
    "LENGTH(_1) <= 30 AND NOT _1 LIKE '____-__-__%' AND (SUBSTRING(_1, 1, 1) BETWEEN '0' AND '9'"
    " OR SUBSTRING(_1, LENGTH(_1), 1) BETWEEN '0' AND '9')"
)


class Shape(NamedTuple):
    text: str  # with 9 for each digit
    rows: int
    padded: int  # those that start with 0
    highest: tuple[str, ...]  # of the two characters at places 1, 3 and 4


def shapes_of(column: exp.Expr, scope: Scope, without: exp.Expr | None = None) -> list[Shape]:
    """Empty for words and ISO dates. Letters stay in a shape, so this probe is never filed."""
    if _is_all_words(column, scope) or not scope.count(sql(_HAS_A_DIGIT, column), without=without):
        return []
    rows, value = scope.rows(without), trees.name("_value")
    shape = reduce(lambda text, digit: f"REPLACE({text}, '{digit}', '9')", range(9), "_1")
    values = rows.selecting({"_value": column.copy()}, [trees.not_null(column.copy())])
    shaped = trees.select({"_shape": sql(shape, value), "_value": value.copy()}, values)
    columns = trees.same(["_shape"]) | {"n": trees.count()}
    columns["padded"] = trees.count_if(sql("_1 LIKE '0%'", value))
    columns |= {f"at{n}": sql(f"MAX(SUBSTRING(_1, {n}, 2))", value) for n in (1, 3, 4)}
    probe = trees.select(columns, shaped, group=["_shape"], limit=MAX_SHAPES)
    answer = scope.context.scheduler.ask(rows.finish(probe))
    if answer.result is None:
        raise UnreadableError(answer.why_not)
    found = [
        Shape(str(r[0]), int(r[1]), int(r[2]), tuple(map(str, r[3:]))) for r in answer.result.rows
    ]
    return sorted(found) if len(found) < MAX_SHAPES else []


def _is_all_words(column: exp.Expr, scope: Scope) -> bool:
    """Whether the small table that it comes from says so, which spares a large join."""
    field = scope.field(column) if scope.statement.most_rows >= SIZEABLE_TABLE else None
    if not field or not scope.is_lookup(field.table):
        return False
    with_digits = trees.count_if(sql(_HAS_A_DIGIT, field.node()))
    return not scope.measure_table(field.table, {"row_count": with_digits})[0]


@dataclass
class Numbers:
    """Text that holds numbers."""

    numbers: int = 0
    dressed: int = 0  # those with a separator or a sign, which no cast reads
    others: int = 0
    digits: int = 0
    fractions: bool = False
    padded: bool = False
    replaced: tuple[tuple[str, str], ...] = ()
    placeholders: tuple[str, ...] = ()
    blanks: int = 0  # the rows that hold a placeholder

    @classmethod
    def read(cls, shapes: list[Shape]) -> Numbers:
        found = cls()
        matches = [(shape, _NUMBER.fullmatch(shape.text)) for shape in shapes]
        written = [match["digits"] for _, match in matches if match]
        decimal_comma = any(re.search(r",99?$", each) for each in written)
        point, group = ",." if decimal_comma else ".,"
        well_formed = re.compile(rf"(9*|9{{1,3}}([{group}]999)+)([{point}]9+)?")
        signs: set[str] = set()
        for shape, match in matches:
            if match and well_formed.fullmatch(match["digits"]):
                whole = match["digits"].partition(point)[0]
                own = {match["sign"], match["unit"].strip(), *match["digits"]} - {"", "9"}
                own -= set() if decimal_comma else {point}
                signs |= own
                found.numbers += shape.rows
                found.dressed += shape.rows if own else 0
                found.digits = max(found.digits, whole.count("9"))
                found.fractions |= point in match["digits"]
                found.padded |= bool(shape.padded) and len(whole) > 1
            elif PLACEHOLDER.fullmatch(shape.text):
                found.placeholders += (shape.text,)
                found.blanks += shape.rows
            else:
                found.others += shape.rows
        if len(signs & set("$€£¥%")) > 1:  # amounts in several units are not one set of numbers
            return cls(others=found.numbers + found.others)
        found.replaced = tuple((sign, "") for sign in sorted(signs - {point}))
        found.replaced += ((",", "."),) if decimal_comma else ()
        return found

    def cleaned(self, *, blanks: bool = True) -> str:
        """A template for text that a cast can read."""
        text = "_1"
        for placeholder in self.placeholders if blanks else ():
            text = f"NULLIF({text}, '{placeholder}')"
        for old, new in self.replaced:
            text = f"REPLACE({text}, '{old}', '{new}')"
        return text

    def template(self, engine: str, *, lenient: bool = False) -> str:
        kind = "DOUBLE" if self.fractions or self.digits > 18 else "BIGINT"
        cast = "TRY_CAST" if lenient and engine == "duckdb" else "CAST"
        return f"{cast}({self.cleaned()} AS {kind})"

    def literal(self, node: exp.Expr) -> str | None:
        text = str(constant(node))
        return text if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", text) else None


@dataclass
class Dates:
    """Text that holds dates in one format, which does not start with the year."""

    format: str
    padded: bool = True
    ambiguous: bool = False  # no day is over 12
    placeholders: tuple[str, ...] = ()

    @classmethod
    def read(cls, shapes: list[Shape], engine: str) -> Dates | None:
        blanks = tuple(shape.text for shape in shapes if PLACEHOLDER.fullmatch(shape.text))
        dated = [shape for shape in shapes if shape.text not in blanks]
        matches = [match for shape in dated if (match := _DATE.fullmatch(shape.text))]
        if not matches:
            named = next(_named_formats(dated), None) if dated and engine != "sqlite" else None
            return cls(named, placeholders=blanks) if named else None
        if len(matches) < len(dated) or len({match.group(2, 5) for match in matches}) > 1:
            return None
        read = [(shape.highest, match) for shape, match in zip(dated, matches, strict=True)]
        first = max((int(top[0]) for top, m in read if m[1] == "99"), default=0)
        second = max((int(top[len(m[1])]) for top, m in read if m[3] == "99"), default=0)
        if min(first, second) > 12 or max(first, second) > 31:
            return None
        fields = ("%m", "%d", "%Y") if second > 12 else ("%d", "%m", "%Y")
        time = " %H:%M:%S"[: len(matches[0][5] or "")]
        padded = all(match[1] == match[3] == "99" for match in matches)
        if engine == "sqlite" and time and not padded:
            return None
        return cls(matches[0][2].join(fields) + time, padded, max(first, second) <= 12, blanks)

    def template(self, engine: str, *, lenient: bool = False) -> str:
        text = Numbers(placeholders=self.placeholders).cleaned()
        if engine != "sqlite":
            parse = "TRY_STRPTIME" if lenient and engine == "duckdb" else "STRPTIME"
            return f"{parse}({text}, '{self.format}')"
        parts = [f"SUBSTRING({text}, 1, 2)", "SUBSTRING(_1, 4, 2)"]
        if not self.padded:
            starts = (text, f"SUBSTRING(_1, STRPOS(_1, '{self.format[2]}') + 1)")
            parts = [f"SUBSTRING(100 + CAST({start} AS BIGINT), 2)" for start in starts]
        month, day = parts if self.format.startswith("%m") else reversed(parts)
        year = "SUBSTRING(_1, 7, 4)" if self.padded else "SUBSTRING(_1, -4)"
        time = " || SUBSTRING(_1, 11)" if " " in self.format else ""
        return f"{year} || '-' || {month} || '-' || {day}{time}"

    def literal(self, node: exp.Expr) -> str | None:
        text = str(constant(node))
        for form in (self.format, self.format.removesuffix(":%S").removesuffix(" %H:%M")):
            with suppress(ValueError):
                return f"'{str(datetime.strptime(text, form)).removesuffix(' 00:00:00')}'"
        return f"'{text}'" if re.fullmatch(r"\d{4}-\d\d-\d\d[ :\d]*", text) else None


def form_of(column: exp.Expr, scope: Scope, without: exp.Expr | None) -> Numbers | Dates | None:
    """What all the column's values are, unless they already sort rightly as text."""
    shapes = shapes_of(column, scope, without)
    numbers = Numbers.read(shapes)
    if numbers.numbers and not numbers.others and not numbers.padded:
        return numbers
    return Dates.read(shapes, scope.engine)


def _named_formats(shapes: list[Shape]) -> Iterator[str]:
    for form in _MONTH_NAMES:
        with suppress(ValueError):
            for shape in shapes:
                datetime.strptime(shape.text.replace("9", "1"), form)
            yield form
