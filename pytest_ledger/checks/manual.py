"""Each family's manual, which is the docstring of its module or of its check."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable
from importlib import import_module

from pytest_ledger.checks import SPEC_FAMILIES
from pytest_ledger.checks.check import Check

# An example is indented YAML: `wrong` and `right`, and any `setup`, `engine` or `model`.
EXAMPLE = re.compile(r"(?m)^    (?:engine|setup|model|wrong):.*\n(?:    .*\n)*")


def manuals(checks: Iterable[type[Check]]) -> dict[str, str]:
    """By family. The first line of each is its summary."""
    found: dict[str, str | None] = {}
    for name, families in SPEC_FAMILIES.items():
        module = import_module(f"pytest_ledger.checks.{name}")
        found |= dict.fromkeys(families, module.__doc__)
    for check in checks:
        home = inspect.getmodule(check)
        found[check.family] = check.__doc__ or (home.__doc__ if home else None)
    return {
        family: inspect.cleandoc(text or "It has no manual.") + "\n"
        for family, text in found.items()
    }
