"""Reading the registry: when findings and defects came and went, and how facts were revised."""

from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from pytest_ledger.store.registry import Connection, check_readable, number
from pytest_ledger.text import Json

# Each defect's SQL, by its statement's name and its part. A finding has only its key.
_Standing = dict[tuple[str, ...], str]

_CHOSEN = """
    (%(source_id)s::text IS NULL OR source_id = %(source_id)s)
    AND (%(package_id)s::text IS NULL OR package_id = %(package_id)s)
"""
_RUNS = f"""
    SELECT source_id, package_id, as_of, build_id, ARRAY({{found}})
    FROM build_loads JOIN ledger_builds AS build USING (build_id)
    WHERE kind = 'run' AND {_CHOSEN}
    ORDER BY as_of, load_id
"""
_FINDINGS = "SELECT finding_key FROM run_findings WHERE build_id = build.build_id"
_DEFECTS = """
    SELECT ARRAY[part, coalesce(name, question, statement, 'row ' || row_number), statement]
    FROM run_parts AS part JOIN run_rows USING (build_id, row_number)
    WHERE part.build_id = build.build_id AND part.verdict = 'query_defect'
    ORDER BY row_number, ordinal
"""
_VALUES = f"""
    WITH sightings AS (
        SELECT source_record_id, as_of, load_id, build_id, value, unit, source_file,
            artifact_sha256, sheet, file_cell,
            (value, unit) IS DISTINCT FROM (lag(value) OVER fact, lag(unit) OVER fact) AS is_new
        FROM aggregate_facts JOIN build_loads USING (build_id) JOIN ledger_builds USING (build_id)
        WHERE (%(fact)s::text IS NULL OR source_record_id = %(fact)s) AND {_CHOSEN}
        WINDOW fact AS (PARTITION BY source_record_id ORDER BY as_of, load_id)
    ), versions AS (
        SELECT *, count(*) OVER (PARTITION BY source_record_id) AS count FROM sightings WHERE is_new
    )
    SELECT source_record_id, as_of, build_id, value, unit, source_file, artifact_sha256, sheet,
        file_cell
    FROM versions WHERE count > 1 OR %(fact)s::text IS NOT NULL
    ORDER BY source_record_id, as_of, load_id
"""


def finding_history(connection: Connection, filed: Json, wanted: str | None) -> list[Json]:
    """Each finding's comings and goings, among the runs filed under one name."""
    events = _events(connection, filed, _FINDINGS, lambda _, keys: {(key,): "" for key in keys})
    return [
        {"source_id": source, "package_id": package, "finding": key, "events": its_events}
        for (source, package, key), its_events in events
        if wanted in (None, key)
    ]


def defect_history(connection: Connection, filed: Json, wanted: str | None) -> list[Json]:
    """Each defect's comings and goings. `wanted` is a statement's name, or a part."""
    check_readable(connection, "run_rows", "run_parts")
    return [
        {"source_id": source, "package_id": package, "name": name, "part": part, "events": events}
        for (source, package, name, part), events in _events(connection, filed, _DEFECTS, _follow)
        if wanted in (None, name, part)
    ]


def _events(
    connection: Connection, filed: Json, query: str, follow: Callable[[_Standing, Any], _Standing]
) -> list[tuple[tuple[str, ...], list[Json]]]:
    """`follow` gives what stands after a run, from what stood before and what `query` finds."""
    events = defaultdict(list)
    previous: dict[tuple[str, str], _Standing] = defaultdict(dict)
    runs = connection.execute(_RUNS.format(found=query), filed)
    for source, package, as_of, build_id, found in runs:
        before = previous[source, package]
        present = previous[source, package] = follow(before, found)
        for key in before.keys() ^ present.keys():
            event = "appeared" if key in present else "went"
            events[(source, package, *key)].append({"event": event, **_when(as_of, build_id)})
    return sorted(events.items())


def _follow(before: _Standing, found: list[list[str]]) -> _Standing:
    """A defect keeps its name while its SQL is the same: `report-2` may become `report-3`."""
    names = {(sql, part): name for (name, part), sql in before.items() if sql}
    present: _Standing = {}
    for part, name, sql in sorted(found, key=lambda each: (each[2], each[0]) not in names):
        if before.get((name, part)) != sql:
            name = names.get((sql, part), name)
        while present.setdefault((name, part), sql) != sql:  # another statement has that name
            name += "'"
    return present


def fact_history(connection: Connection, filed: Json, wanted: str | None) -> list[Json]:
    """The values that `wanted` has had, or else those of every fact that was revised."""
    versions: dict[str, list[Json]] = defaultdict(list)
    chosen = filed | {"fact": wanted}
    for record_id, as_of, build_id, value, *details in connection.execute(_VALUES, chosen):
        source = dict(zip(("unit", "file", "sha256", "sheet", "cell"), details, strict=True))
        versions[record_id].append({"value": number(value), **source, **_when(as_of, build_id)})
    return [{"fact": record_id, "versions": each} for record_id, each in versions.items()]


def _when(as_of: datetime, build_id: str) -> Json:
    return {"as_of": as_of.astimezone(UTC).isoformat(timespec="seconds"), "build_id": build_id}
