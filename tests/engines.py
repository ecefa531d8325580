"""Loads the same tables into any engine.

Tables are {name: (column definitions, rows)}, as in {"t": ("id INTEGER, at DATE", [(1, None)])}.
Portable types: INTEGER, BIGINT, DECIMAL(p, s), DOUBLE PRECISION, VARCHAR(n), BOOLEAN, DATE and
TIMESTAMP. Give dates and times as ISO text. Spark's Parquet files keep no constraints.
"""

import re
import sqlite3
import uuid
from contextlib import closing
from urllib.parse import urlsplit

import duckdb
import pytest
import sqlglot
from sqlglot import exp

from tests import servers

ENGINES = [
    "duckdb",
    "sqlite",
    "postgres",
    "mariadb",
    pytest.param("spark", marks=pytest.mark.spark),
    pytest.param("spark_connect", marks=pytest.mark.spark),
    pytest.param("clickhouse", marks=pytest.mark.clickhouse),
    pytest.param("trino", marks=pytest.mark.trino),
]


def load(engine, tables, folder, request):
    """Returns the `db` string of a new database that holds `tables`."""
    name = f"db_{uuid.uuid4().hex[:12]}"
    path = folder / name
    if engine in ("duckdb", "sqlite"):
        with closing((duckdb if engine == "duckdb" else sqlite3).connect(path)) as connection:
            fill(connection, tables, "?")
        return str(path)
    if engine == "spark":
        servers.import_driver("pyspark")
        write_parquet(tables, path)
        return f"spark-local://{path}"
    if engine == "clickhouse":
        options = f"?interface=chdb&path={request.getfixturevalue('clickhouse_folder')}"
        execute(f"clickhousedb:///default{options}", f"CREATE DATABASE {name}")
        url = f"clickhousedb:///{name}{options}"
        execute(url, *as_script(tables, engine))
        return url
    url = request.getfixturevalue(f"{engine}_url")
    if engine == "trino":
        execute(url, f"CREATE SCHEMA {name}")
        request.addfinalizer(lambda: execute(url, f"DROP SCHEMA {name} CASCADE"))
        execute(f"{url}/{name}", *as_script(tables, engine))
        # It plans a recursive CTE by writing it out, and takes minutes at its usual depth of 10.
        return f'{url}/{name}?session_properties={{"max_recursion_depth":"4"}}'
    if engine == "spark_connect":
        write_parquet(tables, path)
        replace_spark_tables(url, tables, path)
        return url
    with closing(administer(url)) as connection:
        connection.cursor().execute(f"CREATE DATABASE {name}")
    url = f"{url.rpartition('/')[0]}/{name}"
    if engine == "mariadb":  # its TIMESTAMP is an instant, and ends in 2038
        tables = {
            table: (re.sub(r"\bTIMESTAMP\b", "DATETIME(6)", columns), rows)
            for table, (columns, rows) in tables.items()
        }
    with closing(administer(url)) as connection:
        fill(connection, tables, "%s")
    return url


def administer(url):
    """A connection to PostgreSQL or MariaDB that can write, in autocommit."""
    if url.startswith("postgres"):
        return servers.import_driver("psycopg").connect(url, autocommit=True)
    parts = urlsplit(url)
    return servers.import_driver("pymysql").connect(
        host=parts.hostname,
        port=parts.port,
        user=parts.username,
        password=parts.password,
        database=parts.path[1:],
        autocommit=True,
    )


def fill(connection, tables, placeholder):
    cursor = connection.cursor()
    cursor.execute("BEGIN")
    for name, (columns, rows) in tables.items():
        cursor.execute(f"CREATE TABLE {name} ({columns})")
        if rows:
            values = ", ".join([placeholder] * len(rows[0]))
            cursor.executemany(f"INSERT INTO {name} VALUES ({values})", rows)
    cursor.execute("COMMIT")


def execute(url, *statements, **connect_args):
    engine = servers.import_driver("sqlalchemy").create_engine(url, connect_args=connect_args)
    with engine.begin() as connection:
        for sql in statements:
            result = connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
            if result.returns_rows:
                result.fetchall()
    engine.dispose()


def as_script(tables, dialect):
    """Statements that make the tables, with no constraints."""
    for name, (columns, rows) in tables.items():
        parsed = sqlglot.parse_one(f"CREATE TABLE {name} ({columns})", "duckdb")
        types = {column.name: column.kind.sql(dialect) for column in parsed.find_all(exp.ColumnDef)}
        listed = ", ".join(f"{column} {kind}" for column, kind in types.items())
        storage = "ENGINE = MergeTree ORDER BY tuple()" if dialect == "clickhouse" else ""
        yield f"CREATE TABLE {name} ({listed}) {storage}"
        cells = (
            (f"CAST({exp.convert(cell).sql(dialect)} AS {kind})" for cell, kind in pairs)
            for pairs in (zip(row, types.values(), strict=True) for row in rows)
        )
        if rows:
            yield f"INSERT INTO {name} VALUES " + ", ".join(f"({', '.join(row)})" for row in cells)


def write_parquet(tables, folder):
    folder.mkdir()
    with duckdb.connect() as connection:
        fill(connection, tables, "?")
        for name in tables:
            connection.execute(f"COPY {name} TO '{folder / name}.parquet'")


def replace_spark_tables(url, tables, folder):
    """A Connect URL cannot name a database, so each load takes the place of the last."""
    from pyspark.sql.connect.session import SparkSession

    session = SparkSession(url)
    for table in session.sql("SHOW TABLES").collect():
        session.sql(f"DROP TABLE {table.tableName}")
    for name in tables:
        session.sql(f"CREATE TABLE {name} USING parquet LOCATION '{folder / name}.parquet'")
    session.client.close()
