"""Finding and reading dbt's `manifest.json` and `catalog.json`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.text import MEGABYTE, json_errors, read_text

MAX_BYTES = 1000 * MEGABYTE
Node = dict[str, Any]

_CALL = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_VERSION = re.compile(r"""\b(?:v|version)\s*=\s*['"]?([\w.]+)['"]?""")
_QUOTED = re.compile(r"""['"]([^'"]*)['"]""")


def find_manifest(path: Path) -> Path | None:
    """The manifest that `path` stands for: itself, or that of a target/ or project folder."""
    if not path.is_dir():
        if path.suffix.lower() != ".json" or not path.is_file():
            return None
        with path.open("rb") as file:
            is_manifest = "manifest" in path.stem or b'"dbt_schema_version"' in file.read(2000)
        return path if is_manifest else None
    if (path / "dbt_project.yml").is_file():
        if not (path / "target" / "manifest.json").is_file():
            raise LedgerError(f"{path} has no target/manifest.json; run `dbt docs generate` there")
        path /= "target"
    return find_manifest(path / "manifest.json")


def entries(parent: Any, key: str) -> dict[str, Node]:
    """The objects under `parent[key]`, whatever a foreign file put there."""
    found = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(found, dict):
        return {}
    return {name: entry for name, entry in found.items() if isinstance(entry, dict)}


def read_artifact(path: Path) -> Any:
    with json_errors(path):
        return json.loads(read_text(path, MAX_BYTES))


class Manifest:
    def __init__(self, path: Path) -> None:
        data = read_artifact(path)
        self.path = path
        self.nodes = entries(data, "nodes") | entries(data, "sources")
        self.semantic_models = entries(data, "semantic_models")
        self.metrics = entries(data, "metrics")
        if not any("resource_type" in node for node in self.nodes.values()):
            raise LedgerError(f"{path} is not a dbt manifest.json, or its project has no models")
        metadata = data.get("metadata")
        self.adapter = str(metadata.get("adapter_type")) if isinstance(metadata, dict) else ""
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for node_id, node in self.of_type("model", "seed", "snapshot", "source").items():
            self._by_name[str(node.get("name"))].append(node_id)

    def of_type(self, *types: str) -> dict[str, Node]:
        return {id_: node for id_, node in self.nodes.items() if node.get("resource_type") in types}

    def referred_to(self, text: str, depends_on: Iterable[str] = ()) -> str | None:
        """The id of the node that an unrendered `ref(...)` or `source(...)` names."""
        if not (call := _CALL.search(text)):
            return None
        version = _VERSION.search(call[2])
        *scope, name = _QUOTED.findall(_VERSION.sub("", call[2])) or [""]
        scope_field = "source_name" if call[1] == "source" else "package_name"
        found = [
            node_id
            for node_id in self._by_name.get(name, [])
            if ((node := self.nodes[node_id])["resource_type"] == "source") == (call[1] == "source")
            and scope in ([], [node.get(scope_field)])
            and str(node.get("version"))
            == (version[1] if version else str(node.get("latest_version")))
        ]
        return next(
            (node_id for node_id in depends_on if node_id in found), found[0] if found else None
        )
