"""Time and size of builds.

    python benchmarks/store.py [PACKAGE]

PACKAGE is timed beside a bare import of the libraries it needs. The default is `soi-table-1-1`
under $LEDGER_CORPUS, or else the sample. The other inputs are generated. If
LEDGER_REGISTRY_URL is set, the 4 MB files are loaded there, in a schema that is then dropped.
"""

import hashlib
import os
import random
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from timing import Command, measure, python, report, side_by_side

MEGABYTE = 1_000_000
SPEC = """
schema_version: ledger.source_package.v1
package_id: generated
artifact: {source_name: a, source_table: b, vintage: c, extracted_at: d, extraction_method: e,
  parser: delimited_text_full_rows}
record_sets:
- {record_set_id: a, record_set_spec_id: a, source_record_id_prefix: a, sheet_name: data,
  period_type: calendar_year, period: 2025, geography_id: US, geography_level: country,
  entity: a, domain: a, groupby_dimension: a, provenance_class: census,
  measures: [{measure_id: m, label: m, ordinal: 0, column: B, concept: m, unit: usd,
    aggregation: sum}],
  rows: [%s]}
"""


def generate(folder: Path, size: int, columns: int, facts: int) -> Path:
    """A package on a CSV file of `size` bytes, with every row in its grid."""
    folder.mkdir()
    numbers = random.Random(size)
    with (folder / "data.csv").open("w") as file:
        written = file.write(",".join(f"Column{n}" for n in range(columns)) + "\n")
        row = 0
        while written < size:
            values = (numbers.randrange(10 ** numbers.randint(1, 7)) for _ in range(columns - 1))
            written += file.write(f"r{row},{','.join(map(str, values))}\n")
            row += 1
    with (folder / "data.csv").open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    entry = f"filename: data.csv, source_url: data.csv, sha256: '{sha256}', size_bytes: {written}"
    (folder / "manifest.yaml").write_text(f"files: {{2025: {{{entry}}}}}")
    rows = (
        f"{{value_id: r{n}, label: r{n}, ordinal: {n}, row_number: {n + 2}}}" for n in range(facts)
    )
    (folder / "source_package.yaml").write_text(SPEC % ",\n    ".join(rows))
    return folder


def build(package: Path, out: Path) -> Command:
    argv = python("-m", "pytest_ledger", "build-suite", package, "--out", out)
    return Command(argv, before=lambda: shutil.rmtree(out, ignore_errors=True))


def show_growth(scratch: Path, title: str, size: int, columns: int, facts: int) -> bool:
    """Build at the usual size and at ten times that. Returns whether both stay in bounds."""
    costs, sizes = [], []
    for times in (1, 10):
        package = generate(scratch / "package", size * times, columns, facts * times)
        cost = measure(build(package, scratch / "out"))
        written = sum(each.stat().st_size for each in (scratch / "out").rglob("*")) / MEGABYTE
        shutil.rmtree(package)
        print(
            f"{title}, x{times}: {cost.cpu:.2f} s of CPU, peak {cost.peak_mb:.0f} MB,"
            f" writes {written:.0f} MB"
        )
        costs.append(cost)
        sizes.append(written)
    usual, large = costs
    is_linear = large.cpu <= 11 * usual.cpu and large.peak_mb <= 11 * usual.peak_mb
    return is_linear and usual.peak_mb < 150 and sizes[0] < 40


def show_registry_size(scratch: Path, columns: int) -> bool:
    """Load a 4 MB file. Returns whether what `source_row_values` needs stays under 50 MB."""
    import psycopg

    schema = f"benchmark_{uuid.uuid4().hex}"
    package = generate(scratch / "package", 4 * MEGABYTE, columns, 100)
    out, mirror = scratch / "out", scratch / "mirror"
    with psycopg.connect(os.environ["LEDGER_REGISTRY_URL"], autocommit=True) as registry:
        try:
            for command in (
                ("migrate-registry", "--schema", schema),
                ("build-suite", package, "--out", out, "--replace"),
                ("export-db-tables", "--db", out, "--out", mirror, "--replace"),
                ("load-supabase-mirror", "--dir", mirror, "--schema", schema),
            ):
                argv = python("-m", "pytest_ledger", *command)
                subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)
            (size,) = registry.execute(
                f"SELECT pg_total_relation_size('{schema}.source_column_values')"
                f" + pg_relation_size('{schema}.source_rows_build_id_row_number_idx')"
            ).fetchone()
        finally:
            registry.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")
    shutil.rmtree(package)
    print(f"4 MB CSV, {columns} columns: source_row_values takes {size / MEGABYTE:.1f} MB")
    return size < 50 * MEGABYTE


def main() -> int:
    package = Path(__file__).parents[1] / "sample_runs" / "published"
    if corpus := os.environ.get("LEDGER_CORPUS"):
        package = Path(corpus, "packages", "soi-table-1-1")
    package = Path(sys.argv[1]) if sys.argv[1:] else package
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        imports = Command(python("-c", "import pydantic, yaml, sqlite3"))
        costs = side_by_side(build(package, scratch / "out"), imports, rounds=15)
        met = [
            report(f"build-suite {package.name}", *costs, at_most=3),
            show_growth(scratch, "4 MB CSV, 100 columns", 4 * MEGABYTE, 100, 100),
            show_growth(scratch, "4 MB CSV, 2 columns", 4 * MEGABYTE, 2, 100),
            show_growth(scratch, "5,000 facts", MEGABYTE // 10, 2, 5_000),
        ]
        if "LEDGER_REGISTRY_URL" in os.environ:
            met += [show_registry_size(scratch, columns) for columns in (100, 2)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
