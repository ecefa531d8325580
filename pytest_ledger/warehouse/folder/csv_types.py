"""A CSV column takes a type only if every value in the file fits it; otherwise it stays text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from duckdb import DuckDBPyConnection

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse.folder.csv_layout import Layout
from pytest_ledger.warehouse.quoting import quoted_name, quoted_text

# Missing among numbers or dates. Among text, NA may be North America.
_MISSING = (
    *("", "NA", "N/A", "n/a", "NULL", "null", "None", "NaN", "nan", "\\N", "-"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#ERROR!", "#ZAHL!", "#WERT!", "#NV", "#VALEUR!", "#¡DIV/0!", "#¡VALOR!"),
)
_WHOLE = r"(0|[1-9]\d{0,17})"  # a leading zero or a 19th digit makes a code
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_ISO_DATE = r"\d{4}(-\d\d?-|/\d\d?/)\d\d?"
_MINUS = "[-\u2212]"
_SPACES = " \u00a0\u202f"
_EXACT_DECIMALS = 6  # more are a measurement, or a float that was written out
_OUTLINE_NUMBER = r"[1-9]\d{0,3}(\.[1-9]\d{0,2})?"
_AMOUNT = re.compile(r"(?i)price|amount|total|cost|fee|revenue|sales|balance|rate|weight|value")


@dataclass(frozen=True, slots=True)
class _Spelling:
    pattern: str
    conversion: str  # SQL in which {} is the text
    doubt: str = ""  # what to say if another spelling with a doubt also fits, with other values
    number: str = ""  # for a fraction, SQL that gives it as plain text such as -1234.50


@dataclass(frozen=True, slots=True)
class _Column:
    connection: DuckDBPyConnection
    table: str
    name: str

    @property
    def text(self) -> str:
        return f"trim({self.name})"

    def has_value(self, condition: str) -> bool:
        missing = ", ".join(map(quoted_text, _MISSING))
        search = f"FROM {self.table} WHERE {self.text} NOT IN ({missing}) AND {condition} LIMIT 1"
        return bool(self.connection.execute(f"SELECT 1 {search}").fetchall())

    def read_as(self, spelling: _Spelling) -> str:
        fits = f"regexp_full_match({self.text}, {quoted_text(spelling.pattern)})"
        return f"CASE WHEN {fits} THEN {spelling.conversion.format(self.text)} END"


def typed_columns(
    connection: DuckDBPyConnection, table: str, layout: Layout, file: Path
) -> Iterator[str]:
    """The select list that turns the text columns of `table` into named, typed ones."""
    for place, name in enumerate(layout.names):
        column = _Column(connection, table, f"c{place}")
        sample = {row[place].strip(" ") for row in layout.sample}.difference(_MISSING)
        if sample or column.has_value("true"):
            value, doubt = _typed(column, name, sample, layout.delimiter)
            if doubt:
                raise LedgerError(f"Cannot read {file}: column {place + 1} has {doubt}.")
            yield f"{value} AS {quoted_name(name or f'column{place}')}"
        elif name:
            yield f"{column.name} AS {quoted_name(name)}"


def _typed(column: _Column, name: str, sample: set[str], delimiter: str) -> tuple[str, str]:
    """The column's value in the first spelling that fits, and the doubt if another fits too."""
    fits = (
        spelling
        for spelling in _spellings(sample, delimiter)
        if all(re.fullmatch(spelling.pattern, value) for value in sample)
        and not column.has_value(f"{column.read_as(spelling)} IS NULL")
    )
    best = next(fits, None)
    if best is None:
        return column.name, ""
    value = column.read_as(best)
    rivals = (column.read_as(rival) for rival in fits if rival.doubt == best.doubt)
    if best.doubt and any(column.has_value(f"{value} <> {rival}") for rival in rivals):
        return value, best.doubt
    return (_fraction(column, name, best) if best.number else value), ""


def _fraction(column: _Column, name: str, spelling: _Spelling) -> str:
    """Money adds up exactly, and codes such as 1.1 and 1.10 stay apart."""
    number = column.read_as(replace(spelling, conversion=spelling.number))
    [(decimals, has_exponent, are_outline_numbers)] = column.connection.execute(
        f"SELECT max(length(split_part(n, '.', 2))), bool_or(n ILIKE '%e%'),"
        f" bool_and(regexp_full_match(t, '{_OUTLINE_NUMBER}'))"
        f" FROM (SELECT {number} AS n, {column.text} AS t FROM {column.table}) WHERE n IS NOT NULL"
    ).fetchall()
    inexact = column.read_as(spelling)
    if are_outline_numbers and not _AMOUNT.search(name):
        merged = f"SELECT count(DISTINCT {number}) > count(DISTINCT {inexact}) FROM {column.table}"
        if column.connection.execute(merged).fetchall() == [(True,)]:
            return column.name
    if has_exponent or decimals > _EXACT_DECIMALS:
        return inexact
    # The widest, since a product of two narrow ones can overflow.
    return f"CAST({number} AS DECIMAL(38, {decimals}))"


