"""Bringing a build and its raw files back from the archives."""

import shutil
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.inventory import read_inventory
from pytest_ledger.store.archive import Archive, concurrently
from pytest_ledger.store.build import PACKAGE_FOLDER
from pytest_ledger.store.derived import Published, find_builds
from pytest_ledger.store.folders import new_folder
from pytest_ledger.store.raw import locate


def find_build(derived: Archive, wanted: str) -> Published:
    """The complete build whose id is `wanted`, or whose digits start with it."""
    builds = find_builds(derived)
    digits = wanted.rpartition(":")[2]
    found = [each for each in builds if each.build_id.rpartition(":")[2].startswith(digits)]
    if len({each.build_id for each in found}) > 1:
        raise LedgerError(f"{wanted} starts the ids of {len(found)} builds: give more digits")
    if not found or not digits:
        raise LedgerError(
            f"{derived.uri(derived.prefix)} has no complete build {wanted}:"
            " `ledger restore` with no id lists those it has"
        )
    return found[0]


def restore(build: Published, raw: Archive, out: Path) -> dict[str, Any]:
    """Write `out/build`, and `out/raw`: a run to regrade, or a package to build again."""
    files = build.files() or {}
    with new_folder(out) as draft:
        own, derived = draft / "build", build.archive
        concurrently(lambda name: derived.download(build.key(name), own / name, files[name]), files)
        inventory = read_inventory(own)
        if inventory.build_id != build.build_id or not inventory.files.items() <= files.items():
            raise LedgerError(f"{build.uri} does not hold the files of {build.build_id}")
        keys = locate(raw, inventory, build.shelf)
        if keys is None:
            raise LedgerError(
                f"the raw files of {build.build_id} are not all in {raw.uri(raw.prefix)}:"
                " archive them with `ledger publish-raw`"
            )
        if (snapshot := own / PACKAGE_FOLDER).is_dir():
            shutil.copytree(snapshot, draft / "raw")
        sums = inventory.raw_files
        concurrently(lambda name: raw.download(keys[name], draft / "raw" / name, sums[name]), keys)
    return {
        "build_id": build.build_id,
        "kind": inventory.kind,
        **build.shelf._asdict(),
        "build": str(out / "build"),
        "raw": str(out / "raw"),
        "files_verified": len(files) + len(keys),
    }
