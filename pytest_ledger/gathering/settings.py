"""What a check can be told, beyond its statements and its warehouse."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.gathering.statements.options import SheetOptions

DEFAULT_RUN_DIR = Path(".ledger/run")


@dataclass(frozen=True, kw_only=True)
class Settings:
    db: str
    model: Path | None = None  # None reads one from the warehouse
    facts: Path | None = None  # a build, for `fact:` expected values
    tolerance: float = 0.01
    time_limit: float = 30.0  # seconds, for each query
    sheets: SheetOptions = field(default_factory=SheetOptions)

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < 1:
            raise LedgerError(
                f"The tolerance is a fraction, such as 0.01 for 1%, not {self.tolerance:g}."
            )
        if not 0 < self.time_limit < math.inf:
            raise LedgerError(
                f"The time limit is a number of seconds above 0, not {self.time_limit:g}."
            )
