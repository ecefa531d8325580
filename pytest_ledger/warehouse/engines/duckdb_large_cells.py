"""Keeps DuckDB from copying very large cells that nobody will read.

It works on blocks of 2,048 rows, however large they are, and copies a whole block to hand over its
first row. Once a query has its first block ready, DuckDB's own count of memory shows such a block.
"""

from time import monotonic

import duckdb
from duckdb import DuckDBPyConnection, Statement, StatementType

from pytest_ledger.warehouse.base import MAX_RESULT_CHARACTERS
from pytest_ledger.warehouse.quoting import quoted_text

LARGE_BLOCK_BYTES = 250_000_000
TOO_QUICK_SECONDS = 0.05  # to have filled so large a block
_LENGTHS = {"VARCHAR": "length", "JSON": "length", "BLOB": "octet_length"}
# Not the cache of tables, nor what joins and sorts hold.
_IN_BLOCKS = """
    SELECT sum(memory_usage_bytes) FROM duckdb_memory()
    WHERE tag IN ('ALLOCATOR', 'OVERFLOW_STRINGS')
"""


def start(cursor: DuckDBPyConnection, query: str | Statement) -> list[str]:
    """Executes `query` up to its first rows, and returns the names of its columns."""
    started = monotonic()
    described = cursor.execute(query).description
    if monotonic() - started >= TOO_QUICK_SECONDS and (sql := _as_one_select(query)):
        lengths = [_LENGTHS.get(str(column[1])) for column in described]
        if any(lengths) and _holds_a_large_block(cursor):
            cursor.abort()
            duckdb.connect().close()  # closing any instance gives freed memory back to the system
            cursor.execute(_without_unread_text(sql, lengths))
    return [column[0] for column in described]


def _as_one_select(query: str | Statement) -> str | None:
    """None for a PIVOT that finds its own columns, which `query()` cannot read."""
    if isinstance(query, str):
        return query
    return query.query if query.type == StatementType.SELECT else None


def _holds_a_large_block(cursor: DuckDBPyConnection) -> bool:
    with cursor.cursor() as other:
        return bool(other.execute(_IN_BLOCKS).fetchall()[0][0] >= LARGE_BLOCK_BYTES)


def _without_unread_text(sql: str, lengths: list[str | None]) -> str:
    """The same rows, with NULL for the text of those that come after all that a result keeps."""
    columns = {f"c{place}": length for place, length in enumerate(lengths)}
    size = " + ".join(f"coalesce({of}({name}), 0)" for name, of in columns.items() if of)
    cells = (f"if(is_kept, {name}, NULL)" if of else name for name, of in columns.items())
    return f"""
        SELECT {", ".join(cells)} FROM (
            SELECT *, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size <= {MAX_RESULT_CHARACTERS}
                      AS is_kept
            FROM (SELECT *, {size} AS size FROM query({quoted_text(sql)}) t({", ".join(columns)}))
        )
    """
