-- The views are security_invoker, so row-level security holds through them.

-- A row for each value costs some fifty times the file's size. Arrays of a column's values, a
-- thousand records at a time, are compressed, and a column is still read by name with no JSON.
CREATE TABLE source_column_values (
    build_id text REFERENCES ledger_builds, column_number integer, block integer,
    row_numbers integer[] NOT NULL, texts text[] NOT NULL, numbers numeric[] NOT NULL,
    PRIMARY KEY (build_id, column_number, block)
);
ALTER TABLE source_column_values ENABLE ROW LEVEL SECURITY;

-- Each load calls this, with search_path set to the schema.
CREATE PROCEDURE store_column_values(build text) LANGUAGE sql AS $$
    INSERT INTO source_column_values
    SELECT build, position, row_number / 1000, array_agg(row_number ORDER BY row_number),
        array_agg(
            CASE WHEN jsonb_typeof(field) <> 'number' THEN field #>> '{}' END ORDER BY row_number
        ),
        array_agg(
            CASE WHEN jsonb_typeof(field) = 'number' THEN field::numeric END ORDER BY row_number
        )
    FROM source_rows, jsonb_array_elements(values_json) WITH ORDINALITY AS fields (field, position)
    WHERE build_id = build
    GROUP BY position, row_number / 1000
$$;

DROP TABLE source_row_values;
DO $$
DECLARE build text;
BEGIN
    FOR build IN SELECT DISTINCT build_id FROM source_columns LOOP
        CALL store_column_values(build);
    END LOOP;
END $$;

CREATE UNIQUE INDEX ON source_rows (build_id, row_number);
CREATE INDEX ON source_columns (raw_name, build_id);
CREATE INDEX ON source_columns (normalized_name, build_id);

-- source_rows is joined only for its key, so a query that does not ask for that never reads it.
CREATE VIEW source_row_values WITH (security_invoker) AS
SELECT c.build_id, r.source_row_key, c.source_column_key, field.row_number, c.column_number,
    c.raw_name, c.normalized_name,
    coalesce(to_jsonb(field.number), to_jsonb(field.text), 'null') AS value_json,
    coalesce(field.number::text, field.text) AS value_text, field.number AS value_number
FROM source_columns AS c
JOIN source_column_values AS v USING (build_id, column_number)
CROSS JOIN unnest(v.row_numbers, v.texts, v.numbers) AS field (row_number, text, number)
LEFT JOIN source_rows AS r
    ON r.build_id = v.build_id AND r.row_number = field.row_number AND r.row_number / 1000 = v.block;

-- Each fact as the latest load of its package has it.
CREATE VIEW current_facts WITH (security_invoker) AS
SELECT DISTINCT ON (source_record_id, source_id, package_id)
    fact.*, source_id, package_id, as_of
FROM aggregate_facts AS fact JOIN build_loads USING (build_id) JOIN ledger_builds USING (build_id)
ORDER BY source_record_id, source_id, package_id, as_of DESC, load_id DESC;
