"""Probe results: CSV files with a header and one line of counts."""

import csv
import io
import re
from collections.abc import Sequence

from pytest_ledger.evidence.base import Files, Unusable, read_bytes

Counts = tuple[int, ...] | Unusable

OVERLAP = ("matched",)
CARDINALITY = ("total", "distinct_count", "null_count")
DROPPED_ROWS = ("total", "dropped")

_NOT_IN_A_NAME = re.compile(r"[/\\\0]")
_COUNT = re.compile(r"\s*(\d{1,20})(?:\.0*)?\s*")  # some engines print 3.0


def read_counts(directory: Files, name: str, columns: Sequence[str]) -> Counts:
    """The counts under `columns`, in that order."""
    if _NOT_IN_A_NAME.search(name):  # names come from JSON, and must not lead out of the row
        return Unusable(name, "is not a file name")
    data = read_bytes(directory, name)
    if isinstance(data, Unusable):
        return data
    try:
        lines = csv.reader(io.StringIO(data.decode(), newline=""))
        records = [cells for cells in lines if "".join(cells).strip()]
    except (UnicodeDecodeError, csv.Error):
        return Unusable(name, "is not UTF-8 CSV")
    if len(records) < 2:
        return Unusable(name, "has no line of counts")
    if len(records) > 2 or len(records[0]) != len(records[1]):
        return Unusable(name, "is not a header and one line of counts")
    cells = {title.strip().lower(): cell for title, cell in zip(*records, strict=True)}
    counts = []
    for column in columns:
        count = _COUNT.fullmatch(cells.get(column, ""))
        if count is None:
            return Unusable(name, f"has no count under {column}")
        counts.append(int(count[1]))
    return tuple(counts)
