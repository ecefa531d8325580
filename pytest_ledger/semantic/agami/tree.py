"""Finding an agami tree, and gathering the entries of its subject areas."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.grouping import listed

ROOT_FILE = "datasource.yaml"
Entry = dict[str, Any]


def find_tree(path: Path) -> Path | None:
    if path.name == ROOT_FILE and path.is_file():
        return path.parent
    return path if (path / ROOT_FILE).is_file() else None


class Tree:
    """`entries` holds the tables, relationships, metrics, entities and examples of every area."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.entries: dict[str, list[Entry]] = defaultdict(list)
        self.datasource = self._read(root / ROOT_FILE)
        if not isinstance(self.datasource, dict) or not self.datasource.get("subject_areas"):
            raise LedgerError(f"{root / ROOT_FILE} lists no subject_areas")
        for area in listed(self.datasource["subject_areas"]):
            self._add_area(self._area_folder(area))
        for kind in "relationships", "metrics", "entities":
            key = "edges" if kind == "relationships" else kind
            name = f"cross_subject_area_{kind}"
            self._add(kind, root / ROOT_FILE, self.datasource.get(name), key)
            self._add_file(kind, root / f"{name}.yaml", key)

    def storage_types(self) -> list[str]:
        connections = [
            self._read(self.root / str(entry["ref"])) if entry.get("ref") else entry
            for entry in listed(self.datasource.get("storage_connections"))
            if isinstance(entry, dict)
        ]
        return [str(c.get("storage_type")) for c in connections if isinstance(c, dict)]

    def _area_folder(self, area: Any) -> Path:
        given = str(area.get("path") or area.get("name") if isinstance(area, dict) else area)
        for folder in self.root / "subject_areas" / given, self.root / given:
            if folder.is_file():
                return folder.parent
            if folder.is_dir():
                return folder
        raise LedgerError(f"{self.root / ROOT_FILE} lists the area {given!r}, which has no folder")

    def _add_area(self, folder: Path) -> None:
        for kind in "tables", "metrics", "entities":
            for path in sorted((folder / kind).glob("[!.]*.y*ml")):
                self._add_file(kind, path, kind)
        self._add_file("relationships", folder / "relationships.yaml", "relationships")
        examples = self.root / "prompt_examples" / folder.name / "examples.yaml"
        self._add_file("examples", examples, "examples")

    def _add_file(self, kind: str, path: Path, key: str) -> None:
        self._add(kind, path, self._read(path), key)

    def _add(self, kind: str, path: Path, data: Any, key: str) -> None:
        """`data` is one entry, a list of them, or a list under `key` or `kind`."""
        if isinstance(data, dict) and "name" not in data:
            data = data.get(key, data.get(kind, data))
        entries = listed(data)
        if not all(isinstance(entry, dict) for entry in entries):
            raise LedgerError(f"{path}: each of the {kind} must be a mapping of keys")
        self.entries[kind] += entries

    def _read(self, path: Path) -> Any:
        from pytest_ledger.semantic.yaml_file import read_yaml

        return read_yaml(path).data if path.is_file() else None
