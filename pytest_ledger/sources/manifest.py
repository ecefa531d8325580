"""A `manifest.yaml`: which of a publisher's files belongs to which year, and its checksum."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from pytest_ledger.errors import LedgerError
from pytest_ledger.files import locked, replace_file
from pytest_ledger.grouping import listed
from pytest_ledger.sources import limits
from pytest_ledger.sources.inventory import Checksum
from pytest_ledger.sources.spec import Name
from pytest_ledger.sources.urls import without_secrets
from pytest_ledger.sources.validation import validated
from pytest_ledger.sources.yaml_files import parse_yaml, read_yaml_text, with_value

MANIFEST = "manifest.yaml"
CACHE_VARIABLE = "LEDGER_SOURCE_ARTIFACT_CACHE_DIR"
FETCH_VARIABLE = "LEDGER_SOURCE_ARTIFACT_FETCH"


class _Open(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)


class Entry(_Open):
    filename: Name
    source_url: Annotated[str, BeforeValidator(lambda url: url or "")] = ""
    sha256: Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{64}$", to_lower=True)]
    size_bytes: int = Field(ge=0)
    year: Any = None
    years: Any = None
    storage: dict[str, Any] | None = None

    @property
    def checksum(self) -> Checksum:
        return Checksum(self.sha256, self.size_bytes)


class _Content(_Open):
    source_id: Name | None = None
    package_id: Name | None = None
    files: dict[Name, Any] | None = None


class _Entries(_Open):
    files: dict[str, Entry]


class MissingFile(LedgerError):
    """A manifest lists a file that is nowhere to be found."""


# Gives a file's bytes from the raw archive, or raises an error that says why it cannot.
Archived = Callable[[Entry], bytes]


@dataclass(frozen=True)
class Manifest:
    path: Path
    source_id: str | None
    package_id: str | None
    files: dict[str, Any]  # as written: an entry is checked only when it is used

    def entry(self, year: str) -> Entry:
        if year not in self.files:
            held = ", ".join(self.files) or "none"
            raise LedgerError(f"{self.path} has no file for {year} (it has: {held})")
        return validated(_Entries, {"files": {year: self.files[year]}}, self.path).files[year]

    def read(self, entry: Entry, archived: Archived | None = None) -> bytes:
        """The file's verified bytes: from here, the cache, the raw archive or the publisher."""
        limits.check_size(entry.filename, entry.size_bytes)
        beside = self.path.with_name(entry.filename)
        if beside.is_file():
            if not beside.resolve().is_relative_to(self.path.parent.resolve()):
                raise LedgerError(f"{beside} is a link that leaves its folder: copy the file in")
            return _read_verified(beside, entry)
        cache = os.environ.get(CACHE_VARIABLE)
        cached = Path(cache).expanduser() / entry.sha256 / entry.filename if cache else None
        if cached and cached.is_file():
            return _read_verified(cached, entry)
        try:
            data, origin = (archived or _no_archive)(entry), f"the archived {entry.filename}"
        except LedgerError as reason:
            if os.environ.get(FETCH_VARIABLE) != "1" or not entry.source_url:
                remedy = f", or set {FETCH_VARIABLE}=1 to download it" if entry.source_url else ""
                raise MissingFile(
                    f"{beside} is missing, and not in the cache ({CACHE_VARIABLE}) or the raw"
                    f" archive ({reason}): put it there{remedy}"
                ) from None
            from pytest_ledger.sources.download import download

            data = download(entry.source_url, self.path.parent)
            origin = without_secrets(entry.source_url)
        _verify(data, entry, origin)
        if cached:
            cached.parent.mkdir(parents=True, exist_ok=True)
            replace_file(cached, data)
        return data


def read_manifest(path: Path) -> Manifest:
    content = validated(_Content, parse_yaml(read_yaml_text(path), path), path)
    return Manifest(path, content.source_id, content.package_id, content.files or {})


def record_storage(path: Path, year: str, checksum: Checksum, pointer: dict[str, str]) -> None:
    """Note where a year's file is archived. The place it was before stays on record."""
    with locked(path.parent):
        entry = read_manifest(path).entry(year)
        storage = entry.storage or {}
        if entry.checksum == checksum and storage.get("r2") != pointer:
            before = storage.get("r2")
            has_moved = not (isinstance(before, dict) and pointer.items() <= before.items())
            storage = {**(superseded(storage) if has_moved else storage), "r2": pointer}
            text = with_value(read_yaml_text(path), path, ["files", year, "storage"], storage)
            replace_file(path, text.encode())


def superseded(storage: dict[str, Any]) -> dict[str, Any]:
    """`storage` with its current object moved to the list of earlier ones."""
    storage = dict(storage)
    current = storage.pop("r2", None)
    earlier = listed(storage.get("previous_r2"))
    if current and current not in earlier:
        storage["previous_r2"] = [*earlier, current]
    return storage


def _no_archive(_: Entry) -> bytes:
    raise LedgerError("none was named")


def _read_verified(path: Path, entry: Entry) -> bytes:
    limits.check_size(path, path.stat().st_size)
    data = path.read_bytes()
    _verify(data, entry, str(path))
    return data


def _verify(data: bytes, entry: Entry, origin: str) -> None:
    found = Checksum.of_bytes(data)
    if found != entry.checksum:
        raise LedgerError(
            f"{origin} is not the file the manifest records: its sha256 is {found.sha256}"
            f" ({found.size_bytes} bytes), not {entry.sha256} ({entry.size_bytes} bytes)"
        )
