"""A dbt manifest's compiled models as statements."""

import os
from collections import Counter
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic.dbt.manifest import Manifest, Node
from pytest_ledger.statements.statement import NOT_COMPILED, UNNUMBERED, Statement


def read_compiled(path: Path) -> list[Statement]:
    models = {
        node_id: (node, sql if isinstance(sql, str) and sql.strip() else NOT_COMPILED)
        for node_id, node in sorted(Manifest(path).of_type("model").items())
        if node.get("language", "sql") == "sql"
        for sql in [node.get("compiled_code") or node.get("compiled_sql")]
    }
    if all(sql is NOT_COMPILED for _, sql in models.values()):
        raise LedgerError(f"{path} has no compiled SQL; run `dbt compile` or `dbt docs generate`")
    uses = Counter(_name(node) for node, _ in models.values())
    statements = []
    for node, sql in models.values():
        name = (
            _name(node) if uses[_name(node)] == 1 else f"{node.get('package_name')}.{_name(node)}"
        )
        file, line = _place(node, sql, path)
        statements.append(Statement(UNNUMBERED, sql.strip(), name=name, file=str(file), line=line))
    return statements


def _name(node: Node) -> str:
    version = node.get("version")
    return str(node.get("name")) if version is None else f"{node.get('name')}_v{version}"


def _place(node: Node, sql: str, manifest: Path) -> tuple[Path, int | None]:
    """The model's own file where compiling kept its lines, and otherwise the compiled one."""
    target = manifest.parent
    project = target.parent if target.name not in ("", "..") else target / ".."
    relative = str(node.get("original_file_path")).replace("\\", "/")
    source = project / relative
    compiled = target / "compiled" / str(node.get("package_name")) / relative
    raw, blank_lines = str(node.get("raw_code")), _leading_lines(sql)
    if os.path.isfile(source) and raw.count("\n") == sql.count("\n"):
        # dbt strips the file before it keeps it as raw_code.
        above = _leading_lines(source.read_text(encoding="utf-8-sig", errors="replace"))
        return source, 1 + above + blank_lines
    if os.path.isfile(compiled):
        return compiled, 1 + blank_lines
    return source if os.path.isfile(source) else manifest, None


def _leading_lines(text: str) -> int:
    return text.count("\n", 0, len(text) - len(text.lstrip()))
