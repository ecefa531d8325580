"""Stable keys: `ledger.<kind>.v1:` and the start of the SHA-256 of what identifies the thing."""

import hashlib
import json
from typing import Any

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def key(kind: str, fields: dict[str, Any], digits: int = 24) -> str:
    return f"ledger.{kind}.v1:{hashlib.sha256(_canonical(fields).encode()).hexdigest()[:digits]}"


class SheetKeys:
    """Keys of one sheet's cells, rows and columns, by their position in the publisher's file."""

    def __init__(self, artifact_sha256: str, sheet_name: str) -> None:
        # What `key` would hash, with the constant parts encoded once: a file has millions of cells.
        self._head = f'{{"artifact_sha256":"{artifact_sha256}",'
        self._tail = f'"sheet_name":{_canonical(sheet_name)}}}'

    def cell(self, row: int, column: int) -> str:
        digest = self._digest(f'"column_number":{column},"row_number":{row},')
        return f"ledger.source_cell.v1:{digest.hex()}"

    def column(self, column: int) -> str:
        digest = self._digest(f'"column_number":{column},')
        return f"ledger.source_column.v1:{digest.hex()}"

    def row(self, row: int) -> str:
        return f"ledger.source_row.v1:{self.row_digest(row).hex()}"

    def row_digest(self, row: int) -> bytes:
        return self._digest(f'"row_number":{row},')

    def _digest(self, position: str) -> bytes:
        return hashlib.sha256(f"{self._head}{position}{self._tail}".encode()).digest()[:12]
