"""Bringing a publisher's file into a package and recording its checksum."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.files import locked, replace_file
from pytest_ledger.grouping import listed
from pytest_ledger.sources.download import download, filename_of, local_path
from pytest_ledger.sources.inventory import Checksum, Shelf, safe_name
from pytest_ledger.sources.manifest import MANIFEST, Entry, Manifest, read_manifest, superseded
from pytest_ledger.sources.urls import is_web, without_secrets
from pytest_ledger.sources.yaml_files import dump_yaml, read_yaml_text, with_value


def fetch_artifact(
    url: str,
    folder: Path,
    shelf: Shelf,
    *,
    filename: str | None = None,
    description: dict[str, str] | None = None,
    record_revision: bool = False,
    data: bytes | None = None,
) -> Entry:
    """Save the file at `url` in `folder`, and list it under its year in the manifest there.

    A caller that has read the file already gives its `data`.
    """
    source_id, package_id, year = Shelf.checked(*shelf)
    header = {"source_id": source_id, "package_id": package_id, **(description or {})}
    filename = filename or filename_of(url)
    if not filename or filename.endswith((".yaml", ".yml")):
        raise LedgerError(f"{without_secrets(url)} needs another file name: give --filename")
    safe_name(filename, "file name")
    data = data or download(url, Path())
    if not data:
        raise LedgerError(f"{without_secrets(url)} is empty")
    entry = {
        "filename": filename,
        "source_url": _portable(url, folder),
        **Checksum.of_bytes(data)._asdict(),
        "fetched_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        _record(folder / MANIFEST, header, year, entry, data, record_revision)
        return read_manifest(folder / MANIFEST).entry(year)


def _portable(url: str, folder: Path) -> str:
    """The address to record. A manifest is shared, so it names no folder outside the project."""
    if is_web(url):
        return without_secrets(url)
    path = local_path(url).resolve()
    if not all(each.is_relative_to(Path.cwd()) for each in (path, folder.resolve())):
        return path.name
    return Path(os.path.relpath(path, folder.resolve())).as_posix()


def _record(
    path: Path,
    header: dict[str, str],
    year: str,
    entry: dict[str, Any],
    data: bytes,
    record_revision: bool,
) -> None:
    manifest = read_manifest(path) if path.exists() else Manifest(path, None, None, {})
    for key in ("source_id", "package_id"):
        if getattr(manifest, key) not in (None, header[key]):
            raise LedgerError(f"{path} has the {key} {getattr(manifest, key)}, not {header[key]}")
    recorded = manifest.entry(year) if year in manifest.files else None
    if recorded and recorded.sha256 == entry["sha256"]:
        replace_file(path.with_name(recorded.filename), data)
        return
    if recorded and not record_revision:
        raise LedgerError(
            f"the file has changed: {path} records sha256 {recorded.sha256} for {year} and this"
            f" one is {entry['sha256']}; add --record-revision if the publisher revised it"
        )
    if recorded:
        entry = _revised(recorded, entry)
    _check_name_is_free(manifest, entry)
    text = read_yaml_text(path) if path.exists() else dump_yaml(header)
    for key, value in header.items():
        text = with_value(text, path, [key], value)
    text = with_value(text, path, ["files", year], entry)
    # The file goes first, so the manifest never lists one that is missing.
    replace_file(path.with_name(entry["filename"]), data)
    replace_file(path, text.encode())


def _revised(old: Entry, entry: dict[str, Any]) -> dict[str, Any]:
    """The new entry. The old file keeps its name and its checksum stays on record."""
    kept = old.model_dump(exclude_none=True, exclude={"storage"})
    earlier = [*listed(kept.pop("revisions", None)), {k: kept[k] for k in entry if k in kept}]
    revised = kept | entry | {"revisions": earlier}
    if any(
        isinstance(each, dict) and each.get("filename") == entry["filename"] for each in earlier
    ):
        name = Path(entry["filename"])
        revised["filename"] = f"{name.stem}.{entry['sha256'][:8]}{name.suffix}"
    if old.storage:
        revised["storage"] = superseded(old.storage)
    return revised


def _check_name_is_free(manifest: Manifest, entry: dict[str, Any]) -> None:
    target = manifest.path.with_name(entry["filename"])
    held = {
        str(each["sha256"]).lower()
        for each in manifest.files.values()
        if isinstance(each, dict) and each.get("filename") == target.name and "sha256" in each
    }
    if target.exists():
        held.add(Checksum.of_file(target).sha256)
    if held - {entry["sha256"]}:
        raise LedgerError(f"{target} is already another file: give this one a new --filename")
