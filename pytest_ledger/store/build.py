"""What every build has: an id, a QA verdict, and two lists of its files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pytest_ledger.sources.inventory import (
    BUILD_FORMAT,
    INVENTORY,
    Checksum,
    Inventory,
    Shelf,
    read_inventory,
)
from pytest_ledger.sources.keys import key
from pytest_ledger.sources.problems import Problem
from pytest_ledger.store.database import DATABASE, writing
from pytest_ledger.store.folders import files_under, new_folder, write_json
from pytest_ledger.store.mirror import mirror_files

CRATE = "ro-crate-metadata.json"
MIRROR_FOLDER = "mirror"
PACKAGE_FOLDER = "package"


UNNAMED_RUN = Shelf("runs", "default", "undated")


@dataclass(frozen=True)
class Subject:
    """What a build was made from."""

    kind: str
    shelf: Shelf
    title: str
    date: str
    raw_year: str
    raw_files: dict[str, Checksum]


@contextmanager
def draft_build(out: Path, replace: bool) -> Iterator[Path]:
    with new_folder(out, _own_files if replace else None, ", or add --replace") as draft:
        (draft / "reports").mkdir()
        yield draft


def finish(draft: Path, subject: Subject, gates: dict[str, list[Problem]]) -> dict[str, Any]:
    """Name the build after everything in it, list its files, and return its summary."""
    accepted = not any(gates.values())
    verdicts = {gate: "fail" if failures else "pass" for gate, failures in gates.items()}
    errors = [failure.as_json() for failures in gates.values() for failure in failures]
    status = "pass" if accepted else "fail"
    acceptance = {"valid": accepted, "status": status, "gates": verdicts, "errors": errors}
    write_report(draft, "agent_acceptance", acceptance)
    files = {name: Checksum.of_file(draft / name) for name in sorted(files_under(draft))}
    build_id = key("build", {"format": BUILD_FORMAT, "subject": vars(subject), "files": files})
    identity = {"build_id": build_id, "format": BUILD_FORMAT, "kind": subject.kind}
    identity |= subject.shelf._asdict()
    with writing(draft / DATABASE) as database:
        counts = database.row_counts()
        build = identity | {"qa_status": status, "gates": verdicts, "row_counts": counts}
        database.insert("ledger_builds", [build])
    summary = identity | {"valid": accepted, "row_counts": counts, "errors": errors}
    write_report(draft, "database", {"build_id": build_id, "row_counts": counts})
    write_report(draft, "build_summary", summary)
    for name in (DATABASE, "reports/database.json", "reports/build_summary.json"):
        files[name] = Checksum.of_file(draft / name)
    write_json(draft / CRATE, _crate(build_id, subject, files))
    files[CRATE] = Checksum.of_file(draft / CRATE)
    inventory = Inventory(
        build_id, subject.kind, subject.shelf, accepted, files, subject.raw_year, subject.raw_files
    )
    write_json(draft / INVENTORY, inventory.as_data_package())
    return summary


def write_report(draft: Path, name: str, report: dict[str, Any]) -> None:
    write_json(draft / "reports" / f"{name}.json", report)


def _own_files(folder: Path) -> set[str]:
    own = {INVENTORY, *read_inventory(folder).files}
    if (folder / MIRROR_FOLDER).is_dir():
        own |= {f"{MIRROR_FOLDER}/{name}" for name in mirror_files(folder / MIRROR_FOLDER)}
    return own


def _crate(build_id: str, subject: Subject, files: dict[str, Checksum]) -> dict[str, Any]:
    parts = {quote(name): checksum for name, checksum in sorted(files.items())}
    descriptor = {
        "@id": CRATE,
        "@type": "CreativeWork",
        "conformsTo": {"@id": "https://w3id.org/ro/crate/1.2"},
        "about": {"@id": "./"},
    }
    root = {
        "@id": "./",
        "@type": "Dataset",
        "identifier": build_id,
        "name": subject.title,
        "description": f"The pytest-ledger build of {'/'.join(subject.shelf)}.",
        "datePublished": subject.date,
        "license": "The terms of the files it was built from apply.",
        "hasPart": [{"@id": uri} for uri in parts],
    }
    entries = [
        {"@id": uri, "@type": "File", "contentSize": str(size), "sha256": sha256}
        for uri, (sha256, size) in parts.items()
    ]
    return {
        "@context": "https://w3id.org/ro/crate/1.2/context",
        "@graph": [descriptor, root, *entries],
    }
