"""Scripts as people keep them: which statements become rows, and where each ends."""

import pytest

from tests.statements.reading import read

Q = "SELECT a FROM t"


@pytest.mark.parametrize(
    ("dialect", "script"),
    [
        ("duckdb", "CREATE VIEW v AS <>"),
        ("duckdb", 'create or replace temp view s."my view" (x) as\n  <>;'),
        ("duckdb", "CREATE TABLE IF NOT EXISTS u AS -- select from\n<>"),
        ("duckdb", "INSERT OR REPLACE INTO u BY NAME <> RETURNING *"),
        ("postgres", "CREATE MATERIALIZED VIEW v WITH (fillfactor = 70) AS <>\n WITH NO DATA"),
        ("postgres", "CREATE VIEW v AS <> WITH LOCAL CHECK OPTION"),
        ("postgres", "INSERT INTO u (a) <> ON CONFLICT (a) DO UPDATE SET a = 1"),
        ("mysql", "CREATE ALGORITHM=MERGE DEFINER=`a`@`%` SQL SECURITY DEFINER VIEW `v` AS <>"),
        ("mysql", "CREATE TABLE u ENGINE=InnoDB <>"),
        ("mysql", "INSERT IGNORE INTO u <> ON DUPLICATE KEY UPDATE a = VALUES(a)"),
        (
            "mysql",
            "/*!50001 CREATE VIEW v AS SELECT 1 AS a */;\n/*!50001 SET collation_connection = x */;\n"
            "/*!50001 CREATE ALGORITHM=UNDEFINED */\n/*!50013 DEFINER=`a`@`b` */\n/*!50001 VIEW v AS <> */;",
        ),
        ("tsql", "CREATE OR ALTER VIEW [dbo].[v]\nWITH SCHEMABINDING AS\n<>\nGO"),
        ("tsql", "ALTER VIEW v AS\n<>"),
        ("tsql", "INSERT INTO u (a)\n<>\nDROP TABLE u"),
        ("spark", "INSERT OVERWRITE TABLE u PARTITION (d = 1) <>"),
        ("bigquery", "CREATE TABLE `p.d.u` PARTITION BY DATE(a) OPTIONS (x = 'select') AS <>"),
        ("snowflake", "CREATE TRANSIENT TABLE {{ env }}.u COMMENT = 'as select' AS <>"),
    ],
)
def test_the_query_of_a_definition_is_found_with_its_place(tmp_path, dialect, script):
    text = script.replace("<>", Q)
    (found,) = read(tmp_path / "q.sql", text, dialect)
    assert (found.sql, found.definition, found.not_run) == (Q, True, None)
    assert text.split("\n")[found.line - 1][found.column - 1 :].startswith(Q)


@pytest.mark.parametrize(
    ("script", "query"),
    [
        ("WITH c AS (SELECT 1) INSERT INTO u (a) SELECT 2", "WITH c AS (SELECT 1) SELECT 2"),
        ("INSERT INTO u WITH c AS (SELECT 1) SELECT 2", "WITH c AS (SELECT 1) SELECT 2"),
        ("INSERT INTO u (SELECT 1) UNION (SELECT 2)", "(SELECT 1) UNION (SELECT 2)"),
        ("SELECT a INTO TEMP u FROM t", Q),
    ],
)
def test_only_the_query_is_kept(tmp_path, script, query):
    (found,) = read(tmp_path / "q.sql", script, "postgres")
    assert (found.sql, found.definition) == (query, True)


