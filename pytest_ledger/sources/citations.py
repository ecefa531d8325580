"""The facts of a finished build, as a check cites them."""

import json
from dataclasses import dataclass
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.inventory import Checksum, check_unchanged, read_inventory


@dataclass(frozen=True)
class Citation:
    """A published number and where to find it. `cell` is an address in the publisher's file."""

    source_record_id: str
    value: int | float
    publisher: str
    file: str
    sha256: str
    sheet: str
    cell: str
    unit: str
    period: str
    label: str


def read_citations(build_dir: Path) -> dict[str, Citation]:
    """Read the facts that `ledger build-suite` wrote to `build_dir`, by source record id."""
    inventory = read_inventory(build_dir)
    if "facts.jsonl" not in inventory.files:
        raise LedgerError(f"{build_dir} is the build of a graded run, which holds no facts")
    if not inventory.accepted:
        raise LedgerError(f"{build_dir} failed its QA: see reports/agent_acceptance.json there")
    path = build_dir / "facts.jsonl"
    data = path.read_bytes()
    check_unchanged(path, Checksum.of_bytes(data), inventory.files["facts.jsonl"])
    return {
        fact["source_record_id"]: Citation(
            source_record_id=fact["source_record_id"],
            value=fact["value"],
            publisher=fact["source_name"],
            file=fact["source_file"],
            sha256=fact["artifact_sha256"],
            sheet=fact["sheet"],
            cell=fact["file_cell"],
            unit=fact["unit"],
            period=str(fact["period"]),
            label=fact["label"],
        )
        for fact in map(json.loads, data.splitlines())
    }
