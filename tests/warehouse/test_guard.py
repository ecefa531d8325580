import json
import logging
import os
from pathlib import Path

import pytest
from sqlglot import exp

from pytest_ledger.warehouse import Refused, guard

DIALECTS = ["duckdb", "sqlite", "postgres", "mysql", "spark"]

# One statement a line, after its dialect; * stands for all of DIALECTS.
READ_ONLY = r"""
* INSERT INTO t VALUES (1)
* update t set a = 1
* /* harmless */ DELETE FROM t
* DROP TABLE t
* CREATE TABLE u AS SELECT 1
* COPY t TO 'out.csv'
* ATTACH 'other.db' AS other
* PRAGMA table_info(t)
* SET threads = 1
* EXPLAIN ANALYZE DELETE FROM t
* CALL checkpoint()
* VACUUM INTO 'copy.db'
* SELECT 1; SELECT 2
* SELECT 1; ELSE DROP TABLE t
* SELECT 1 INTO u
* SELECT a FROM t FOR UPDATE
* WITH gone AS (DELETE FROM t RETURNING a) SELECT a FROM gone
* WITH one AS (SELECT 1) INSERT INTO t SELECT * FROM one
* SELECT version(), nextval('s')
duckdb FROM 'data.csv'
duckdb SELECT * FROM "folder/data.PARQUET"
duckdb SELECT * FROM data.csv
duckdb SELECT * FROM data.json.gz
duckdb SELECT * FROM 's3://bucket/key'
duckdb SELECT * FROM read_csv('data')
duckdb SELECT * FROM main.read_parquet('data')
duckdb SELECT * FROM t, LATERAL read_text(t.path)
duckdb SELECT * FROM t, LATERAL main.glob(t.path)
duckdb SELECT 1 WHERE 1 IN (FROM glob('*'))
duckdb SELECT * FROM query('SELECT 1')
duckdb SELECT * FROM a_reader_of_the_future('x')
duckdb SELECT 'HOME'.getenv()
duckdb SELECT "NextVal"('s')
duckdb SELECT * FROM (DESCRIBE t)
sqlite SELECT load_extension('x')
postgres SELECT pg_catalog.pg_read_file('x')
postgres SELECT * FROM pg_ls_dir('.')
postgres SELECT * FROM ROWS FROM (pg_ls_dir('.'))
postgres SELECT ('x'::text).pg_read_file
postgres SELECT f.pg_read_file FROM unnest(ARRAY['x']) f
postgres SELECT U&"pg\005fsleep"(1)
postgres SELECT set_config('statement_timeout', '0', false)
postgres SELECT pg_advisory_lock(1)
postgres SELECT lo_create(0)
postgres SELECT query_to_xml('SELECT 1', true, true, '')
postgres SELECT '\'; DELETE FROM t; --'
mysql SELECT 1 INTO OUTFILE 'x'
mysql SELECT load_file('x')
mysql SELECT get_lock('x', 1)
mysql SELECT @a := 1
mysql SELECT 1 /*! , sleep(1) */
mysql SELECT 1 /*M!100000 , sleep(1) */
mysql SELECT 1; /*! DROP TABLE t */
mysql SELECT /*+ MAX_EXECUTION_TIME(0) */ 1
mysql SELECT 1 --sleep(1)
spark SELECT * FROM csv.`/data`
spark SELECT reflect('java.lang.System', 'getenv')
spark SELECT TRANSFORM(a) USING 'cat' FROM t
spark SELECT * FROM identifier('t')
snowflake SELECT $1 FROM @stage
snowflake SELECT system$cancel_all_queries(1)
snowflake SELECT * FROM TABLE(result_scan('x'))
clickhouse SELECT 1 SETTINGS readonly = 0
clickhouse SELECT 1 UNION ALL SELECT 2 SETTINGS join_use_nulls = 1, max_execution_time = 0
tsql SELECT 1 DELETE FROM orders COMMIT
tsql SELECT 1DELETE FROM orders
tsql SELECT a FROM orders SHUTDOWN
fabric SELECT a FROM orders CHECKPOINT
tsql SELECT a FROM orders WITH (TABLOCKX, HOLDLOCK)
tsql SELECT a FROM (SELECT a FROM orders WITH (UPDLOCK)) o
snowflake SELECT SNOWFLAKE.CORTEX.COMPLETE('model', note) FROM t
snowflake SELECT AI_COMPLETE('model', note) FROM t
snowflake SELECT AI_AGG(note, 'sum up') FROM t
bigquery SELECT AI.GENERATE(note).result FROM t
bigquery SELECT AI.GENERATE_BOOL(note) FROM t
databricks SELECT ai_query('model', note) FROM t
"""
RECON = """
* SELECT version()
* SELECT current_user
* SELECT * FROM information_schema.tables
duckdb SELECT current_setting('threads')
duckdb SELECT * FROM duckdb_settings()
duckdb SELECT * FROM duckdb_tables
sqlite SELECT sqlite_version()
sqlite SELECT sql FROM sqlite_master
sqlite SELECT * FROM pragma_table_info('t')
postgres SELECT user
postgres SELECT * FROM pg_shadow
postgres SELECT * FROM pg_catalog.pg_am
postgres SELECT has_table_privilege('t', 'select')
mysql SELECT @@datadir
mysql SELECT database()
mysql SELECT * FROM mysql.user
bigquery SELECT * FROM sales.INFORMATION_SCHEMA.TABLES
"""
UNPARSEABLE = """
* SELEC 1
* SELECT (1
* SELECT 'open
* -- only a comment
* ;
* SELECT 1 {# , nextval('s') #}
* SELECT 1\0
postgres SELECT 1 AS a\u00a0$$, pg_sleep(1) AS b\u00a0$$
mysql SELECT 1 --\u00a0, sleep(1)
"""
ALLOWED = r"""
* SELECT 1;
* (SELECT 1) UNION ALL (SELECT 2)
* SELECT 'DROP TABLE t; /*! {# --' -- ; DELETE {# /*!
* SELECT version, t.user, comment, lo_revenue, t.pg_rating, sleep, file FROM t
* SELECT replace(a, 'x', 'y'), random(), current_date FROM pg_orders
* WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT i FROM n
duckdb FROM t
duckdb VALUES (1), (2)
duckdb SELECT user, current_role, f(a := 1) FROM mysql.orders, json
duckdb SELECT * FROM range(3), generate_series(1, 3), unnest([1]), (VALUES (1)) v(a)
duckdb SELECT * FROM t, LATERAL unnest(t.tags), LATERAL (SELECT 1), json_each(t.doc)
duckdb PIVOT t ON a USING sum(b)
duckdb SELECT * FROM "sales/2024"
sqlite SELECT value FROM json_each('[1]')
postgres SELECT "user", pg_typeof(a), $$;$$, E'\';' FROM t, generate_series(1, 3)
postgres SELECT * FROM t, jsonb_array_elements(a), LATERAL regexp_split_to_table(b, ',') r
postgres SELECT * FROM t CROSS JOIN LATERAL unnest(a) WITH ORDINALITY u(x, n)
mysql SELECT /*+ BKA(t) */ truncate(a, 1), insert(b, 1, 1, 'x'), '\';' FROM t # ;
mysql SELECT * FROM json_table('[]', '$[*]' COLUMNS (a INT PATH '$')) j
spark SELECT x FROM json.events LATERAL VIEW explode(a) e AS x
spark SELECT * FROM range(3), explode(sequence(1, 3))
snowflake SELECT * FROM t, LATERAL flatten(input => a), TABLE(generator(rowcount => 3))
bigquery SELECT * FROM unnest(generate_date_array('2024-01-01', '2024-02-01'))
tsql SELECT * FROM t CROSS APPLY openjson(a)
"""


