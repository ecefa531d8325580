"""Whether a project's files have changed since dbt compiled them."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic.dbt.compiled import clean
from pytest_ledger.semantic.dbt.manifest import Manifest
from pytest_ledger.semantic.dbt.project import PROJECT_FILE, Project
from pytest_ledger.text import MEGABYTE, read_text, some_of


def require_fresh(manifest: Manifest, project: Project, notices: list[str]) -> None:
    """SQL is compared by its text. Only its time tells of a YAML file, so that is a notice."""
    if changed := sorted({str(file) for file in _changed(manifest, project)}):
        raise LedgerError(
            f"{manifest.path} is out of date: {some_of(changed, 5)} changed after it was written; "
            "run `dbt build`, or `dbt compile` if the tables are as they should be"
        )
    written = manifest.path.stat().st_mtime
    settings = [project.folder / PROJECT_FILE, *_files(project, (".yml", ".yaml"))]
    if newer := [str(file) for file in settings if file.stat().st_mtime > written]:
        notices.append(
            f"{some_of(newer, 5)} changed after {manifest.path} was written; run `dbt compile` "
            "for the change to count"
        )


def _changed(manifest: Manifest, project: Project) -> Iterator[Path]:
    texts: dict[Path, str] = {}
    for node in (*manifest.of_type("model").values(), *manifest.macros.values()):
        if not os.path.isdir(project.package_folder(str(node.get("package_name")))):
            continue  # dbt's own macros, or packages that are not installed here
        file = manifest.source_of(node)
        if file not in texts:
            texts[file] = read_text(file, 100 * MEGABYTE) if file.is_file() else ""
        if "macro_sql" in node:
            is_same = clean(node["macro_sql"]) in texts[file]
        else:
            is_same = clean(node.get("raw_code") or "") == texts[file].strip()
        if not is_same:
            yield file
    known = {*texts, *map(manifest.source_of, manifest.disabled)}
    yield from (file for file in _files(project, (".sql",)) if file not in known)


def _files(project: Project, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """The files among the models that dbt would read."""
    ignore = project.folder / ".dbtignore"
    patterns = read_text(ignore, MEGABYTE).split("\n") if ignore.is_file() else []
    patterns = [each.strip().strip("/").replace("**/", "") for each in patterns]
    for folder in project.folders("model"):
        for file in folder.rglob("[!.#~]*"):
            if file.suffix in suffixes and file.is_file():
                name = f"/{Path(os.path.relpath(file, project.folder)).as_posix()}/"
                if not any(each and fnmatch(name, f"*/{each}/*") for each in patterns):
                    yield file
