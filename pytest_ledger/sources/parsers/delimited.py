"""CSV and its relatives: one grid, whose first row is the header."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import PurePosixPath

from pydantic_core import to_json

from pytest_ledger.delimiters import DELIMITERS
from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.grid import Grid, Value, number_or_text
from pytest_ledger.sources.parsers import Source
from pytest_ledger.sources.problems import Problem
from pytest_ledger.text import did_you_mean

_DECIMAL_COMMA = re.compile(r"-?[0-9.]+,[0-9]+")


@dataclass
class DelimitedGrid(Grid):
    """`rows` holds the header alone. Data records are kept as JSON arrays, which take a fraction
    of the memory of lists and are stored as they are.
    """

    header_row: int
    records: list[str]
    selection: Sequence[int | None]  # for each grid row from 2, its index in `records`
    problems: list[Problem]
    decimal_commas: dict[int, str]  # an example from each column that has them

    @property
    def header(self) -> list[str]:
        return [str(name or "") for name in self.rows[0]]

    @property
    def height(self) -> int:
        return len(self.selection) + 1

    def __post_init__(self) -> None:
        self._decoded: dict[int, list[Value]] = {1: self.rows[0]}

    def values(self, row: int) -> list[Value]:
        if row not in self._decoded:
            index = self._index(row)
            self._decoded[row] = [] if index is None else json.loads(self.records[index])
        return self._decoded[row]

    def file_row(self, row: int) -> int:
        index = self._index(row)
        if index is None:
            return self.header_row if row == 1 else self.header_row + len(self.records) + row
        return self.header_row + 1 + index

    def has_record(self, row: int) -> bool:
        return self._index(row) is not None

    def _index(self, row: int) -> int | None:
        return self.selection[row - 2] if 2 <= row <= len(self.selection) + 1 else None


def read(source: Source) -> list[Grid]:
    artifact, year = source.artifact, source.year
    lines = _records(source)
    first = next(islice(lines, artifact.header_row - 1, None), None)
    if not first:
        raise LedgerError(f"{source.name} has no header at record {artifact.header_row}")
    header = [name.strip().removeprefix("%") for name in first]
    other = re.search(f"[{DELIMITERS}]", header[0].replace(artifact.delimiter, ""))
    if other and len(header) == 1:
        raise LedgerError(
            f"{source.name} has one column, {header[0]!r:.60}: set artifact.delimiter to"
            f" {json.dumps(other[0])}, or header_row if that line is a title"
        )
    wanted = [
        {column: _key(year.value(value)) for column, value in criteria.items()}
        for criteria in artifact.selected_rows or ()
    ]
    selector = _Selector(source.name, header, wanted)
    records: list[str] = []
    decimal_commas: dict[int, str] = {}
    for fields in lines:
        values = [parse_field(field) for field in fields]
        selector.offer(len(records), values)
        records.append(to_json(values).decode())
        if artifact.delimiter != ",":
            for column, value in enumerate(values, 1):
                if isinstance(value, str) and _DECIMAL_COMMA.fullmatch(value):
                    decimal_commas.setdefault(column, value)
    given = year.pick(artifact, "sheet_name")
    default = source.name if artifact.archive_member else PurePosixPath(source.filename).stem
    return [
        DelimitedGrid(
            name=year.text(given) if given else default,
            rows=[[name or None for name in header]],
            header_row=artifact.header_row,
            records=records,
            selection=selector.selection() if wanted else range(len(records)),
            problems=selector.problems(),
            decimal_commas=decimal_commas,
        )
    ]


def parse_field(field: str) -> Value:
    if field.isdigit() and field.isascii() and len(field) < 30:
        return int(field)
    text = field.strip()
    return number_or_text(text, text.replace("$", "").strip())


def normalised_name(name: str) -> str:
    """A column's name in snake case: `APTC_Cnsmr`, `TotalUSD (net)` to `total_usd_net`."""
    humps = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return re.sub(r"[\W_]+", "_", humps).strip("_").lower()


def _records(source: Source) -> Iterator[list[str]]:
    if b"\0" in source.data:
        raise LedgerError(f"{source.name} is not UTF-8 or cp1252 text: it holds NUL bytes")
    try:
        source.data.decode("utf-8")
        encoding = "utf-8-sig"
    except UnicodeDecodeError:
        encoding = "cp1252"
    text = TextIOWrapper(BytesIO(source.data), encoding, errors="replace", newline="")
    reader = csv.reader(text, delimiter=source.artifact.delimiter)
    try:
        yield from reader
    except csv.Error as error:
        raise LedgerError(f"{source.name}, line {reader.line_num}: {error}") from None


def _key(value: Value) -> str:
    return str(parse_field("" if value is None else str(value)))


class _Selector:
    """Finds the record that each entry of `selected_rows` names, in one pass."""

    def __init__(self, name: str, header: list[str], wanted: list[dict[str, str]]) -> None:
        self.name = name
        self.wanted = wanted
        self.found: list[list[int]] = []
        self.lookups: dict[tuple[int, ...], dict[tuple[str, ...], list[int]]] = defaultdict(dict)
        for criteria in wanted:
            columns = tuple(self._position(header, column) for column in criteria)
            self.found.append(self.lookups[columns].setdefault(tuple(criteria.values()), []))

    def offer(self, index: int, values: list[Value]) -> None:
        for columns, lookup in self.lookups.items():
            key = tuple(str(values[at] if at < len(values) else None) for at in columns)
            if key in lookup:
                lookup[key].append(index)

    def selection(self) -> list[int | None]:
        return [found[0] if len(found) == 1 else None for found in self.found]

    def problems(self) -> list[Problem]:
        return [
            Problem(
                "selected_rows",
                f"selected_rows[{position}] {criteria} matches {len(found)} rows of {self.name},"
                " and must match one",
            )
            for position, (criteria, found) in enumerate(zip(self.wanted, self.found, strict=True))
            if len(found) != 1
        ]

    def _position(self, header: list[str], column: str) -> int:
        if header.count(column) != 1:
            hint = "" if column in header else did_you_mean(column, header)
            raise LedgerError(
                f"selected_rows names the column {column!r}, and the header of {self.name}"
                f" ({header[:5]!r:.120}...) has {header.count(column)} of that name{hint}"
            )
        return header.index(column)
