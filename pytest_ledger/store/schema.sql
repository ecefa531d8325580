-- ledger.db. It holds one build, so only ledger_builds names it. A column ending in _json is JSON.

CREATE TABLE ledger_builds (
    build_id TEXT PRIMARY KEY, format TEXT NOT NULL, kind TEXT NOT NULL, source_id TEXT NOT NULL,
    package_id TEXT NOT NULL, year TEXT NOT NULL, qa_status TEXT NOT NULL, gates_json TEXT NOT NULL,
    row_counts_json TEXT NOT NULL
) WITHOUT ROWID;

-- Publishing produces these rows, so here it is empty.
CREATE TABLE build_artifacts (
    build_artifact_key TEXT PRIMARY KEY, kind TEXT, name TEXT, sha256 TEXT, size_bytes INTEGER,
    bucket TEXT, object_key TEXT, uri TEXT
) WITHOUT ROWID;

CREATE TABLE source_artifacts (
    artifact_sha256 TEXT PRIMARY KEY, source_name TEXT, source_table TEXT, source_file TEXT,
    archive_member TEXT, source_url TEXT, vintage TEXT, size_bytes INTEGER, extracted_at TEXT,
    extraction_method TEXT
) WITHOUT ROWID;

CREATE TABLE source_columns (
    source_column_key TEXT PRIMARY KEY, artifact_sha256 TEXT, sheet_name TEXT,
    column_number INTEGER UNIQUE, raw_name TEXT, normalized_name TEXT
) WITHOUT ROWID;

-- Each record of a delimited file, once. The next two views present it.
CREATE TABLE delimited_records (
    row_number INTEGER PRIMARY KEY, key_digest BLOB NOT NULL, values_json TEXT NOT NULL
);

CREATE VIEW source_rows AS
SELECT 'ledger.source_row.v1:' || lower(hex(key_digest)) AS source_row_key,
    artifact_sha256, sheet_name, row_number, values_json
FROM delimited_records JOIN source_columns ON column_number = 1;

CREATE VIEW source_row_values AS
SELECT r.source_row_key, c.source_column_key, r.row_number, c.column_number, c.raw_name,
    c.normalized_name, field.atom AS value, CAST(field.atom AS TEXT) AS value_text,
    CASE WHEN field.type IN ('integer', 'real') THEN field.atom END AS value_number
FROM source_rows AS r
CROSS JOIN json_each(r.values_json) AS field
CROSS JOIN source_columns AS c ON c.column_number = field.key + 1;

CREATE TABLE source_cells (
    source_cell_key TEXT NOT NULL UNIQUE, artifact_sha256 TEXT, sheet_name TEXT, row_number INTEGER,
    column_number INTEGER, address TEXT, cell_type TEXT, value_json TEXT, value_text TEXT,
    value_number NUMERIC, file_row_number INTEGER, source_row_key TEXT
);

CREATE TABLE source_records (
    source_record_id TEXT NOT NULL UNIQUE, source_name TEXT, source_table TEXT, source_file TEXT,
    vintage TEXT, source_cell_count INTEGER, source_row_count INTEGER
);

CREATE TABLE aggregate_facts (
    fact_key TEXT NOT NULL UNIQUE, source_record_id TEXT NOT NULL UNIQUE, value NUMERIC NOT NULL,
    label TEXT, unit TEXT, aggregation TEXT, period_type TEXT, period TEXT,
    period_coverage_json TEXT, concept TEXT, source_concept TEXT, concept_relation TEXT,
    legal_vintage TEXT, provenance_class TEXT, survey_instrument TEXT, assertion TEXT,
    geography_id TEXT, geography_level TEXT, geography_name TEXT, geography_vintage TEXT,
    entity TEXT, entity_role TEXT, domain TEXT, filters_json TEXT, record_set_id TEXT,
    record_set_spec_id TEXT, groupby_dimension TEXT, value_id TEXT, row_ordinal INTEGER,
    measure_id TEXT, measure_ordinal INTEGER, source_row_id TEXT, source_column_id TEXT,
    table_record_kind TEXT, source_name TEXT, source_table TEXT, source_file TEXT, vintage TEXT,
    artifact_sha256 TEXT, sheet TEXT, cell TEXT, file_cell TEXT
);

CREATE TABLE aggregate_constraints (
    fact_key TEXT, ordinal INTEGER, variable TEXT, operator TEXT, value_json TEXT, value_text TEXT,
    value_number NUMERIC, unit TEXT, role TEXT, label TEXT, PRIMARY KEY (fact_key, ordinal)
) WITHOUT ROWID;

CREATE TABLE concept_alignments (
    concept_alignment_key TEXT PRIMARY KEY, source_concept TEXT, concept TEXT,
    concept_relation TEXT, legal_vintage TEXT, period_type TEXT, period TEXT,
    concept_authority TEXT, concept_evidence_url TEXT, concept_evidence_notes TEXT
) WITHOUT ROWID;

CREATE TABLE fact_source_cells (
    fact_key TEXT, ordinal INTEGER, source_cell_key TEXT, role TEXT, PRIMARY KEY (fact_key, ordinal)
) WITHOUT ROWID;

CREATE TABLE fact_source_rows (
    fact_key TEXT, ordinal INTEGER, source_row_key TEXT, PRIMARY KEY (fact_key, ordinal)
) WITHOUT ROWID;

CREATE TABLE run_rows (
    row_number INTEGER PRIMARY KEY, name TEXT, question TEXT, statement TEXT, expected NUMERIC,
    status TEXT, citation_json TEXT, verdict TEXT, counts_json TEXT
);

CREATE TABLE run_parts (
    row_number INTEGER, ordinal INTEGER, part TEXT, family TEXT, verdict TEXT, kind TEXT, note TEXT,
    depends_on_json TEXT, evidence_json TEXT, PRIMARY KEY (row_number, ordinal)
);

CREATE TABLE run_findings (finding_key TEXT PRIMARY KEY, kind TEXT, words TEXT) WITHOUT ROWID;

CREATE TABLE finding_rows (
    finding_key TEXT, row_number INTEGER, part TEXT, note TEXT,
    PRIMARY KEY (finding_key, row_number)
) WITHOUT ROWID;

CREATE TABLE evidence_files (
    path TEXT PRIMARY KEY, row_number INTEGER, sha256 TEXT, size_bytes INTEGER
) WITHOUT ROWID;

CREATE TABLE part_evidence_files (
    row_number INTEGER, ordinal INTEGER, path TEXT, PRIMARY KEY (row_number, ordinal, path)
) WITHOUT ROWID;
