"""From the paths a user names to numbered, named statements."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.staging import MARKER
from pytest_ledger.files import as_text
from pytest_ledger.semantic.dbt.manifest import find_manifest, manifest_for
from pytest_ledger.statements.options import DbtOptions, SheetOptions
from pytest_ledger.statements.scripts import read_script
from pytest_ledger.statements.session import Stored
from pytest_ledger.statements.statement import UNNUMBERED, Statement
from pytest_ledger.text import MEGABYTE, decoded, did_you_mean, read_text
from pytest_ledger.warehouse import Warehouse

if TYPE_CHECKING:
    from pytest_ledger.semantic.dbt.tables import ColumnLookup

MAX_BYTES = 100 * MEGABYTE
STDIN = Path("-")
_NO_OPTIONS = SheetOptions()
_EVERY_MODEL = DbtOptions()


def read_statements(
    paths: Sequence[Path],
    *,
    dialect: str,
    options: SheetOptions = _NO_OPTIONS,
    dbt: DbtOptions = _EVERY_MODEL,
    in_warehouse: "ColumnLookup | None" = None,
    notices: list[str] | None = None,
    warehouse: Warehouse | None = None,
) -> list[Statement]:
    """Every statement under `paths`, in the order given. A file named twice is read once.

    A file that cannot be read becomes one statement that says so, unless nothing else was read.
    What the user should know of a dbt project is added to `notices`. A script's names are looked
    up in `warehouse`.
    """
    named = {path: manifest_for(path) if path.exists() else None for path in paths}
    files = list({os.path.realpath(f): f for p in paths for f in _files(named[p] or p)}.values())
    models = _dbt_models(named, dbt, in_warehouse, [] if notices is None else notices)
    stored = Stored(warehouse.tables(), warehouse.label) if warehouse else Stored()
    statements = []
    for file, stem in zip(files, _stems(files), strict=True):
        shown = _shown(file)
        try:
            found = models.get(os.path.realpath(file)) or _read(file, dialect, options, stored)
        except (LedgerError, OSError) as error:
            cause = f"{shown}: {error.strerror}" if isinstance(error, OSError) else str(error)
            why = as_text(cause)
            found = [Statement(UNNUMBERED, "", not_run="Its file cannot be read.", unreadable=why)]
        for position, statement in enumerate(found, 1):
            number = position if statement.row == UNNUMBERED else statement.row
            name = statement.name or (f"{stem}-{number}" if len(found) > 1 else stem)
            where = _shown(Path(statement.file)) if statement.file else shown
            statements.append(replace(statement, name=as_text(name), file=as_text(where)))
    if not statements:
        raise LedgerError(f"there are no statements to check in {', '.join(map(str, paths))}")
    if all(statement.unreadable for statement in statements):
        raise LedgerError("\n".join(str(statement.unreadable) for statement in statements))
    return _numbered(statements)


def _dbt_models(
    named: Mapping[Path, Path | None],
    options: DbtOptions,
    in_warehouse: "ColumnLookup | None",
    notices: list[str],
) -> dict[str, list[Statement]]:
    """By the real path of each manifest that `named` gives a path."""
    projects: dict[str, tuple[Path, list[Path]]] = {}
    for path, manifest in named.items():
        if manifest:
            projects.setdefault(os.path.realpath(manifest), (manifest, []))[1].append(path)
    if not projects:
        if options.selects:
            raise LedgerError("--select, --exclude and --state need a dbt project to check.")
        return {}
    from pytest_ledger.statements.dbt.compiled import CompiledModels

    found = {}
    for key, (manifest, paths) in projects.items():
        models = CompiledModels(manifest, options, in_warehouse, notices)
        found[key] = models.statements(None if any(map(find_manifest, paths)) else paths)
    return found


def _shown(path: Path) -> str:
    """As the user would open it from the current folder."""
    if path == STDIN:
        return "stdin"
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _files(path: Path) -> Iterator[Path]:
    if path != STDIN and not path.exists():
        beside = os.listdir(path.parent) if path.parent.is_dir() else []
        raise LedgerError(f"{path} does not exist{did_you_mean(path.name, beside)}")
    if path == STDIN or not path.is_dir():
        yield path
    elif scripts := sorted(_scripts_under(path)):
        yield from scripts
    else:
        raise LedgerError(f"{path} holds no .sql files; name a sheet or JSONL file by itself")


def _scripts_under(folder: Path) -> Iterator[Path]:
    """The .sql files, and the folders that cannot be listed, which may hold more."""
    seen = set()
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlisted.append, followlinks=True):
        # A link back to a folder above, or a run directory, whose .sql files are a check's own.
        if (real := os.path.realpath(parent)) in seen or MARKER in names:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in names:
            if name.lower().endswith(".sql") and not name.startswith("."):
                yield Path(parent, name)
    yield from (Path(error.filename) for error in unlisted)


def _stems(files: Sequence[Path]) -> list[str]:
    """Each file's stem, or its whole path where another file has the same stem."""
    uses = Counter(file.stem for file in files)
    return [
        file.stem
        if uses[file.stem] == 1 and file != STDIN
        else Path(_shown(file)).as_posix().removesuffix(".sql")
        for file in files
    ]


def _read(path: Path, dialect: str, options: SheetOptions, stored: Stored) -> list[Statement]:
    suffix = path.suffix.lower()
    if path == STDIN:
        return read_script(Path(_shown(path)), _standard_input(), dialect, options, stored)
    if suffix in (".csv", ".tsv"):
        from pytest_ledger.statements.sheets import read_delimited

        return read_delimited(path, read_text(path, MAX_BYTES), options)
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        from pytest_ledger.statements.sheets import read_workbook

        return read_workbook(path, options)
    if suffix in (".jsonl", ".ndjson", ".json"):
        from pytest_ledger.statements.json_rows import read_json_rows

        return read_json_rows(path, read_text(path, MAX_BYTES), options)
    if suffix in (".sql", "") or path.is_dir():  # a pipe has no suffix
        return read_script(path, read_text(path, MAX_BYTES), dialect, options, stored)
    raise LedgerError(
        f"{path}: statements come in .sql, .jsonl, .csv, .tsv or .xlsx files, or a dbt manifest"
    )


def _standard_input() -> str:
    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise LedgerError(f"stdin is larger than the limit of {MAX_BYTES // MEGABYTE} MB")
    return decoded(data, "stdin")


def _numbered(statements: Sequence[Statement]) -> list[Statement]:
    given: dict[int, Statement] = {}
    for statement in statements:
        if statement.row != UNNUMBERED:
            first = given.setdefault(statement.row, statement)
            if first is not statement:
                raise LedgerError(
                    f"{statement.file}:{statement.line}: row {statement.row} is already taken by "
                    f"{first.file}:{first.line}"
                )
    free = (number for number in count(1) if number not in given)
    return [replace(s, row=next(free)) if s.row == UNNUMBERED else s for s in statements]
