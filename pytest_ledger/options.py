"""The settings of a check: each is `--NAME` to `ledger check` and `--ledger-NAME` to pytest.

Every pytest run reads this table, so it imports nothing.
"""

# By name: what to type, its type, and its help.
CHECK_OPTIONS: dict[str, tuple[str, type[str | float], str]] = {
    "db": ("DB", str, "a DuckDB or SQLite file, a folder of CSV or Parquet files, or a URL"),
    "model": (
        "PATH",
        str,
        "a model file, dbt target/ folder or agami tree (default: read from the warehouse)",
    ),
    "facts": ("BUILD_DIR", str, "the build that holds the fact: expected values"),
    "tolerance": ("FRACTION", float, "how far an answer may be from the expected (default: 0.01)"),
    "time-limit": ("SECONDS", float, "how long each query may take (default: 30)"),
    "sheet": ("NAME", str, "the sheet to read, when several in a workbook hold statements"),
    "columns": (
        "HEADERS",
        str,
        "which header holds what, as in 'statement=New SQL,expected=Finance total'",
    ),
    "decimal": ("MARK", str, "point or comma: the decimal mark of expected values such as 1.200"),
    "percent": ("AS", str, "fraction or points: whether an expected 12 percent is 0.12 or 12"),
}
DEFAULT_RUN_DIR = ".ledger/run"