def _spellings(sample: set[str], delimiter: str) -> Iterator[_Spelling]:
    yield _Spelling(f"-?{_WHOLE}", "TRY_CAST({} AS BIGINT)")
    yield _Spelling("(?i)true|false", "TRY_CAST({} AS BOOLEAN)")
    yield from _numbers(sample, delimiter)
    yield _Spelling(_ISO_DATE, "TRY_CAST({} AS DATE)")
    yield _Spelling(f"{_ISO_DATE}([T ]{_CLOCK})?", "TRY_CAST({} AS TIMESTAMP)")
    zone = r"(Z| UTC|[-+]\d\d(:?\d\d)?)"
    yield _Spelling(f"{_ISO_DATE}[T ]{_CLOCK}{zone}", "TRY_CAST({} AS TIMESTAMPTZ)")
    yield _Spelling(_CLOCK, "TRY_CAST({} AS TIME)")
    yield from _written_dates()


def _numbers(sample: set[str], delimiter: str) -> Iterator[_Spelling]:
    # Semicolons come from where 1.234 is a thousand, and from people who just like them.
    doubt = "numbers like 1.234 or 1,234 that read two ways; save it with commas between columns"
    doubt = doubt if delimiter == ";" else ""
    plain = rf"-?({_WHOLE}(\.\d*)?|\.\d+)([eE][-+]?\d+)?"
    yield _Spelling(plain, "TRY_CAST({} AS DOUBLE)", doubt, "{}")
    # One currency only: amounts in several must not add up.
    symbol = re.search("[$€£¥₹]", "".join(sorted(sample)))
    currency = f"([{_SPACES}]?[{symbol[0]}][{_SPACES}]?)?" if symbol else ""
    # Between commas, a quoted 1,2 is as likely a list.
    for point, group in (".,", ",.") if delimiter != "," else (".,",):
        digits = rf"({_WHOLE}|[1-9]\d?\d?([{group}'{_SPACES}]\d\d\d){{1,5}})([{point}]\d+)?"
        amount = f"{currency}{digits}{currency}"
        negative = rf"{currency}({_MINUS}{amount}|\({amount}\))|{amount}-"
        size = f"replace(regexp_replace({{0}}, '[^0-9{point}]', '', 'g'), ',', '.')"
        number = f"if(regexp_matches({{0}}, '[(]|{_MINUS}'), '-', '') || {size}"
        yield _Spelling(f"{amount}|{negative}", f"TRY_CAST({number} AS DOUBLE)", doubt, number)


def _written_dates() -> Iterator[_Spelling]:
    doubt = "dates like 01/02/2024 that read two ways; save them as 2024-02-01"
    day, month = r"\d\d?", "[A-Za-z]{3,9}"
    for pattern, formats, its_doubt in (
        (rf"{day}\.{day}\.\d{{4}}", ["%d.%m.%Y"], ""),
        (rf"{day}[-/]{day}[-/]\d{{4}}", ["%d/%m/%Y", "%d-%m-%Y"], doubt),
        (rf"{day}[-/]{day}[-/]\d{{4}}", ["%m/%d/%Y", "%m-%d-%Y"], doubt),
        (rf"{day}/{day}/\d\d", ["%d/%m/%y"], doubt),
        (rf"{day}/{day}/\d\d", ["%m/%d/%y"], doubt),
        (rf"{day}-{month}-\d\d", ["%d-%b-%y"], ""),
        (rf"{day}[- ]{month}[- ]\d{{4}}", ["%d-%b-%Y", "%d %b %Y", "%d %B %Y"], ""),
        (rf"{month} {day}, \d{{4}}", ["%b %d, %Y", "%B %d, %Y"], ""),
    ):
        clocks = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
        timed = [date + clock for date in formats for clock in clocks]
        yield _Spelling(pattern, f"try_strptime({{}}, {formats})::DATE", its_doubt)
        yield _Spelling(
            f"{pattern}( {_CLOCK}( [AP]M)?)?", f"try_strptime({{}}, {timed})", its_doubt
        )