@pytest.mark.parametrize(
    ("dialect", "command"),
    [
        ("duckdb", "BEGIN;"),
        ("duckdb", "BEGIN TRANSACTION"),
        ("duckdb", "DROP TABLE IF EXISTS u"),
        ("duckdb", "SET threads = 4; PRAGMA memory_limit='1GB'; INSTALL icu;"),
        ("duckdb", "CREATE TABLE u (a INT); INSERT INTO u VALUES ((SELECT 1));"),
        ("duckdb", "GO"),
        ("postgres", "GRANT\nSELECT ON t TO reader"),
        ("postgres", "\\set ON_ERROR_STOP on\n\\echo it's time"),
        ("postgres", "SELECT pg_catalog.set_config('search_path', '', false);"),
        ("postgres", "SET TIME ZONE 'UTC'; SET statement_timeout TO '5s';"),
        ("postgres", "COPY u (a) FROM stdin;\nit's\tSELECT 1;\n\\N\n\\."),
        ("postgres", "CREATE FUNCTION f() RETURNS int AS $$ BEGIN SELECT 1; END $$;"),
        ("postgres", "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; SELECT 2; END;"),
        ("postgres", "CREATE RULE r AS ON DELETE TO t DO (SELECT 1;\nSELECT old.a;\n);"),
        ("sqlite", ".mode csv\n.print don't\nPRAGMA foreign_keys=OFF;"),
        ("sqlite", "CREATE TRIGGER g AFTER INSERT ON t BEGIN\nSELECT CASE 1 WHEN 1 THEN 2 END;\nSELECT 2;\nEND;"),
        ("mysql", "DELIMITER $$\nCREATE PROCEDURE p() BEGIN\nSELECT 1;\nEND$$\nDELIMITER ;"),
        ("mysql", "DELIMITER //\nCREATE PROCEDURE p() SELECT 1; //\ndelimiter ;"),
        ("mysql", "CREATE PROCEDURE p() BEGIN IF 1 THEN SELECT 1; END IF; SELECT 2; END;"),
        ("mysql", "SET NAMES utf8mb4; SET @a = 1, foreign_key_checks = 0;"),
        ("tsql", "SET NOCOUNT ON\nSET ANSI_NULLS ON\ngo 2 -- twice"),
        ("tsql", "CREATE PROC p AS\nSELECT 1;\nSELECT 2\nGO"),
        ("tsql", "DECLARE @a INT = 1\nPRINT 'it''s'\nBEGIN TRY"),
        ("tsql", "CREATE TABLE u (\na INT\n)\nINSERT INTO u VALUES (1)"),
    ],
)  # fmt: skip
def test_a_command_is_passed_over_and_swallows_nothing(tmp_path, dialect, command):
    text = f"-- expected: 5\n{command}\n{Q};\n{command}\nSELECT 2"
    found = [(s.sql, s.expected, s.not_run) for s in read(tmp_path / "q.sql", text, dialect)]
    assert found == [(Q, 5, None), ("SELECT 2", None, None)]


@pytest.mark.parametrize(
    ("dialect", "first", "end"),
    [
        ("postgres", Q, " \\gset x_"),
        ("mysql", Q, "\\G"),
        ("duckdb", "SELECT\ngo\n, 'a\nGO\n', 1 +\n.5", ";"),
        ("tsql", "WITH c AS (\nSELECT 1 AS a)\nSELECT a FROM c\nUNION ALL\nSELECT 2", ""),
        ("tsql", "SELECT CASE WHEN a = 1 THEN 1\nELSE 2\nEND FROM t\nWITH (NOLOCK)", "\nGO"),
    ],
)
def test_where_a_query_ends(tmp_path, dialect, first, end):
    found = read(tmp_path / "q.sql", f"{first}{end}\nSELECT 2", dialect)
    assert [(s.sql, s.definition) for s in found] == [(first, False), ("SELECT 2", False)]


@pytest.mark.parametrize(
    "kept",
    [
        "UPDATE t SET a = 1",
        "-- question: How many?\nDROP TABLE t",
        "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; SELECT 2",
        "SELEC 1",
    ],
)
def test_what_cannot_be_passed_over_in_silence_stays_a_row(tmp_path, kept):
    _, found = read(tmp_path / "q.sql", f"SELECT 0;\n{kept}")
    assert found.sql == kept.rpartition("\n")[2]


@pytest.mark.parametrize(
    ("dialect", "setting", "undo"),
    [
        ("postgres", "SET TIME ZONE 'Asia/Tokyo'", "RESET timezone"),
        ("postgres", "SET LOCAL DateStyle = 'SQL, DMY'", "COMMIT"),
        ("postgres", "SET ROLE analyst", "RESET ALL"),
        ("duckdb", "PRAGMA default_null_order='NULLS_FIRST'", "RESET default_null_order"),
        ("sqlite", "PRAGMA case_sensitive_like = ON", "PRAGMA case_sensitive_like(0)"),
        ("mysql", "SET autocommit = 0, @@session.sql_mode = 'ANSI'", "SET sql_mode = DEFAULT"),
        ("tsql", "SET ROWCOUNT 5", "SET ROWCOUNT 0"),
        ("snowflake", "ALTER SESSION SET WEEK_START = 7", "ALTER SESSION UNSET WEEK_START"),
    ],
)
def test_a_setting_that_could_change_an_answer_holds_what_follows(tmp_path, dialect, setting, undo):
    before, held, after = read(tmp_path / "q.sql", f"{Q};\n{setting};\n{Q};\n{undo};\n{Q}", dialect)
    assert (before.not_run, after.not_run) == (None, None)
    assert held.not_run.startswith("Line 2 sets ")
