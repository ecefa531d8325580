# What the finance team of a fictional shop published. A check cites one of these numbers as
# `expected: fact:fernway.2025.total.revenue`.
schema_version: ledger.source_package.v1
package_id: fernway-revenue
label: Fernway Garden Supply revenue
artifact:
  source_name: Fernway Garden Supply
  source_table: Revenue by quarter
  vintage: year_end_{year}
  extracted_at: 2026-01-15
  extraction_method: workbook cells
  parser: xlsx_used_range
record_sets:
  - record_set_id: fernway.{year}.revenue
    record_set_spec_id: fernway.revenue.v1
    source_record_id_prefix: fernway.{year}
    sheet_name: Revenue
    period_type: calendar_year
    period: "{year}"
    geography_id: US
    geography_level: country
    entity: order
    domain: sales
    groupby_dimension: quarter
    provenance_class: administrative
    rows: # each label must be what column A of its row says
      - value_id: q1
        label: Q1
        ordinal: 1
        row_number: 5
        constraints: [{variable: quarter, operator: "==", value: 1}]
      - value_id: q2
        label: Q2
        ordinal: 2
        row_number: 6
        constraints: [{variable: quarter, operator: "==", value: 2}]
      - value_id: q3
        label: Q3
        ordinal: 3
        row_number: 7
        constraints: [{variable: quarter, operator: "==", value: 3}]
      - value_id: q4
        label: Q4
        ordinal: 4
        row_number: 8
        constraints: [{variable: quarter, operator: "==", value: 4}]
      - value_id: total
        label: Total
        ordinal: 5
        row_number: 9
        table_record_kind: total
    measures:
      - measure_id: revenue
        label: Revenue
        ordinal: 1
        column: B
        expected_column_header_row: 4
        expected_column_header: "{year}"
        concept: fernway.revenue
        unit: usd
        aggregation: sum
