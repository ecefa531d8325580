"""The raw archive: publishers' files and runs' evidence, each under its checksum."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.inventory import INVENTORY, Checksum, Inventory, safe_name
from pytest_ledger.sources.layout import SPEC, names_for, names_in
from pytest_ledger.sources.manifest import MANIFEST, Manifest, read_manifest, record_storage
from pytest_ledger.store.archive import Archive, concurrently
from pytest_ledger.store.build import Shelf
from pytest_ledger.store.database import DATABASE


def raw_key(archive: Archive, shelf: Shelf, path: str, checksum: Checksum) -> str:
    return archive.key(*shelf, checksum.sha256, path.rpartition("/")[2])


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
    uploaded = archive.put(key, manifest.read(entry))
    pointer = {
        "provider": archive.provider,
        "bucket": archive.bucket,
        "key": key,
        "uri": archive.uri(key),
    }
    record_storage(manifest.path, shelf.year, entry.checksum, pointer)
    return {"manifest": str(manifest.path), "year": shelf.year, "uploaded": uploaded, **pointer}


def publish_manifests(
    archive: Archive, paths: list[Path], source_id: str | None, package_id: str | None
) -> list[dict[str, Any]]:
    """Archive every file of these manifests, once all of them have been checked."""
    entries = []
    for manifest in map(read_manifest, paths):
        source, package = _ids(manifest, source_id, package_id)
        for year, entry in manifest.files.items():
            manifest.read(entry)
            entries.append((manifest, Shelf(source, package, year)))
    return [publish_entry(archive, manifest, shelf) for manifest, shelf in entries]


def find_manifests(root: Path, name: str | None) -> list[Path]:
    """Manifests called `name`, or else those called `manifest.yaml` or named by a spec."""
    if name and Path(name).name != name:
        return [Path(name) if Path(name).exists() else root / name]
    found = sorted(
        folder / each
        for folder, files in _package_folders(root)
        for each in files
        & ({name} if name else {MANIFEST, names_in(folder / SPEC).get("manifest")})
    )
    if not found:
        raise LedgerError(f"{root} is not a run directory, and holds no {name or MANIFEST}")
    return found


def locate(archive: Archive, inventory: Inventory, published: Shelf) -> dict[str, str] | None:
    """The keys of a build's raw files, or None unless all are there.

    A run can be named when it is built or when it is published, so both names are tried.
    """
    own = Shelf(inventory.source_id, inventory.package_id, inventory.raw_year)
    for shelf in dict.fromkeys((own, published, published._replace(year=own.year))):
        files = inventory.raw_files
        keys = {path: raw_key(archive, shelf, path, checksum) for path, checksum in files.items()}
        first, *others = dict.fromkeys(keys.values())
        if archive.size(first) is not None and None not in concurrently(archive.size, others):
            return keys
    return None


def _package_folders(root: Path) -> Iterator[tuple[Path, set[str]]]:
    for folder, folders, files in os.walk(root):
        is_build = {INVENTORY, DATABASE} <= set(files)  # it holds a copy of its manifest
        folders[:] = [] if is_build else [name for name in folders if not name.startswith(".")]
        yield Path(folder), set(files)


def _ids(manifest: Manifest, source_id: str | None, package_id: str | None) -> Iterator[str]:
    for flag, recorded, given, spec_key in (
        ("--source-id", manifest.source_id, source_id, "source_name"),
        ("--package-id", manifest.package_id, package_id, "package_id"),
    ):
        # A build looks for its file under the manifest's id, or else the spec's.
        known = recorded or names_for(manifest.path).get(spec_key)
        if known and given and known != given:
            raise LedgerError(f"{manifest.path} belongs to {known}, and {flag} says {given}")
        if not (chosen := known or given):
            raise LedgerError(f"{manifest.path} names no {flag[2:].replace('-', '_')}: give {flag}")
        yield safe_name(chosen, flag)
