"""The options under `[tool.ledger]` in a project's pyproject.toml."""

import os
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.options import OPTIONS, PATH_OPTIONS
from pytest_ledger.text import MEGABYTE, did_you_mean, read_text

_KINDS = {name: kind for name, (_, kind, _) in OPTIONS.items()} | {"paths": list, "run-dir": str}
_WORDS = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list of texts",
}


def project_options(start: Path) -> dict[str, Any]:
    """By name, from the nearest file at or above `start` that has the table."""
    for folder in (start, *start.parents):
        file = folder / "pyproject.toml"
        if os.path.isfile(file) and (table := _table(file)) is not None:
            given = {key.replace("_", "-"): value for key, value in table.items()}
            return {name: _value(file, name, value) for name, value in given.items()}
    return {}


def from_folder(folder: Path, path: str | list[str]) -> Any:
    """A path that was written in `folder`, as it is opened from here. A URL stays as it is."""
    if isinstance(path, list):
        return [from_folder(folder, each) for each in path]
    if path == "registry" and not (folder / path).exists():  # as in `--facts registry`
        return path
    if not path or "://" in path or folder == Path.cwd():
        return path
    return str(folder / os.path.expanduser(path))


def _table(file: Path) -> dict[str, Any] | None:
    text = read_text(file, MEGABYTE)
    if "ledger" not in text:  # someone else's file need not even be valid
        return None
    import tomllib

    try:
        tools = tomllib.loads(text).get("tool")
    except tomllib.TOMLDecodeError as error:
        raise LedgerError(f"{file} is not valid TOML: {error}") from None
    table = tools.get("ledger") if isinstance(tools, dict) else None
    return table if isinstance(table, dict) else None


def _value(file: Path, name: str, value: Any) -> Any:
    if name not in _KINDS:
        raise LedgerError(
            f"{file}: [tool.ledger] has no setting {name!r}{did_you_mean(name, _KINDS)}"
        )
    kind = _KINDS[name]
    if kind is list and isinstance(value, str):
        value = [value]
    elif kind is list and isinstance(value, dict):  # for options that take NAME=VALUE
        value = [
            f"{key}={str(v).lower() if isinstance(v, bool) else v}" for key, v in value.items()
        ]
    elif kind is float and type(value) is int:
        value = float(value)
    if isinstance(kind, tuple):
        fits, wanted = value in kind, f"one of {', '.join(kind)}"
    else:
        fits, wanted = type(value) is kind, _WORDS[kind]
    if not fits or (kind is list and not all(isinstance(each, str) for each in value)):
        raise LedgerError(f"{file}: {name} under [tool.ledger] must be {wanted}.")
    return from_folder(file.parent, value) if name in (*PATH_OPTIONS, "run-dir", "paths") else value