def cases(text):
    for line in text.strip().split("\n"):
        dialect, sql = line.split(" ", 1)
        for name in DIALECTS if dialect == "*" else [dialect]:
            yield name, sql


def rule_of(sql, dialect="duckdb"):
    with pytest.raises(Refused) as caught:
        guard.vet(sql, dialect)
    return caught.value.rule


@pytest.mark.parametrize(("dialect", "sql"), list(cases(READ_ONLY)))
def test_anything_but_reading_is_refused(dialect, sql):
    assert rule_of(sql, dialect) == "read_only"


@pytest.mark.parametrize(("dialect", "sql"), list(cases(RECON)))
def test_server_metadata_is_refused(dialect, sql):
    assert rule_of(sql, dialect) == "recon"


@pytest.mark.parametrize(("dialect", "sql"), list(cases(UNPARSEABLE)))
def test_what_cannot_be_read_for_sure_is_refused(dialect, sql):
    assert rule_of(sql, dialect) == "unparseable"


@pytest.mark.parametrize(("dialect", "sql"), list(cases(ALLOWED)))
def test_ordinary_analytics_pass(dialect, sql):
    assert isinstance(guard.vet(sql, dialect), exp.Query)


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("tsql", "SELECT [delete], 'commit', updated AS [update] FROM orders WITH (NOLOCK)"),
        ("tsql", "SELECT 1 FROM a INNER MERGE JOIN b ON a.id = b.id -- commit"),
        ("clickhouse", "SELECT 1 FROM a LEFT JOIN b USING id SETTINGS join_use_nulls = 1"),
        ("bigquery", "SELECT ai.total FROM account_items AS ai"),
    ],
)
def test_words_that_only_look_forbidden_pass(dialect, sql):
    assert isinstance(guard.vet(sql, dialect), exp.Select)


