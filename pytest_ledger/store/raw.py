"""The raw archive: publishers' files and runs' evidence, each under its checksum."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.inventory import INVENTORY, Checksum, Inventory, Shelf, safe_name
from pytest_ledger.sources.layout import PACKAGES, SPEC, manifest_path, names_in
from pytest_ledger.sources.manifest import (
    MANIFEST,
    Entry,
    Manifest,
    MissingFile,
    read_manifest,
    record_storage,
)
from pytest_ledger.sources.problems import InvalidPackage
from pytest_ledger.store.archive import Archive, concurrently
from pytest_ledger.store.database import DATABASE

# Manifests, each with the names in the specs that use it.
Readers = dict[Path, list[dict[str, str]]]


def raw_key(archive: Archive, shelf: Shelf, path: str, checksum: Checksum) -> str:
    return archive.key(*shelf, checksum.sha256, path.rpartition("/")[2])


def read_archived(archive: Archive, shelf: Shelf, entry: Entry) -> bytes:
    """A publisher's file: from its own key, or any of its source's that has its checksum."""
    key = raw_key(archive, shelf, entry.filename, entry.checksum)
    if archive.size(key) is None:
        others = (each for each in archive.keys(shelf.source_id) if f"/{entry.sha256}/" in each)
        key = next(others, key)
    if (data := archive.read(key)) is None:
        raise LedgerError(f"there is no {archive.uri(key)}")
    return data


def publish_files(archive: Archive, shelf: Shelf, files: dict[str, bytes]) -> dict[str, Any]:
    """Archive a run's files. Those with the same name and bytes are one object."""
    objects = {
        raw_key(archive, shelf, path, Checksum.of_bytes(data)): data for path, data in files.items()
    }
    created = concurrently(lambda key: archive.put(key, objects[key]), objects)
    uri = archive.uri(archive.key(*shelf))
    return {"uri": uri, "files": len(files), "objects": len(objects), "uploaded": sum(created)}


def publish_entry(archive: Archive, manifest: Manifest, shelf: Shelf) -> dict[str, Any]:
    """Check and archive one year's file, and write its place into the manifest."""
    entry = manifest.entry(shelf.year)
    key = raw_key(archive, shelf, entry.filename, entry.checksum)
    uploaded = archive.put(key, _read(archive, manifest, shelf))
    pointer = {"provider": archive.provider, "bucket": archive.bucket, "key": key}
    place = pointer | {"uri": archive.uri(key)}
    # A folder's address holds only on this machine, and a manifest is shared.
    recorded = pointer if archive.provider == "local" else place
    record_storage(manifest.path, shelf.year, entry.checksum, recorded)
    return {"manifest": str(manifest.path), "year": shelf.year, "uploaded": uploaded, **place}


def publish_manifests(
    archive: Archive, found: Readers, source_id: str | None, package_id: str | None
) -> dict[str, Any]:
    """Archive every file of these manifests, once all of them have been checked.

    What is missing or half described is `skipped`, or only `unused` if no spec would read it.
    """
    entries = []
    skipped: list[str] = []
    unused: list[str] = []
    for path, specs in found.items():
        if not path.exists():
            skipped.append(f"{path} is missing, and a spec names it")
            continue
        manifest = read_manifest(path)
        source, package = _ids(manifest, specs, source_id, package_id)
        if not (source and package):
            lacks = "package" if source else "source"
            skipped.append(f"{path} names no {lacks}_id: add it there, or give --{lacks}-id")
            continue
        for shelf in (Shelf(source, package, year) for year in manifest.files):
            reasons = skipped if _is_used(shelf.year, specs) else unused
            try:
                _read(archive, manifest, shelf)
                entries.append((manifest, shelf))
            except InvalidPackage as invalid:
                reasons.append(f"{path}: {invalid.problems[0].message}")
            except MissingFile as missing:
                reasons.append(str(missing))
    if skipped and not entries:
        raise LedgerError(skipped[0])
    files = [publish_entry(archive, manifest, shelf) for manifest, shelf in entries]
    return {"files": files, "skipped": skipped, "unused": unused}


def find_manifests(root: Path, name: str | None) -> Readers:
    """Manifests called `name`, or else those called `manifest.yaml` or named by a spec."""
    if name and Path(name).name != name:
        root = Path(name) if Path(name).exists() else root / name
    root.stat()
    own_specs = [root.with_name(SPEC)] if root.is_file() else list(_files_called(SPEC, root))
    found = {path.resolve(): path for path in _files_called(name or MANIFEST, root)}
    if root.is_file():
        found = {root.resolve(): root}
    readers = defaultdict(list)
    for spec in dict.fromkeys((*own_specs, *_files_called(SPEC, PACKAGES))):
        if names := names_in(spec):
            path = manifest_path(spec, names)
            readers[path.resolve()].append(names)
            is_asked = spec in own_specs or path.resolve().is_relative_to(root.resolve())
            if is_asked and root.is_dir() and name in (None, path.name):
                found.setdefault(path.resolve(), path)
    if not found:
        raise LedgerError(f"{root} is not a run directory, and holds no {name or MANIFEST}")
    return {path: readers[place] for place, path in sorted(found.items())}


def locate(archive: Archive, inventory: Inventory, published: Shelf) -> dict[str, str] | None:
    """The keys of a build's raw files, or None unless all are there.

    A run can be named when it is built or when it is published, so both names are tried.
    """
    own = inventory.shelf._replace(year=inventory.raw_year)
    for shelf in dict.fromkeys((own, published, published._replace(year=own.year))):
        files = inventory.raw_files
        keys = {path: raw_key(archive, shelf, path, checksum) for path, checksum in files.items()}
        first, *others = dict.fromkeys(keys.values())
        if archive.size(first) is not None and None not in concurrently(archive.size, others):
            return keys
    return None


def _read(archive: Archive, manifest: Manifest, shelf: Shelf) -> bytes:
    return manifest.read(manifest.entry(shelf.year), partial(read_archived, archive, shelf))


def _is_used(year: str, specs: list[dict[str, str]]) -> bool:
    """A spec reads its `artifact_year`, or else any year that it is asked to build."""
    read = {names.get("artifact_year") for names in specs}
    return not specs or year in read or (None in read and year.isdigit())


def _files_called(name: str, root: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(root):
        is_build = {INVENTORY, DATABASE} <= set(files)  # it holds a copy of its manifest
        folders[:] = [] if is_build else sorted(each for each in folders if each[0] != ".")
        if name in files:
            yield Path(folder, name)


def _ids(
    manifest: Manifest, specs: list[dict[str, str]], source_id: str | None, package_id: str | None
) -> Iterator[str | None]:
    specs = specs or [names_in(manifest.path.with_name(SPEC))]
    for flag, recorded, given, spec_key in (
        ("--source-id", manifest.source_id, source_id, "source_name"),
        ("--package-id", manifest.package_id, package_id, "package_id"),
    ):
        # A build looks for its file under the manifest's id, or else the spec's.
        named = {names.get(spec_key) for names in specs}
        known = recorded or (named.pop() if len(named) == 1 else None)
        if known and given and known != given:
            raise LedgerError(f"{manifest.path} belongs to {known}, and {flag} says {given}")
        yield (chosen := known or given) and safe_name(chosen, flag)
