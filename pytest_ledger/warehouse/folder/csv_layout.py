"""A CSV file's delimiter and header, from its first rows."""

import csv
import gzip
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pytest_ledger.delimiters import BrokenRow, find_delimiter, first_rows, numbered_rows
from pytest_ledger.errors import LedgerError

_SAMPLE_LINES = 200


@dataclass(frozen=True, slots=True)
class Layout:
    delimiter: str
    rows_above_data: int
    names: list[str]  # empty where the header has a blank
    sample: list[list[str]]
    is_padded: bool  # whether a space follows each delimiter


def read_layout(file: Path) -> Layout:
    with _opened(file) as text:
        lines = list(islice(text, _SAMPLE_LINES))
    delimiter = find_delimiter("".join(lines), lambda each: _regularity(first_rows(lines, each)))
    rows = first_rows(lines, delimiter)
    width, _ = _usual_width(rows)
    start = next((place for place in range(len(rows)) if _is_header(rows, place, width)), None)
    if start is None:
        raise LedgerError(f"Cannot read {file}: it has no header row.")
    names = [name.strip() for name in rows[start]]
    named = [name.lower() for name in names if name]
    if len(set(named)) < len(named):
        raise LedgerError(f"Cannot read {file}: its header row repeats a column name.")
    sample = [row for row in rows[start + 1 :] if len(row) == len(names)]
    is_padded = len(names) > 1 and all(name.startswith(" ") for name in rows[start][1:])
    return Layout(delimiter, start + 1, names, sample, is_padded)


def copy_rows(file: Path, layout: Layout, target: Path) -> None:
    """Streams the data rows into a regular file, or names the line that is broken."""
    width = len(layout.names)
    with _opened(file) as text, target.open("w", encoding="utf-8", newline="") as copy:
        writer = csv.writer(copy, delimiter=layout.delimiter)
        rows = numbered_rows(text, layout.delimiter, padded=layout.is_padded)
        try:
            for line, row in islice(rows, layout.rows_above_data, None):
                if _filled(row):
                    if len(row) < width or _filled(row[width:]):
                        raise BrokenRow(line)
                    writer.writerow(row[:width])
        except BrokenRow as broken:
            problem = f"has a stray quote, or not the header's {width} columns"
            raise LedgerError(f"Cannot read {file}: line {broken.line} {problem}.") from None


@contextmanager
def _opened(file: Path) -> Iterator[Iterable[str]]:
    opener = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        with opener(file, "rt", encoding="utf-8-sig", newline="") as text:
            yield text
    except UnicodeDecodeError:
        raise LedgerError(f"Cannot read {file}: it is not UTF-8; save it as CSV UTF-8.") from None
    except (OSError, EOFError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged"
        raise LedgerError(f"Cannot read {file}: {reason.lower()}.") from None


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(row) for row in rows if _filled(row))
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _regularity(rows: list[list[str]]) -> tuple[bool, int, int]:
    width, count = _usual_width(rows)
    return width > 1, count, width


def _is_header(rows: list[list[str]], place: int, width: int) -> bool:
    """Whether this row, with no header above it, is more than a title or a note."""
    row = rows[place]
    filled = _filled(row)
    if not filled or re.fullmatch("sep=.?", row[0]) or row[0].startswith("# "):
        return False
    if filled == 1 and row[0].strip():
        return width == 1
    below = rows[place + 1] if place + 1 < len(rows) else row
    if not _filled(below):
        return filled >= width - 1
    # Sparse labels over a full row of words group the columns.
    is_words = _filled(below) == width and not any(re.match(r"\W*\d", cell) for cell in below)
    return not (is_words and row[0].strip() and filled <= width / 2)
