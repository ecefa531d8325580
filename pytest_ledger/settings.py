"""What a check can be told, beyond its statements and its warehouse."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from pytest_ledger.errors import LedgerError
from pytest_ledger.options import PATH_OPTIONS
from pytest_ledger.statements.options import SheetOptions, option, param_in


@dataclass(frozen=True)
class Settings:
    db: str | Path = field(repr=False)  # a URL may hold a password
    model: str | Path | None = None  # None reads one from the warehouse
    facts: str | Path | None = None  # a build, for `fact:` expected values
    tolerance: float = 0.0  # widens the precision that an expected value was written with
    time_limit: float = 30.0  # seconds, for each query
    sheets: SheetOptions = field(default_factory=SheetOptions)
    params: Mapping[str, str] = field(default_factory=dict, hash=False)  # for placeholders

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """From the values of CHECK_OPTIONS by name, None for one that was not given."""
        given: dict[str, Any] = {
            name.replace("-", "_"): option_path(name, value) if name in PATH_OPTIONS else value
            for name, value in options.items()
            if value is not None
        }
        if "db" not in given:
            raise LedgerError(f"Name the warehouse with {option('db')}.")
        sheets = {each.name: given.pop(each.name, None) for each in fields(SheetOptions)}
        given["params"] = dict(map(_param, given.pop("param", ())))
        return cls(**given, sheets=SheetOptions(**sheets))

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < 1:
            raise LedgerError(
                f"The tolerance is a fraction, such as 0.01 for 1%, not {self.tolerance:g}."
            )
        if not 0 < self.time_limit < math.inf:
            raise LedgerError(
                f"The time limit is a number of seconds above 0, not {self.time_limit:g}."
            )


def option_path(name: str, text: str) -> str:
    if not text:  # as from a variable that is not set
        raise LedgerError(f"{option(name)} is empty.")
    return os.path.expanduser(text)  # a shell leaves `--db=~/x` as it is


def _param(text: str) -> tuple[str, str]:
    if pair := param_in(text):
        return pair
    raise LedgerError(f"{option('param')} takes NAME=VALUE, not {text!r}.")