def test_sql_server_is_given_no_constant_to_order_by():
    query = guard.vet("SELECT ROW_NUMBER() OVER (ORDER BY NULL) FROM t", "duckdb")
    assert "OVER (ORDER BY (SELECT NULL))" in guard.render(query, "tsql")


def test_spark_continues_a_comment_after_a_backslash():
    assert rule_of("SELECT 1 -- \\\n, '\n, reflect(a, b) -- '", "spark") == "unparseable"


def test_names_keep_their_place_in_the_text():
    column = guard.vet("-- why\nSELECT\n  total FROM t", "duckdb").find(exp.Column)
    assert column.this.meta["line"] == 3


def test_sqlglot_logs_nothing(caplog):
    with caplog.at_level(logging.DEBUG):
        query = guard.vet("SELECT json_extract(a, '$[[secret'), b[1] FROM t", "postgres")
        guard.render(query, "postgres")
        guard.vet("SELECT json_extract(a, '$[[secret') FROM t", "mysql")
        rule_of("WITH a AS (CREATE secret THING) SELECT 1")
    assert not caplog.records


LARGE = {
    "values": f"SELECT 1 FROM t WHERE a IN ({', '.join(map(str, range(30_000)))})",
    "ctes": "WITH c0 AS (SELECT 1 AS a), "
    + ", ".join(f"c{n + 1} AS (SELECT a FROM c{n})" for n in range(500))
    + " SELECT a FROM c500",
    "joins": "SELECT 1 FROM t " + " ".join(f"JOIN t t{n} ON t{n}.a = t.a" for n in range(500)),
    "conditions": "SELECT 1 FROM t WHERE " + " OR ".join(f"a = {n}" for n in range(3000)),
    "unions": " UNION ALL ".join(["SELECT 1"] * 2000),
    "subqueries": "SELECT a FROM (" * 100 + "SELECT 1 AS a" + ") s" * 100,
    "calls": "SELECT " + "coalesce(1, " * 100 + "1" + ")" * 100,
    "cases": "SELECT " + "CASE WHEN a THEN 1 ELSE " * 100 + "1" + " END" * 100,
}


@pytest.mark.parametrize("shape", LARGE)
def test_large_statements_pass(shape):
    assert guard.render(guard.vet(LARGE[shape], "duckdb"), "duckdb").startswith(LARGE[shape][:4])


def test_the_limits():
    assert rule_of("SELECT 1" + " " * guard.MAX_LENGTH) == "resource_limit"
    assert rule_of("SELECT " + "(" * 101 + "1" + ")" * 101) == "resource_limit"
    assert rule_of("SELECT " + "date(" * 40 + "a" + ")" * 40) == "resource_limit"
    assert rule_of("SELECT " + "NOT " * 20_000 + "true") == "resource_limit"


@pytest.mark.skipif("LEDGER_CORPUS" not in os.environ, reason="needs LEDGER_CORPUS")
def test_real_statements_pass():
    files = list(Path(os.environ["LEDGER_CORPUS"]).glob("truth/*/rows.jsonl"))
    assert files
    for file in files:
        for line in file.read_text().splitlines():
            assert isinstance(guard.vet(json.loads(line)["statement"], "duckdb"), exp.Query)
