"""Finding and reading dbt's `manifest.json` and `catalog.json`."""

import json
import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.grouping import group_by
from pytest_ledger.semantic.dbt.project import PROJECT_FILE, Project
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
    if (path / PROJECT_FILE).is_file():
        if not (manifest := Project(path).manifest).is_file():
            raise LedgerError(f"there is no {manifest}; run `dbt build` in the project first")
        return manifest
    return find_manifest(path / "manifest.json")


def manifest_for(path: Path) -> Path | None:
    """As `find_manifest`, and also for the file or folder of some of a project's models."""
    if found := find_manifest(path):
        return found
    project = Project.around(path) if path.suffix in ("", ".sql") else None
    return find_manifest(project.folder) if project and project.holds_jinja(path) else None


def last_run(manifest: Path) -> Node:
    """The `run_results.json` of the dbt command that wrote this manifest, if it left one."""
    file = manifest.with_name("run_results.json")
    results: Any = read_artifact(file) if file.is_file() and manifest.is_file() else None
    match results:
        case {"metadata": {"invocation_id": str(run)}, "args": dict(), "results": list()}:
            with manifest.open("rb") as start:
                return dict(results) if run.encode() in start.read(10_000) else {}
    return {}


def compiled_sql(node: Node) -> str | None:
    sql = node.get("compiled_code") or node.get("compiled_sql")
    return sql.replace("\ufeff", " ") if isinstance(sql, str) and sql.strip() else None


def depends_on(node: Node) -> list[str]:
    return list((node.get("depends_on") or {}).get("nodes") or [])


def is_ephemeral(node: Node) -> bool:
    return bool(setting_of(node, "materialized") == "ephemeral")


def setting_of(node: Node, name: str) -> Any:
    return (node.get("config") or {}).get(name)


def entries(parent: Any, key: str) -> dict[str, Node]:
    """The objects under `parent[key]`, whatever a foreign file put there."""
    return {name: entry for name, entry in mapping(parent, key).items() if isinstance(entry, dict)}


def mapping(parent: Any, key: str) -> Node:
    found = parent.get(key) if isinstance(parent, dict) else None
    return found if isinstance(found, dict) else {}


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
        self.macros = entries(data, "macros")
        self._disabled = data.get("disabled") if self.nodes else None
        if not any("resource_type" in node for node in self.nodes.values()):
            raise LedgerError(f"{path} is not a dbt manifest.json, or its project has no models")
        metadata = mapping(data, "metadata")
        self.adapter = str(metadata.get("adapter_type"))
        version = metadata.get("dbt_version") or 2
        self.version = tuple(map(int, re.findall(r"[0-9]{1,4}", str(version))))
        named = self.of_type("model", "seed", "snapshot", "source")
        self._by_name = group_by(named, lambda node_id: str(named[node_id].get("name")))

    @cached_property
    def project(self) -> Project | None:
        return Project.around(self.path)

    @cached_property
    def deferred(self) -> dict[str, Node]:
        """After `dbt --defer`, the nodes that were read in place of those that are not built."""
        given = last_run(self.path).get("args", {})
        state = given.get("defer") and (given.get("defer_state") or given.get("state"))
        if not (self.project and state):
            return {}
        file = self.project.folder / str(state) / "manifest.json"
        return Manifest(file).nodes if file.is_file() else {}

    def with_sql(self, node_id: str) -> Node:
        """A model that dbt's last command passed over may have been compiled by an earlier one."""
        node = self.nodes[node_id]
        if compiled_sql(node):
            return node
        if compiled_sql(other := self.deferred.get(node_id, {})):
            return other
        file = self.path.parent / "compiled" / str(node.get("package_name"))
        file, source = file / str(node.get("original_file_path")), self.source_of(node)
        if file.is_file() and source.is_file() and file.stat().st_mtime >= source.stat().st_mtime:
            return node | {"compiled_code": read_text(file, MAX_BYTES)}
        return node

    def tables_read(self, node: Node) -> list[str]:
        """The ids of a node's parents, with theirs in the place of an ephemeral one."""
        found = depends_on(node)
        for parent in (self.nodes.get(node_id, {}) for node_id in found):
            if is_ephemeral(parent):
                found += [node_id for node_id in depends_on(parent) if node_id not in found]
        return [id_ for id_ in found if id_ in self.nodes and not is_ephemeral(self.nodes[id_])]

    @property
    def disabled(self) -> list[Node]:
        return [node for nodes in (self._disabled or {}).values() for node in nodes]

    def source_of(self, node: Node) -> Path:
        """The file in which a node is written. With no project around, it is above target/."""
        package, file = str(node.get("package_name")), str(node.get("original_file_path"))
        folder = self.project.package_folder(package) if self.project else self.path.parent / ".."
        return Path(os.path.normpath(folder / file.replace("\\", "/")))

    def of_type(self, *types: str) -> dict[str, Node]:
        return {id_: node for id_, node in self.nodes.items() if node.get("resource_type") in types}

    def referred_to(self, text: str, depends_on: Iterable[str] = ()) -> str | None:
        """The id of the node that an unrendered `ref(...)` or `source(...)` names."""
        if not (call := _CALL.search(text)):
            return None
        version = _VERSION.search(call[2])
        *scope, name = _QUOTED.findall(_VERSION.sub("", call[2])) or [""]
        scope_field = "source_name" if call[1] == "source" else "package_name"
        found = []
        for node_id in self._by_name.get(name, []):
            node = self.nodes[node_id]
            of_its_kind = (node["resource_type"] == "source") == (call[1] == "source")
            wanted = version[1] if version else str(node.get("latest_version"))
            in_scope = scope in ([], [node.get(scope_field)])
            if of_its_kind and in_scope and str(node.get("version")) == wanted:
                found.append(node_id)
        parents = [node_id for node_id in depends_on if node_id in found]
        return next(iter(parents or found), None)
