-- Applied by `ledger migrate-registry`, in one transaction, with search_path set to the schema.
-- Every key starts with the build, so builds coexist.

CREATE TABLE registry_migrations (
    version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE ledger_builds (
    build_id text PRIMARY KEY, format text NOT NULL, kind text NOT NULL, source_id text NOT NULL,
    package_id text NOT NULL, year text NOT NULL, qa_status text NOT NULL,
    gates_json jsonb NOT NULL, row_counts_json jsonb NOT NULL, mirror_sha256 text
);

-- A build has no clock in it, so its place in time is recorded when it is loaded.
CREATE TABLE build_loads (
    load_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    build_id text NOT NULL REFERENCES ledger_builds,
    as_of timestamptz NOT NULL, UNIQUE (build_id, as_of)
);

CREATE TABLE build_artifacts (
    build_id text REFERENCES ledger_builds, build_artifact_key text,
    kind text NOT NULL, name text NOT NULL, sha256 text NOT NULL, size_bytes bigint NOT NULL,
    bucket text NOT NULL, object_key text NOT NULL, uri text NOT NULL,
    PRIMARY KEY (build_id, build_artifact_key)
);

CREATE TABLE source_artifacts (
    build_id text REFERENCES ledger_builds, artifact_sha256 text,
    source_name text, source_table text, source_file text, archive_member text, source_url text,
    vintage text, size_bytes bigint, extracted_at text, extraction_method text,
    raw_bucket text, raw_key text, raw_uri text, PRIMARY KEY (build_id, artifact_sha256)
);

CREATE TABLE source_columns (
    build_id text REFERENCES ledger_builds, source_column_key text,
    artifact_sha256 text, sheet_name text, column_number integer, raw_name text,
    normalized_name text, PRIMARY KEY (build_id, source_column_key)
);

CREATE TABLE source_rows (
    build_id text REFERENCES ledger_builds, source_row_key text,
    artifact_sha256 text, sheet_name text, row_number integer, values_json jsonb,
    PRIMARY KEY (build_id, source_row_key)
);

-- The load fills this from source_rows. Checking a foreign key for each value would slow it.
CREATE TABLE source_row_values (
    build_id text, source_row_key text, source_column_key text, row_number integer,
    column_number integer, raw_name text, normalized_name text, value_json jsonb, value_text text,
    value_number numeric, PRIMARY KEY (build_id, row_number, column_number)
);
CREATE INDEX ON source_row_values (raw_name, build_id);
CREATE INDEX ON source_row_values (normalized_name, build_id);

CREATE TABLE source_cells (
    build_id text REFERENCES ledger_builds, source_cell_key text,
    artifact_sha256 text, sheet_name text, row_number integer, column_number integer, address text,
    cell_type text, value_json jsonb, value_text text, value_number numeric,
    file_row_number integer, source_row_key text, PRIMARY KEY (build_id, source_cell_key)
);

CREATE TABLE source_records (
    build_id text REFERENCES ledger_builds, source_record_id text,
    source_name text, source_table text, source_file text, vintage text, source_cell_count integer,
    source_row_count integer, PRIMARY KEY (build_id, source_record_id)
);

CREATE TABLE aggregate_facts (
    build_id text REFERENCES ledger_builds, fact_key text,
    source_record_id text NOT NULL, value numeric NOT NULL, label text, unit text, aggregation text,
    period_type text, period text, period_coverage_json jsonb, concept text, source_concept text,
    concept_relation text, legal_vintage text, provenance_class text, survey_instrument text,
    assertion text, geography_id text, geography_level text, geography_name text,
    geography_vintage text, entity text, entity_role text, domain text, filters_json jsonb,
    record_set_id text, record_set_spec_id text, groupby_dimension text, value_id text,
    row_ordinal integer, measure_id text, measure_ordinal integer, source_row_id text,
    source_column_id text, table_record_kind text, source_name text, source_table text,
    source_file text, vintage text, artifact_sha256 text, sheet text, cell text, file_cell text,
    PRIMARY KEY (build_id, fact_key)
);
CREATE INDEX ON aggregate_facts (source_record_id);
CREATE INDEX ON aggregate_facts (concept, period);

CREATE TABLE aggregate_constraints (
    build_id text, fact_key text, ordinal integer, variable text, operator text, value_json jsonb,
    value_text text, value_number numeric, unit text, role text, label text,
    PRIMARY KEY (build_id, fact_key, ordinal),
    FOREIGN KEY (build_id, fact_key) REFERENCES aggregate_facts
);

CREATE TABLE concept_alignments (
    build_id text REFERENCES ledger_builds, concept_alignment_key text,
    source_concept text, concept text, concept_relation text, legal_vintage text, period_type text,
    period text, concept_authority text, concept_evidence_url text, concept_evidence_notes text,
    PRIMARY KEY (build_id, concept_alignment_key)
);

CREATE TABLE fact_source_cells (
    build_id text, fact_key text, ordinal integer, source_cell_key text NOT NULL, role text,
    PRIMARY KEY (build_id, fact_key, ordinal),
    FOREIGN KEY (build_id, fact_key) REFERENCES aggregate_facts
);

CREATE TABLE fact_source_rows (
    build_id text, fact_key text, ordinal integer, source_row_key text NOT NULL,
    PRIMARY KEY (build_id, fact_key, ordinal),
    FOREIGN KEY (build_id, fact_key) REFERENCES aggregate_facts
);

CREATE TABLE run_rows (
    build_id text REFERENCES ledger_builds, row_number bigint, name text,
    question text, statement text, expected numeric, status text, citation_json jsonb, verdict text,
    counts_json jsonb, PRIMARY KEY (build_id, row_number)
);

CREATE TABLE run_parts (
    build_id text REFERENCES ledger_builds, row_number bigint, ordinal integer,
    part text, family text, verdict text, kind text, note text, depends_on_json jsonb,
    evidence_json jsonb, PRIMARY KEY (build_id, row_number, ordinal)
);

-- A finding's key can hold a whole question, which may be too long for an index entry.
CREATE TABLE run_findings (
    build_id text NOT NULL REFERENCES ledger_builds, finding_key text NOT NULL,
    kind text, words text
);
CREATE UNIQUE INDEX ON run_findings (build_id, md5(finding_key));

CREATE TABLE finding_rows (
    build_id text NOT NULL REFERENCES ledger_builds, finding_key text NOT NULL,
    row_number bigint NOT NULL, part text, note text
);
CREATE UNIQUE INDEX ON finding_rows (build_id, md5(finding_key), row_number);

CREATE TABLE evidence_files (
    build_id text REFERENCES ledger_builds, path text, row_number bigint,
    sha256 text, size_bytes bigint, raw_bucket text, raw_key text, raw_uri text,
    PRIMARY KEY (build_id, path)
);

CREATE TABLE part_evidence_files (
    build_id text REFERENCES ledger_builds, row_number bigint, ordinal integer,
    path text, PRIMARY KEY (build_id, row_number, ordinal, path)
);

-- With no policy, only the owner and roles that bypass row-level security see a table's rows.
ALTER TABLE registry_migrations ENABLE ROW LEVEL SECURITY;
ALTER TABLE ledger_builds ENABLE ROW LEVEL SECURITY;
ALTER TABLE build_loads ENABLE ROW LEVEL SECURITY;
ALTER TABLE build_artifacts ENABLE ROW LEVEL SECURITY;
ALTER TABLE source_artifacts ENABLE ROW LEVEL SECURITY;
ALTER TABLE source_columns ENABLE ROW LEVEL SECURITY;
ALTER TABLE source_rows ENABLE ROW LEVEL SECURITY;
ALTER TABLE source_row_values ENABLE ROW LEVEL SECURITY;
ALTER TABLE source_cells ENABLE ROW LEVEL SECURITY;
ALTER TABLE source_records ENABLE ROW LEVEL SECURITY;
ALTER TABLE aggregate_facts ENABLE ROW LEVEL SECURITY;
ALTER TABLE aggregate_constraints ENABLE ROW LEVEL SECURITY;
ALTER TABLE concept_alignments ENABLE ROW LEVEL SECURITY;
ALTER TABLE fact_source_cells ENABLE ROW LEVEL SECURITY;
ALTER TABLE fact_source_rows ENABLE ROW LEVEL SECURITY;
ALTER TABLE run_rows ENABLE ROW LEVEL SECURITY;
ALTER TABLE run_parts ENABLE ROW LEVEL SECURITY;
ALTER TABLE run_findings ENABLE ROW LEVEL SECURITY;
ALTER TABLE finding_rows ENABLE ROW LEVEL SECURITY;
ALTER TABLE evidence_files ENABLE ROW LEVEL SECURITY;
ALTER TABLE part_evidence_files ENABLE ROW LEVEL SECURITY;
CREATE POLICY anyone_reads_the_version ON registry_migrations FOR SELECT USING (true);
