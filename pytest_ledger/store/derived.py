"""The derived archive: builds, each under its id and marked complete once all of it is there."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.inventory import (
    INVENTORY,
    Checksum,
    Inventory,
    Shelf,
    check_format,
    check_unchanged,
    checksums,
    entries,
)
from pytest_ledger.sources.keys import key
from pytest_ledger.store.archive import Archive, concurrently
from pytest_ledger.store.build import MIRROR_FOLDER
from pytest_ledger.store.mirror import MANIFEST, read_mirror
from pytest_ledger.store.raw import locate

MARKER = "_complete.json"
MARKER_FORMAT = "ledger.published_build.v1"


@dataclass(frozen=True)
class Published:
    """A build's place in the derived archive."""

    archive: Archive
    shelf: Shelf
    folder: str  # the build's id, with `_` for its `:` on a disk, where Windows refuses a colon

    @classmethod
    def of(cls, archive: Archive, shelf: Shelf, build_id: str) -> "Published":
        """Where the build is, or else where it belongs."""
        if archive.provider != "local":
            return cls(archive, shelf, build_id)
        found = (each for each in find_builds(archive, *shelf) if each.build_id == build_id)
        return next(found, cls(archive, shelf, build_id.replace(":", "_")))

    @property
    def build_id(self) -> str:
        return self.folder.replace("_", ":")

    def key(self, name: str) -> str:
        return self.archive.key(*self.shelf, self.folder, name)

    @property
    def uri(self) -> str:
        return self.archive.uri(self.archive.key(*self.shelf, self.folder))

    def files(self) -> dict[str, Checksum] | None:
        """What the marker lists, or None while the build is incomplete."""
        data = self.archive.read(self.key(MARKER))
        if data is None:
            return None
        try:
            marker = json.loads(data)
            check_format(self.uri, marker["format"], MARKER_FORMAT)
            return checksums(marker["files"])
        except (ValueError, LookupError, TypeError, AttributeError):
            raise LedgerError(f"{self.uri}/{MARKER} is damaged") from None


def publish_build(
    folder: Path, inventory: Inventory, target: Published
) -> tuple[dict[str, Checksum], int]:
    """Archive a build. Returns its files, and how many of them had to be uploaded."""
    files = _files(folder, inventory)
    for name, checksum in files.items():
        check_unchanged(folder / name, Checksum.of_file(folder / name), checksum)
    if target.archive.size(target.key(MARKER)) and target.files() != files:
        raise LedgerError(f"{target.uri} was published with other files, and never changes")

    def upload(name: str) -> bool:
        data = (folder / name).read_bytes()
        check_unchanged(folder / name, Checksum.of_bytes(data), files[name])
        return target.archive.put(target.key(name), data)

    uploaded = sum(concurrently(upload, files))
    marker = {"format": MARKER_FORMAT, "build_id": target.build_id, "files": entries(files)}
    target.archive.put(target.key(MARKER), json.dumps(marker, indent=2).encode() + b"\n")
    return files, uploaded


def pointers(
    target: Published, files: dict[str, Checksum], inventory: Inventory, raw: Archive
) -> list[dict[str, Any]]:
    """Rows of `build_artifacts`: the build's files, and its raw files if they are archived."""
    raw_keys = locate(raw, inventory, target.shelf) or {}
    objects = [
        *(("derived", target.archive, name, target.key(name), files[name]) for name in files),
        *(("raw", raw, name, raw_keys[name], inventory.raw_files[name]) for name in raw_keys),
    ]
    return [
        {
            "build_id": target.build_id,
            "build_artifact_key": key(
                "build_artifact",
                {"build_id": target.build_id, "kind": kind, "name": name, "sha256": sha256},
                digits=32,
            ),
            **target.shelf._asdict(),
            "kind": kind,
            "name": name,
            "sha256": sha256,
            "size_bytes": size,
            "bucket": archive.bucket,
            "object_key": object_key,
            "uri": archive.uri(object_key),
        }
        for kind, archive, name, object_key, (sha256, size) in objects
    ]


def find_builds(archive: Archive, *under: str) -> list[Published]:
    """Every complete build, or those `under` the first segments of a key."""
    start = len(archive.prefix) + 1
    paths = (each[start:].split("/") for each in sorted(archive.keys(*under)))
    return [Published(archive, Shelf(*path[:3]), path[3]) for path in paths if path[4:] == [MARKER]]


def _files(folder: Path, inventory: Inventory) -> dict[str, Checksum]:
    files = inventory.files | {INVENTORY: Checksum.of_file(folder / INVENTORY)}
    if (folder / MIRROR_FOLDER / MANIFEST).exists():
        mirror = read_mirror(folder / MIRROR_FOLDER)
        if mirror.build_id != inventory.build_id:
            raise LedgerError(f"{mirror.folder} is the mirror of another build: export it again")
        files[f"{MIRROR_FOLDER}/{MANIFEST}"] = Checksum.of_file(mirror.folder / MANIFEST)
        for table, checksum in mirror.checksums.items():
            files[f"{MIRROR_FOLDER}/{mirror.path(table).name}"] = checksum
    return files
