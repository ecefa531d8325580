"""What a build is and which files it has: its `datapackage.json`."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pytest_ledger.errors import LedgerError

INVENTORY = "datapackage.json"
BUILD_FORMAT = "ledger.build.v1"


class Checksum(NamedTuple):
    sha256: str
    size_bytes: int

    @classmethod
    def of_bytes(cls, data: bytes) -> "Checksum":
        return cls(hashlib.sha256(data).hexdigest(), len(data))

    @classmethod
    def of_file(cls, path: Path) -> "Checksum":
        with path.open("rb") as file:
            return cls(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())


class Shelf(NamedTuple):
    """The three segments that an object key is filed under."""

    source_id: str
    package_id: str
    year: str

    @classmethod
    def checked(cls, source_id: str, package_id: str, year: str) -> "Shelf":
        return cls(
            safe_name(source_id, "source id"),
            safe_name(package_id, "package id"),
            safe_name(year, "year"),
        )

    def with_given(self, source_id: str | None, package_id: str | None, year: Any) -> "Shelf":
        return self.checked(
            source_id or self.source_id, package_id or self.package_id, str(year or self.year)
        )


@dataclass(frozen=True)
class Inventory:
    """`files` are the build's own; `raw_files` are what it was built from, under `raw_year`."""

    build_id: str
    kind: str
    shelf: Shelf
    accepted: bool
    files: dict[str, Checksum]
    raw_year: str
    raw_files: dict[str, Checksum]

    def as_data_package(self) -> dict[str, Any]:
        return {
            "name": _slug(f"{self.shelf.package_id}-{self.shelf.year}"),
            "id": self.build_id,
            "resources": [
                {"name": _slug(entry["path"]), "type": "file", **entry}
                for entry in entries(self.files)
            ],
            "ledger": {
                "format": BUILD_FORMAT,
                "kind": self.kind,
                **self.shelf._asdict(),
                "accepted": self.accepted,
                "raw_year": self.raw_year,
                "raw_files": entries(self.raw_files),
            },
        }


def read_inventory(build_dir: Path) -> Inventory:
    try:
        return parse_inventory((build_dir / INVENTORY).read_bytes(), str(build_dir))
    except (FileNotFoundError, NotADirectoryError):
        raise LedgerError(
            f"{build_dir} is not a finished build: make one with `ledger build-suite`"
        ) from None


def parse_inventory(data: bytes, where: str) -> Inventory:
    try:
        package = json.loads(data)
        ours = package["ledger"]
        check_format(where, ours["format"], BUILD_FORMAT)
        return Inventory(
            build_id=safe_name(package["id"], "build id"),
            kind=ours["kind"],
            shelf=Shelf.checked(ours["source_id"], ours["package_id"], ours["year"]),
            accepted=ours["accepted"],
            files=checksums(package["resources"]),
            raw_year=safe_name(ours["raw_year"], "year"),
            raw_files=checksums(ours["raw_files"]),
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise LedgerError(f"{where} is not a finished build: its {INVENTORY} is not ours") from None


def check_format(where: object, found: str, *known: str) -> None:
    if found not in known:
        raise LedgerError(
            f"{where} has the format {found}, and this version reads {' and '.join(known)}"
        )


def check_unchanged(path: Path, found: Checksum, built: Checksum | None) -> None:
    if found != built:
        raise LedgerError(f"{path} has changed since it was built: build it again")


def checksums(listed: list[dict[str, Any]]) -> dict[str, Checksum]:
    return {
        safe_path(entry["path"]): Checksum(entry["hash"].removeprefix("sha256:"), entry["bytes"])
        for entry in listed
    }


def is_safe_name(name: str) -> bool:
    """Whether `name` can be one segment of a path or an object key, and stay in its folder."""
    return name not in ("", ".", "..") and not re.search(r"[/\\\x00-\x1f\x7f]|^[A-Za-z]:", name)


def safe_name(name: str, what: str) -> str:
    if not is_safe_name(name):
        raise LedgerError(f"the {what} {name!r} must be a plain name, with no folder in it")
    return name


def safe_path(path: str) -> str:
    if not all(map(is_safe_name, path.split("/"))):
        raise LedgerError(f"the path {path!r} must be relative and stay inside its folder")
    return path


def entries(files: dict[str, Checksum]) -> list[dict[str, Any]]:
    return [
        {"path": path, "bytes": checksum.size_bytes, "hash": f"sha256:{checksum.sha256}"}
        for path, checksum in sorted(files.items())
    ]


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9._-]+", "-", text.lower())
