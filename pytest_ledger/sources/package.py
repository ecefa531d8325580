"""Reading a source package for one year: its spec, its manifest, its file, and so its facts."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources import parsers
from pytest_ledger.sources.facts import Fact, fact_of
from pytest_ledger.sources.grid import Grid
from pytest_ledger.sources.inventory import Shelf, safe_name
from pytest_ledger.sources.layout import find_spec, manifest_path
from pytest_ledger.sources.manifest import Entry, read_manifest
from pytest_ledger.sources.parsers.delimited import DelimitedGrid
from pytest_ledger.sources.problems import InvalidPackage, Problem
from pytest_ledger.sources.records import Record, RecordReader
from pytest_ledger.sources.spec import KEYS, Spec
from pytest_ledger.sources.validation import validated
from pytest_ledger.sources.yaml_files import parse_yaml, read_yaml_text
from pytest_ledger.sources.years import Year, check_year_is_held, default_year
from pytest_ledger.text import did_you_mean


@dataclass(frozen=True)
class Package:
    """A package whose every guard holds. `facts` and `records` correspond one to one."""

    spec: Spec
    spec_text: str
    year: Year
    shelf: Shelf  # of its file, in the raw archive
    entry: Entry
    source: dict[str, str | None]
    grids: list[Grid]
    records: list[Record]
    facts: list[Fact]


def load_package(
    path: Path,
    year: int | None = None,
    archived: Callable[[Shelf, Entry], bytes] | None = None,
) -> Package:
    """Read the package at `path`, a folder, a spec or a package id, for `year` or its default.

    `archived` reads a file from the raw archive.
    """
    path = find_spec(path)
    text = read_yaml_text(path)
    spec = parse_spec(text, path)
    artifact = spec.artifact
    if not (place := manifest_path(path, vars(artifact))).is_file():
        raise LedgerError(f"{place} is missing: `ledger fetch-artifact` writes a manifest")
    manifest = read_manifest(place)
    built = Year(default_year(spec, manifest) if year is None else year)
    entry_year = artifact.artifact_year or str(built.number)
    entry = manifest.entry(entry_year)
    check_year_is_held(spec, entry, built.number)
    # The spec gives any id that the manifest lacks.
    source_id = manifest.source_id or safe_name(artifact.source_name, "source id")
    shelf = Shelf(source_id, manifest.package_id or spec.package_id, entry_year)
    data = manifest.read(entry, archived and partial(archived, shelf))
    member, grids = parsers.parse(entry.filename, data, artifact, built)
    records = read_records(path, spec, grids, built)
    source = {
        "source_name": artifact.source_name,
        "source_table": built.text(artifact.source_table),
        "source_file": entry.filename,
        "archive_member": member if member != entry.filename else None,
        "vintage": built.text(artifact.vintage),
        "artifact_sha256": entry.sha256,
    }
    facts = [fact_of(record, source, built) for record in records]
    return Package(spec, text, built, shelf, entry, source, grids, records, facts)


def parse_spec(text: str, path: Path) -> Spec:
    data = parse_yaml(text, path)
    # Another parser has keys of its own, and its name is the better explanation.
    if isinstance(data.get("artifact"), dict):
        parsers.check_parser(data["artifact"].get("parser"))
    return validated(Spec, data, path, KEYS)


def read_records(path: Path, spec: Spec, grids: list[Grid], year: Year) -> list[Record]:
    by_name = {grid.name: grid for grid in grids}
    records: list[Record] = []
    problems = [each for grid in grids if isinstance(grid, DelimitedGrid) for each in grid.problems]
    for record_set in spec.record_sets:
        name = year.text(year.pick(record_set, "sheet_name") or "")
        if name not in by_name:
            hint = did_you_mean(name, by_name) or f" (there are: {list(by_name)[:20]})"
            problems.append(Problem("missing_sheet", f"there is no sheet {name!r}{hint}", name))
            continue
        reader = RecordReader(record_set, by_name[name], year)
        records += reader.records()
        problems += reader.problems
    problems += [
        Problem("duplicate_record", f"{count} records have the id {record_id}")
        for record_id, count in Counter(record.id for record in records).items()
        if count > 1
    ]
    if problems:
        raise InvalidPackage(path, problems)
    return records
