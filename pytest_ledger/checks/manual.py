"""Each family's manual, which is the docstring of its module or of its check."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable
from importlib import import_module

import yaml

from pytest_ledger.checks import SPEC_FAMILIES
from pytest_ledger.checks.check import Check
from pytest_ledger.errors import LedgerError
from pytest_ledger.text import did_you_mean

# An example is indented YAML: `wrong` and `right`, and any `setup`, `engine` or `model`.
EXAMPLE = re.compile(r"(?m)^    (?:family|engine|setup|model|wrong):.*\n(?:    .*\n)*")
_INTRODUCTION = """# Parts

A statement is checked one part at a time, and each part belongs to a family. This page is what
`ledger explain FAMILY` prints for each. [Grades and findings](grades.md) says what a grade means.
An example with no tables of its own runs on the sample shop in `sample_runs/shop`.
"""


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


def manual_of(name: str, by_family: dict[str, str]) -> str:
    """`name` is a family, or a part's id."""
    family = re.split("[:#]", name)[0].strip().replace("-", "_")
    if family not in by_family:
        raise LedgerError(f"No family of parts is called {family}{did_you_mean(family, by_family)}")
    return by_family[family]


def reference(by_family: dict[str, str]) -> str:
    """Every manual as one Markdown page. Families that share a manual share a section."""
    sections: dict[str, list[str]] = {}
    for family, text in by_family.items():
        sections.setdefault(text, []).append(family)
    index, bodies = ["| Family | What it checks |", "|---|---|"], []
    for text, families in sections.items():
        title = ", ".join(families)
        summary = text.splitlines()[0].replace("|", "\\|")
        index.append(f"| [{title}](#{'-'.join(families)}) | {summary} |")
        body = re.sub(r"(?m)^#+ ", "### ", text)
        bodies.append(f"## {title}\n\n{EXAMPLE.sub(_as_markdown, body)}")
    return "\n".join([_INTRODUCTION, *index, "", *bodies])


def _as_markdown(found: re.Match[str]) -> str:
    example = yaml.safe_load(found[0])
    engine = f" on {example['engine']}" if "engine" in example else ""
    titles = {"setup": f"given{engine}", "wrong": "wrong", "right": "right"}
    pieces = (
        f"-- {title}\n{example[key].strip()}\n" for key, title in titles.items() if key in example
    )
    model = f"```yaml\n{example['model'].strip()}\n```\n\n" if "model" in example else ""
    return f"{model}```sql\n{''.join(pieces)}```\n"
