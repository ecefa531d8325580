"""What can be wrong with a package. All of it is collected, so one run shows everything."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pytest_ledger.errors import LedgerError


@dataclass(frozen=True)
class Problem:
    code: str
    message: str
    sheet: str | None = None
    address: str | None = None

    def as_json(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value is not None}


class InvalidPackage(LedgerError):
    """No fact can be trusted until these problems are mended."""

    def __init__(self, path: Path, problems: Iterable[Problem]) -> None:
        self.problems = list(dict.fromkeys(problems))
        others = len(self.problems) - 1
        more = f" (and {others} more: `ledger validate-package` lists them)" if others else ""
        super().__init__(f"{path}: {self.problems[0].message}{more}")
