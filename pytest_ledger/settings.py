"""What a check can be told, beyond its statements and its warehouse."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from pytest_ledger.errors import LedgerError
from pytest_ledger.options import PATH_OPTIONS, option
from pytest_ledger.semantic.dbt.manifest import manifest_for
from pytest_ledger.semantic.dbt.project import Project
from pytest_ledger.statements.options import DbtOptions, SheetOptions, param_in


@dataclass(frozen=True)
class Settings:
    # A path or a URL, which may hold a password; a DuckDB or sqlite3 connection; or data frames.
    db: Any = field(repr=False, hash=False)
    model: str | Path | None = None  # None reads one from the warehouse
    # Builds or the registry, for `fact:` expected values.
    facts: str | Path | Sequence[str | Path] | None = field(default=None, repr=False)
    tolerance: float = 0.0  # widens the precision that an expected value was written with
    time_limit: float = 30.0  # seconds, for each query
    sheets: SheetOptions = field(default_factory=SheetOptions)
    dbt: DbtOptions = field(default_factory=DbtOptions, hash=False)
    params: Mapping[str, str] = field(default_factory=dict, hash=False)  # for placeholders
    ignore_notes: Sequence[str] = ()  # families whose notes are left out
    no_fix: bool = False  # saves the queries that size and mend defects
    judge: str | None = None  # the language model that reads a statement beside its question
    max_bytes: int | None = None  # that a run may read
    connect_args: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    jobs: int | None = None  # queries at once; None leaves it to the engine
    max_queries: int | None = None  # that a run may send

    @classmethod
    def from_options(cls, options: Mapping[str, Any], paths: Sequence[Path] = ()) -> Self:
        """From the values of CHECK_OPTIONS by name, None for one that was not given.

        A dbt project among the `paths` to be checked supplies the warehouse and the model.
        """
        given: dict[str, Any] = {
            name.replace("-", "_"): option_path(name, value) if name in PATH_OPTIONS else value
            for name, value in options.items()
            if value is not None
        }
        of_dbt = [each.name for each in fields(DbtOptions) if each.name in given]
        dbt = DbtOptions(**{name: given.pop(name) for name in of_dbt})
        given = _from_dbt(given, dbt, paths) | given
        sheets = {each.name: given.pop(each.name, None) for each in fields(SheetOptions)}
        given["params"] = dict(map(_param, given.pop("param", ())))
        arguments = dict(map(_connect_arg, given.pop("connect_arg", ())))
        given["connect_args"] = {**given.get("connect_args", {}), **arguments}
        return cls(**given, dbt=dbt, sheets=SheetOptions(**sheets))

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < 1:
            raise LedgerError(
                f"The tolerance is a fraction, such as 0.01 for 1%, not {self.tolerance:g}."
            )
        if self.max_queries is not None and self.max_queries < 1:
            raise LedgerError("The limit on queries must be at least 1.")
        if not 0 < self.time_limit < math.inf:
            raise LedgerError(
                f"The time limit is a number of seconds above 0, not {self.time_limit:g}."
            )


def _from_dbt(given: Mapping[str, Any], dbt: DbtOptions, paths: Sequence[Path]) -> dict[str, Any]:
    manifests = {found.resolve(): found for found in map(manifest_for, paths) if found}
    if len(manifests) > 1 and "model" not in given:
        raise LedgerError("Check one dbt project at a time, since each is its own model.")
    found: dict[str, Any] = {"model": next(iter(manifests.values()))} if manifests else {}
    if "db" in given:
        return found
    places = [*manifests.values(), *([Path(given["model"])] if "model" in given else paths), Path()]
    if not (project := next(filter(None, map(Project.around, places)), None)):
        raise LedgerError(f"Name the warehouse with {option('db')}.")
    from pytest_ledger.semantic.dbt.profiles import connection_of

    connection = connection_of(project, dbt.target, dbt.profiles_dir)
    found.setdefault("model", project.folder)
    return found | {"db": connection.db, "connect_args": connection.arguments}


def option_path(name: str, text: str | list[str]) -> Any:
    if isinstance(text, list):
        return [option_path(name, each) for each in text]
    if not text:  # as from a variable that is not set
        raise LedgerError(f"{option(name)} is empty.")
    return os.path.expanduser(text)  # a shell leaves `--db=~/x` as it is


def _connect_arg(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not (equals and name.isidentifier()):  # the text may be a secret, so it is not repeated
        raise LedgerError(f"{option('connect-arg')} takes NAME=VALUE.")
    return name, {"true": True, "false": False}.get(value, value)


def _param(text: str) -> tuple[str, str]:
    if pair := param_in(text):
        return pair
    raise LedgerError(f"{option('param')} takes NAME=VALUE, not {text!r}.")
