"""From the paths a user names to numbered, named statements."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.staging import MARKER
from pytest_ledger.files import as_text
from pytest_ledger.semantic.dbt.manifest import find_manifest
from pytest_ledger.statements.options import SheetOptions
from pytest_ledger.statements.statement import UNNUMBERED, Statement
from pytest_ledger.text import MEGABYTE, did_you_mean, read_text

MAX_BYTES = 100 * MEGABYTE
_NO_OPTIONS = SheetOptions()


def read_statements(
    paths: Sequence[Path], *, dialect: str, options: SheetOptions = _NO_OPTIONS
) -> list[Statement]:
    """Every statement under `paths`, in the order given. A file named twice is read once."""
    files = list({os.path.realpath(f): f for path in paths for f in _files(path)}.values())
    statements = []
    for file, stem in zip(files, _stems(files), strict=True):
        found, shown = _read(file, dialect, options), _shown(file)
        for position, statement in enumerate(found, 1):
            number = position if statement.row == UNNUMBERED else statement.row
            name = statement.name or (f"{stem}-{number}" if len(found) > 1 else stem)
            where = _shown(Path(statement.file)) if statement.file else shown
            statements.append(replace(statement, name=as_text(name), file=as_text(where)))
    if not statements:
        raise LedgerError(f"there are no statements in {', '.join(map(str, paths))}")
    return _numbered(statements)


def _shown(path: Path) -> str:
    """As the user would open it from the current folder."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _files(path: Path) -> Iterator[Path]:
    if not path.exists():
        beside = os.listdir(path.parent) if path.parent.is_dir() else []
        raise LedgerError(f"{path} does not exist{did_you_mean(path.name, beside)}")
    if not path.is_dir():
        yield path
    elif manifest := find_manifest(path):
        yield manifest
    elif scripts := sorted(_scripts_under(path)):
        yield from scripts
    else:
        raise LedgerError(f"{path} holds no .sql files; name a sheet or JSONL file by itself")


def _scripts_under(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise LedgerError(f"{error.filename}: {error.strerror}")

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # a link back to a folder above
            folders.clear()
            continue
        seen.add(real)
        if MARKER in names:  # a run directory, whose .sql files are a check's own
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in names:
            if name.lower().endswith(".sql") and not name.startswith("."):
                yield Path(parent, name)


def _stems(files: Sequence[Path]) -> list[str]:
    """Each file's stem, or its whole path where another file has the same stem."""
    uses = Counter(file.stem for file in files)
    return [
        file.stem if uses[file.stem] == 1 else Path(_shown(file)).as_posix().removesuffix(".sql")
        for file in files
    ]


def _read(path: Path, dialect: str, options: SheetOptions) -> list[Statement]:
    suffix = path.suffix.lower()
    if find_manifest(path):
        from pytest_ledger.statements.compiled import read_compiled

        return read_compiled(path)
    if suffix in (".csv", ".tsv"):
        from pytest_ledger.statements.sheets import read_delimited

        return read_delimited(path, read_text(path, MAX_BYTES), options)
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        from pytest_ledger.statements.sheets import read_workbook

        return read_workbook(path, options)
    if suffix in (".jsonl", ".ndjson", ".json"):
        from pytest_ledger.statements.json_rows import read_json_rows

        return read_json_rows(path, read_text(path, MAX_BYTES), options)
    if suffix in (".sql", ""):  # a pipe has no suffix
        from pytest_ledger.statements.scripts import read_script

        return read_script(path, read_text(path, MAX_BYTES), dialect, options)
    raise LedgerError(
        f"{path}: statements come in .sql, .jsonl, .csv, .tsv or .xlsx files, or a dbt manifest"
    )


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
