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

from tests import servers

ENGINES = [
    "duckdb",
    "sqlite",
    "postgres",
    "mariadb",
    pytest.param("spark", marks=pytest.mark.spark),
    pytest.param("spark_connect", marks=pytest.mark.spark),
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
    url = request.getfixturevalue(f"{engine}_url")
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
