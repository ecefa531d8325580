#!/usr/bin/env bash
# Writes 0.1.0.tar.xz: builds, mirrors, both archives and a dump of the registry, all made by
# the first release from its own samples. It is a tar file because Windows refuses its colons.
#
#     LEDGER_REGISTRY_URL=<an empty database> make.sh <a checkout of commit 714c9c3>
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
export PYTHONPATH=$1 LEDGER_STORE=store
ledger() { python -m pytest_ledger "$@" >/dev/null; }
cd "$(mktemp -d)"
cp -r "$1/sample_runs/published" workbook
cp -r "$1/sample_runs/every_grade" run
cp "$1/sample_runs/shop/data/products.csv" .
ledger fetch-artifact --url products.csv --out-dir prices \
    --source-id fernway --package-id prices --year 2025
cat >prices/source_package.yaml <<'SPEC'
schema_version: ledger.source_package.v1
package_id: prices
artifact: {source_name: fernway, source_table: Products, vintage: '2025', extracted_at: 2026-01-15,
  extraction_method: cells, parser: delimited_text_full_rows}
record_sets:
- {record_set_id: prices, record_set_spec_id: prices.v1, source_record_id_prefix: prices,
  sheet_name: products, period_type: calendar_year, period: 2025, geography_id: US,
  geography_level: country, entity: product, domain: sales, groupby_dimension: product,
  provenance_class: administrative,
  rows: [{value_id: tray, label: Seed tray, ordinal: 1, row_number: 2, expected_row_header_column: B}],
  measures: [{measure_id: price, label: Price, ordinal: 1, column: D, concept: price, unit: usd,
    aggregation: mean}]}
SPEC
ledger migrate-registry
for source in workbook prices run; do
    ledger publish-raw $source
    ledger build-suite $source --out builds/$source
    ledger export-db-tables --db builds/$source --out mirrors/$source
    ledger publish-derived --dir builds/$source --build-artifacts-out mirrors/$source.jsonl
    ledger load-supabase-mirror --dir mirrors/$source --build-artifacts mirrors/$source.jsonl \
        --as-of 2026-01-15
done
pg_dump --schema ledger --no-owner --inserts "$LEDGER_REGISTRY_URL" | grep -v '^\\' >registry.sql
tar --owner 0 --group 0 --sort name -cJf "$here/0.1.0.tar.xz" builds mirrors prices store registry.sql
