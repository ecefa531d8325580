"""What commands print: results on standard output, and remarks on standard error."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from pytest_ledger.text import printable


def tell(*remarks: str, prefix: str = "ledger: ") -> None:
    for remark in remarks:
        print(prefix + printable(remark), file=sys.stderr)


def write_out(data: bytes) -> None:
    """As it is, whatever encoding the terminal uses, since it is usually redirected to a file."""
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def show(report: dict[str, Any]) -> None:
    print(json.dumps(report, indent=2))


def show_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[printable(str(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(*map(str.ljust, row[:-1], widths), row[-1], sep="  ")
