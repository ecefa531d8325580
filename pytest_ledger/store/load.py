"""Checking a mirror, and loading it into the registry in one transaction."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.inventory import Checksum
from pytest_ledger.store.database import TABLES
from pytest_ledger.store.mirror import Mirror, read_mirror

if TYPE_CHECKING:
    from pytest_ledger.store.registry import Connection

_POINTER = (
    *("build_id", "build_artifact_key", "source_id", "package_id", "year", "kind", "name"),
    *("sha256", "size_bytes", "bucket", "object_key", "uri"),
)
_ESCAPE = re.compile(rb"\\\\|\\u0000")

_POINTERS = """
    INSERT INTO build_artifacts
    SELECT artifact.* FROM incoming, jsonb_populate_record(NULL::build_artifacts, line) AS artifact
    ON CONFLICT (build_id, build_artifact_key) DO UPDATE
    SET bucket = excluded.bucket, object_key = excluded.object_key, uri = excluded.uri
"""
_LATEST = """
    SELECT other.build_id FROM ledger_builds AS this
    JOIN ledger_builds AS other USING (kind, source_id, package_id, year)
    JOIN build_loads AS load ON load.build_id = other.build_id
    WHERE this.build_id = %s ORDER BY as_of DESC, load_id DESC LIMIT 1
"""
_RAW_POINTERS = """
    UPDATE {table} AS file SET raw_bucket = bucket, raw_key = object_key, raw_uri = uri
    FROM build_artifacts AS artifact
    WHERE file.build_id = %s AND artifact.build_id = file.build_id
        AND kind = 'raw' AND name = {name}
"""


@dataclass(frozen=True)
class Load:
    """A mirror that matches its hashes and passed QA, with pointers to its archived files."""

    mirror: Mirror
    pointers: list[dict[str, Any]]

    def report(self) -> dict[str, Any]:
        counts = self.mirror.row_counts | {"build_artifacts": len(self.pointers)}
        rows = {table: count for table, count in counts.items() if count}
        return {"build_id": self.mirror.build_id, "row_counts": rows}


def check_load(folder: Path, build_artifacts: Path | None) -> Load:
    mirror = read_mirror(folder)
    if mirror.suffix != "jsonl":
        raise LedgerError(
            f"{folder} is Parquet, and the registry loads JSONL: export it without --format"
        )
    for table in TABLES:
        mirror.check(table, Checksum.of_file(mirror.path(table)))
    builds = _read_jsonl(mirror.path("ledger_builds"), ("build_id", "qa_status", "gates_json"))
    if [build["build_id"] for build in builds] != [mirror.build_id]:
        raise LedgerError(f"{folder} does not hold the build its manifest names: export it again")
    if builds[0]["qa_status"] != "pass":
        gates = builds[0]["gates_json"]
        failed = ", ".join(gate for gate in gates if gates[gate] != "pass")
        raise LedgerError(
            f"{mirror.build_id} failed its QA ({failed}), so it is not loaded:"
            " see reports/agent_acceptance.json in the build"
        )
    pointers = _read_jsonl(build_artifacts, _POINTER) if build_artifacts else []
    if any(pointer["build_id"] != mirror.build_id for pointer in pointers):
        raise LedgerError(f"{build_artifacts} lists the files of another build than {folder}")
    return Load(mirror, pointers)


def load_mirror(
    load: Load, url: str, schema: str, *, batch_size: int = 500, as_of: datetime | None = None
) -> str:
    """Returns `loaded`, `already_loaded`, or `superseded` if it is there and is not the latest.

    Loading a build again adds only new pointers or a new date.
    """
    from pytest_ledger.store.registry import registry, scalar, wait_for_turn

    mirror, build_id = load.mirror, load.mirror.build_id
    digest = hashlib.sha256(json.dumps(mirror.checksums).encode()).hexdigest()
    with registry(url, schema) as connection:
        connection.execute("SET LOCAL statement_timeout = 0")
        wait_for_turn(connection, f"{schema} {build_id}")
        connection.execute("CREATE TEMP TABLE incoming (line jsonb) ON COMMIT DROP")
        query = "SELECT mirror_sha256 FROM ledger_builds WHERE build_id = %s"
        loaded = scalar(connection, query, build_id)
        if loaded is None:
            _load_tables(connection, mirror, digest, batch_size)
        elif loaded != digest:
            raise LedgerError(f"the registry holds {build_id} with other rows, and keeps them")
        if loaded is None or as_of:
            connection.execute(
                "INSERT INTO build_loads (build_id, as_of)"
                " VALUES (%s, coalesce(%s, clock_timestamp())) ON CONFLICT DO NOTHING",
                [build_id, as_of],
            )
        if load.pointers:
            _load_pointers(connection, load.pointers, batch_size)
        if loaded is None:
            return "loaded"
        is_latest = scalar(connection, _LATEST, build_id) == build_id
        return "already_loaded" if is_latest else "superseded"


def _load_tables(connection: "Connection", mirror: Mirror, digest: str, batch_size: int) -> None:
    for table in TABLES:
        if mirror.checksums[table].size_bytes:
            _stage(connection, _verified_lines(mirror, table), batch_size)
            connection.execute(
                f"INSERT INTO {table} SELECT given.*"
                f" FROM incoming, jsonb_populate_record(NULL::{table}, line || %s::jsonb) AS given",
                [json.dumps({"build_id": mirror.build_id, "mirror_sha256": digest})],
            )
    connection.execute("CALL store_column_values(%s)", [mirror.build_id])


def _load_pointers(
    connection: "Connection", pointers: list[dict[str, Any]], batch_size: int
) -> None:
    first = pointers[0]
    _stage(connection, (json.dumps(pointer).encode() + b"\n" for pointer in pointers), batch_size)
    connection.execute(_POINTERS)
    for table, name in (("source_artifacts", "source_file"), ("evidence_files", "path")):
        connection.execute(_RAW_POINTERS.format(table=table, name=name), [first["build_id"]])
    # A run may have been given its name only when it was published.
    connection.execute(
        "UPDATE ledger_builds SET source_id = %(source_id)s, package_id = %(package_id)s,"
        " year = %(year)s WHERE build_id = %(build_id)s",
        first,
    )


def _stage(connection: "Connection", lines: Iterator[bytes], batch_size: int) -> None:
    """Fill `incoming`. A COPY straight into a table is refused under row-level security."""
    connection.execute("TRUNCATE incoming")
    with connection.cursor() as cursor, cursor.copy("COPY incoming FROM STDIN") as copy:
        while batch := b"".join(islice(lines, batch_size)):
            if rb"\u0000" in batch:  # PostgreSQL cannot store NUL
                batch = _ESCAPE.sub(lambda found: found[0].replace(b"0000", b"fffd"), batch)
            copy.write(batch.replace(b"\\", b"\\\\"))


def _verified_lines(mirror: Mirror, table: str) -> Iterator[bytes]:
    """The file is hashed again as it is sent, in case it has changed since it was checked."""
    digest = hashlib.sha256()
    with mirror.path(table).open("rb") as file:
        for line in file:
            digest.update(line)
            yield line
        mirror.check(table, Checksum(digest.hexdigest(), file.tell()))


def _read_jsonl(path: Path, keys: Iterable[str]) -> list[dict[str, Any]]:
    try:
        rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
        return [{key: row[key] for key in keys} for row in rows]
    except (ValueError, LookupError, TypeError):
        raise LedgerError(f"{path} is not as ledger wrote it: write it again") from None
