"""The memory that checking `SELECT *` takes, on 2,100 rows with a 512 KB cell each.

    python benchmarks/large_cells.py [duckdb] [sqlite] [postgres] [mariadb]

The last two start a server of their own, whose memory is not counted.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from checking import check, run_script, write_rows
from timing import Command, measure, python

ROOT = Path(__file__).parent.parent
DOCS = "CREATE TABLE docs AS SELECT n AS id, {} AS body FROM {}"
SQLITE = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])"
NUMBERS = """(
    WITH RECURSIVE t(n) AS (SELECT 1 UNION SELECT n + 1 FROM t WHERE n < 2100) SELECT n FROM t
)"""
ON_SERVER = {
    "postgres": DOCS.format("repeat(md5(n::text), 16000)", "generate_series(1, 2100) n"),
    "mariadb": DOCS.format("repeat(md5(n), 16000)", "(SELECT seq AS n FROM seq_1_to_2100) t"),
}
DUCKDB_ALONE = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute(sys.argv[2]).fetchone()"


@contextmanager
def loaded(engine: str, path: Path) -> Iterator[Path | str]:
    if engine == "duckdb":
        run_script(path, DOCS.format("repeat(md5(n::text), 16000)", "range(2100) t(n)"))
        yield path
    elif engine == "sqlite":
        measure(Command(python("-c", SQLITE, path, DOCS.format("hex(zeroblob(256000))", NUMBERS))))
        yield path
    else:
        sys.path.insert(0, str(ROOT))
        from tests import engines, servers

        with getattr(servers, f"{engine}_server")() as url:
            with engines.administer(url) as connection:
                connection.cursor().execute(ON_SERVER[engine])
            yield url


def large_cells(engine: str, folder: Path) -> None:
    rows = write_rows(folder / "rows.jsonl", ["SELECT * FROM docs"])
    with loaded(engine, folder / "large.db") as db:
        cost = measure(check(folder, rows, db, None))
        print(f"{engine}: peak {cost.peak_mb:.0f} MB, {cost.wall:.1f} s", flush=True)
        if engine == "duckdb":
            for sql in ("SELECT * FROM docs", "SELECT max(length(body)) FROM docs"):
                alone = measure(Command(python("-c", DUCKDB_ALONE, db, sql)))
                print(f"  DuckDB alone, the first row of {sql}: peak {alone.peak_mb:.0f} MB")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["duckdb", "sqlite", "postgres", "mariadb"]:
        with tempfile.TemporaryDirectory() as scratch:
            large_cells(name, Path(scratch))
