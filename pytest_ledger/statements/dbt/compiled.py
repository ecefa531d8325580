"""The compiled models that a check was asked for, each mapped back to its Jinja source."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pytest_ledger.errors import LedgerError, NothingToCheck
from pytest_ledger.evidence.written import Written
from pytest_ledger.semantic.dbt.compiled import Compiled
from pytest_ledger.semantic.dbt.manifest import (
    Manifest,
    Node,
    compiled_sql,
    is_ephemeral,
    last_run,
)
from pytest_ledger.semantic.dbt.tables import ColumnLookup, relation_of
from pytest_ledger.statements.dbt.freshness import require_fresh
from pytest_ledger.statements.dbt.selection import selected_ids
from pytest_ledger.statements.options import DbtOptions
from pytest_ledger.statements.params import rewritten
from pytest_ledger.statements.statement import UNNUMBERED, Statement
from pytest_ledger.text import MEGABYTE, Edit, how_many, read_text, some_of


class CompiledModels:
    def __init__(
        self, path: Path, options: DbtOptions, in_warehouse: ColumnLookup | None, notices: list[str]
    ) -> None:
        self._manifest = manifest = Manifest(path)
        self._options, self._in_warehouse, self._notices = options, in_warehouse, notices
        self._last_run = last_run(path)
        self._models = {
            node_id: node
            for node_id, node in sorted(manifest.of_type("model").items())
            if node.get("language", "sql") == "sql"
        }
        self._uses = Counter(map(_name, self._models.values()))
        self._filtered: list[str] = []

    def statements(self, within: Sequence[Path] | None = None) -> list[Statement]:
        """`within` names the files and folders of some models. None stands for them all."""
        manifest = self._manifest
        if manifest.project and manifest.project.manifest.resolve() == manifest.path.resolve():
            require_fresh(manifest, manifest.project, self._notices)
        found = [self._statement(node_id) for node_id in self._chosen(within)]
        if all(each.not_run for each in found):
            raise LedgerError(f"No model can be checked. {found[0].name}: {found[0].not_run}")
        if self._filtered:
            self._notices.append(
                f"the incremental filter of {some_of(self._filtered)} could not be taken out; run "
                "`dbt compile --full-refresh` to have all their rows measured"
            )
        return found

    def _chosen(self, within: Sequence[Path] | None) -> list[str]:
        manifest, options, chosen = self._manifest, self._options, list(self._models)
        if within is not None:
            places = [place.resolve() for place in within]
            files = {id_: manifest.source_of(self._models[id_]).resolve() for id_ in chosen}
            chosen = [id_ for id_ in chosen if any(map(files[id_].is_relative_to, places))]
        if options.selects:
            if not manifest.project:
                raise LedgerError(f"{manifest.path} lies in no dbt project, so dbt cannot select")
            named = selected_ids(manifest.project, options, self._last_run.get("args", {}))
            if not named and not options.state:
                raise LedgerError("dbt's selection holds no model; try it with `dbt ls`")
            chosen = [id_ for id_ in chosen if id_ in named]
        if not chosen and self._models:
            raise NothingToCheck("No model has changed." if options.state else "No model is named.")
        # dbt compiles an ephemeral model only along with one that reads it.
        missing = [id_ for id_ in chosen if not compiled_sql(self._models[id_])]
        needed = [id_ for id_ in missing if not is_ephemeral(self._models[id_])]
        names = [_name(self._models[id_]) for id_ in needed or missing]
        if len(missing) == len(chosen) or (needed and (options.selects or within)):
            which = f" for {some_of(names, 5)}" if len(missing) < len(self._models) else ""
            raise LedgerError(f"{manifest.path} has no compiled SQL{which}; run `dbt compile`")
        tried = {result.get("unique_id") for result in self._last_run.get("results", [])}
        if left_out := [id_ for id_ in missing if id_ not in tried]:
            self._notices.append(
                f"left out {how_many(len(left_out), 'model')} that dbt's last command did not "
                "compile; run `dbt compile` to check them too"
            )
        return sorted(set(chosen) - set(left_out))

    def _statement(self, node_id: str) -> Statement:
        node = self._models[node_id]
        name, file = _name(node), self._manifest.source_of(node)
        compiled = Compiled(node)
        statement = Statement(
            UNNUMBERED,
            compiled.sql,
            name=name if self._uses[name] == 1 else f"{node.get('package_name')}.{name}",
            file=os.path.normpath(file),
            line=1,
            column=1,
            written=_written(compiled, file),
            definition=True,
            unique_id=node_id,
        )
        statement = rewritten(statement, compiled.full_refresh)
        sql = statement.sql
        if not sql.strip():
            return replace(statement, not_run="dbt did not compile it; see why `dbt build` failed.")
        if compiled.is_filtered:
            self._filtered.append(name)
        blanks = [Edit(0, len(sql) - len(sql.lstrip()), ""), Edit(len(sql.rstrip()), len(sql), "")]
        return replace(rewritten(statement, blanks), not_run=self._unbuilt(node, sql))

    def _unbuilt(self, node: Node, sql: str) -> str | None:
        """A table that dbt has not made yet is no fault of the model that reads it."""
        for parent in map(self._manifest.nodes.__getitem__, self._manifest.tables_read(node)):
            # The catalog lists one database, and a source may be a file or lie in another.
            if parent.get("database") != node.get("database") or "source_name" in parent:
                continue
            is_read = parent.get("relation_name") and parent["relation_name"] in sql
            if is_read and self._in_warehouse and not self._in_warehouse(*relation_of(parent)):
                return (
                    f"It reads {_name(parent)}, which is not in the warehouse; "
                    f"run `dbt build --select +{parent.get('name')}`."
                )
        return None


def _written(compiled: Compiled, file: Path) -> Written:
    """dbt strips a file before it keeps it, so the file says where the source starts."""
    text = read_text(file, 100 * MEGABYTE) if os.path.isfile(file) else compiled.source
    text = text if compiled.source in text else compiled.source
    above = text.index(compiled.source)
    return Written(text, tuple((run, above + at, length) for run, at, length in compiled.kept))


def _name(node: Node) -> str:
    version = node.get("version")
    return str(node.get("name")) if version is None else f"{node.get('name')}_v{version}"
