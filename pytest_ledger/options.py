"""The options of a check.

Each is `--NAME` to `ledger check`, `--ledger-NAME` to pytest, and `NAME` under `[tool.ledger]` in
pyproject.toml. Every pytest run reads these tables, so they import nothing of ours.
"""

from typing import Any

# What to type, its type, and its help. The type `bool` makes a flag, `list` an option that may be
# repeated, and a tuple lists the choices.
Option = tuple[str, type | tuple[str, ...], str]
FAIL_ON = ("query_defect", "unresolved", "model_gap")

# What to check, and how: these become `Settings`.
CHECK_OPTIONS: dict[str, Option] = {
    "db": ("DB", str, "a DuckDB or SQLite file, a folder of CSV or Parquet files, or a URL"),
    "model": (
        "PATH",
        str,
        "a model file, dbt target/ folder or agami tree (default: read from the warehouse)",
    ),
    "facts": (
        "BUILD_DIR",
        list,
        "a build, or the registry, that holds fact: values; may be repeated",
    ),
    "tolerance": (
        "FRACTION",
        float,
        "also accept an answer this far from the expected (default: 0)",
    ),
    "param": ("NAME=VALUE", list, "the value of a placeholder such as :id; may be repeated"),
    "time-limit": ("SECONDS", float, "how long each query may take (default: 30)"),
    "ignore-notes": ("FAMILY", list, "leave out this family's notes; may be repeated"),
    "no-fix": ("", bool, "save the queries that work out and verify a fix"),
    "judge": ("MODEL", str, "ask this language model whether a statement answers its question"),
    "jobs": ("N", int, "how many queries may run at once (default: 8, or fewer on a local file)"),
    "max-queries": ("N", int, "how many queries a run may send; the rest is left unresolved"),
    "max-bytes": ("BYTES", int, "how much a run may read, on BigQuery, ClickHouse or Trino"),
    "connect-arg": ("NAME=VALUE", list, "an argument for the warehouse's driver; may be repeated"),
    "target": ("NAME", str, "the target in dbt's profiles.yml (default: the one last compiled)"),
    "profiles-dir": ("DIR", str, "the folder that holds dbt's profiles.yml"),
    "select": ("SELECTOR", list, "check only the models that this dbt selector names"),
    "exclude": ("SELECTOR", list, "leave out the models that this dbt selector names"),
    "state": (
        "DIR",
        str,
        "check the models that differ from DIR/manifest.json, and those downstream",
    ),
    "sheet": ("NAME", str, "the sheet to read, when several in a workbook hold statements"),
    "columns": (
        "HEADERS",
        str,
        "which header holds what, as in 'statement=New SQL,expected=Finance total'",
    ),
    "decimal": ("MARK", str, "point or comma: the decimal mark of expected values such as 1.200"),
    "percent": ("AS", str, "fraction or points: whether an expected 12 percent is 0.12 or 12"),
}
# What to make of the grades.
RUN_OPTIONS: dict[str, Option] = {
    "fail-on": (
        "GRADE",
        FAIL_ON,
        "fail on this grade or a weaker one: query_defect (default), unresolved or model_gap",
    ),
    "with-claims": ("", bool, "also grade differences from an ai_statement"),
    "baseline": ("FILE", str, "a JSON file of accepted defects, which do not fail the run"),
    "update-baseline": ("", bool, "accept this run's defects, by writing them to the baseline"),
    "format": (
        "FORMAT",
        ("text", "github", "json"),
        "text (default), github for annotations, or json",
    ),
}
OPTIONS = CHECK_OPTIONS | RUN_OPTIONS
PATH_OPTIONS = {
    name
    for name, (metavar, _, _) in OPTIONS.items()
    if metavar in ("DB", "PATH", "FILE") or metavar.endswith("DIR")
}
DEFAULT_RUN_DIR = ".ledger/run"


def declaration(name: str) -> dict[str, Any]:
    """How argparse declares an option. One that is not given is None, so a file can supply it."""
    metavar, kind, text = OPTIONS[name]
    if kind is bool:
        return {"action": "store_true", "default": None, "help": text}
    if isinstance(kind, tuple):
        return {"choices": kind, "metavar": metavar, "help": text}
    if kind is list:
        return {"action": "append", "metavar": metavar, "help": text}
    return {"type": kind, "metavar": metavar, "help": text}


def option(name: str, value: str = "") -> str:
    """How a message names an option."""
    return f"{f'--{name} {value}'.strip()} (in pytest, --ledger-{name})"
