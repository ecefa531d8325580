import logging
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from datetime import UTC, date, datetime
from urllib.parse import urlsplit

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse import ForeignKey, open_warehouse, opening
from pytest_ledger.warehouse.engines import remote
from tests import engines
from tests.servers import PASSWORD, Relay, free_port, import_driver, pgbouncer, server_home
from tests.warehouse.asking import ask, failure, past_the_guard, why_not

TABLES = {"t": ("a INTEGER PRIMARY KEY", [(1,)])}
SERVERS = ["postgres", "mariadb", "sqlalchemy"]
ALL_REMOTE = [*SERVERS, pytest.param("spark_connect", marks=pytest.mark.spark)]


@pytest.fixture
def db(request, tmp_path):
    if request.param != "sqlalchemy":
        return engines.load(request.param, TABLES, tmp_path, request)
    # A real server and driver, under the name of an engine that we do not open ourselves.
    import_driver("sqlalchemy.dialects").dialects.registry.register(
        "risingwave", "sqlalchemy.dialects.postgresql.psycopg", "PGDialect_psycopg"
    )
    return engines.load("postgres", TABLES, tmp_path, request).replace("postgresql", "risingwave")


def on(*names):
    return pytest.mark.parametrize("db", names, indirect=True)


def administer(db, *statements):
    with closing(engines.administer(db.replace("risingwave", "postgresql"))) as connection:
        for sql in statements:
            connection.cursor().execute(sql)


@on(*SERVERS)
def test_the_session_is_locked_down(db):
    with open_warehouse(db, time_limit=0.5) as warehouse:
        for sql in [
            "SET SESSION TRANSACTION READ WRITE",
            "INSERT INTO t VALUES (2)",
            "SELECT 1; COMMIT; INSERT INTO t VALUES (2)",
            "WITH w AS (DELETE FROM t RETURNING a) SELECT a FROM w",
            "SELECT a INTO u FROM t",
            "SELECT a FROM t FOR UPDATE",
            "CREATE TEMPORARY TABLE t (a INTEGER)",
            "DROP TABLE t",
        ]:
            assert isinstance(past_the_guard(warehouse, sql), str), sql
        assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]


@on("postgres")
def test_postgres_takes_only_a_select_and_keeps_no_setting(db):
    with open_warehouse(db) as warehouse, server_home() as (folder, _):
        assert past_the_guard(warehouse, f"COPY t TO '{folder}/out'") == "syntax"
        assert not list(folder.iterdir())
        past_the_guard(warehouse, "SELECT set_config('statement_timeout', '0', false)")
        assert past_the_guard(warehouse, "SELECT current_setting('statement_timeout')") == [
            ("30s",)
        ]


@on("postgres")
def test_postgres_values_do_not_depend_on_the_servers_settings(db, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    monkeypatch.setenv("PGDATESTYLE", "SQL, DMY")
    administer(db, f"ALTER DATABASE {urlsplit(db).path[1:]} SET standard_conforming_strings = off")
    with open_warehouse(db) as warehouse:
        sql = r"""SELECT date_trunc('day', timestamptz '2024-01-01 23:00Z'), '\',
                         date 'infinity', date '2024-01-01'"""
        assert ask(warehouse, sql).rows == [
            (datetime(2024, 1, 1, tzinfo=UTC), "\\", "infinity", date(2024, 1, 1))
        ]


@on("postgres")
def test_postgres_catalog(db):
    administer(
        db,
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.p (id INT PRIMARY KEY, gone INT, code TEXT) PARTITION BY RANGE (id)",
        "CREATE TABLE raw.p1 PARTITION OF raw.p DEFAULT",
        "ALTER TABLE raw.p DROP gone",
        'CREATE TABLE "Child" (p INT REFERENCES raw.p, x NUMERIC(5, 2), y INT)',
        'CREATE UNIQUE INDEX ON "Child" (y, x) INCLUDE (p)',
        'CREATE UNIQUE INDEX ON "Child" (p) WHERE y > 0',
        "CREATE MATERIALIZED VIEW m AS SELECT 1 AS one",
    )
    with open_warehouse(db) as warehouse:
        tables = {table.name: table for table in warehouse.tables()}
    assert set(tables) == {"t", "p", "p1", "Child", "m"}
    assert (list(tables["p"].columns), tables["p"].on_search_path) == (["id", "code"], False)
    assert tables["Child"].columns["x"] == "numeric(5,2)"
    assert tables["Child"].unique == (("y", "x"),)
    assert tables["Child"].foreign_keys == (ForeignKey(("p",), "raw", "p", ("id",)),)


@on("postgres", "mariadb")
def test_views_and_row_estimates(db):
    analyze = "ANALYZE t" if db.startswith("postgres") else "ANALYZE TABLE t"
    administer(db, "CREATE VIEW v AS SELECT a + 41 AS b FROM t", analyze)
    with open_warehouse(db) as warehouse:
        t, v = (table for table in warehouse.tables() if table.on_search_path)
    assert (t.is_view, t.definition, t.rows) == (False, None, 1)
    assert (v.is_view, v.rows) == (True, None)
    assert "+ 41" in v.definition


@on("mariadb")
def test_mariadb_ends_strings_where_the_guard_does(db):
    administer(db, "SET GLOBAL sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES', time_zone = '+09:00'")
    try:
        with open_warehouse(db) as warehouse:
            assert ask(warehouse, r"""SELECT '\'', "\"", from_unixtime(0)""").rows == [
                ("'", '"', datetime(1970, 1, 1))
            ]
            assert ask(warehouse, "SELECT 1 -- \r'\n, 2 -- '").rows == [(1, 2)]
    finally:
        administer(db, "SET GLOBAL sql_mode = DEFAULT, time_zone = DEFAULT")


@on("postgres", "mariadb")
def test_a_limited_role_with_an_awkward_password(db):
    url = urlsplit(db)
    name, password = f"reader_{url.path[-8:]}", "p@ss/w#rd?:é"
    if url.scheme == "mysql":
        create = f"CREATE USER {name} IDENTIFIED BY '{password}'"
    else:
        create = f"CREATE USER {name} PASSWORD '{password}'"
    administer(db, create, "CREATE TABLE closed (a INT)", f"GRANT SELECT ON t TO {name}")
    place = f"127.0.0.1:{url.port}{url.path}"
    with open_warehouse(f"{url.scheme}+driver://{name}:{password}@{place}") as warehouse:
        assert warehouse.label == f"{url.scheme}://{place}"
        assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]
        assert failure(warehouse, "SELECT a FROM closed") == "permission"


@on("postgres", "mariadb")
def test_why_a_server_cannot_be_opened(db):
    assert "user name or password" in why_not(db.replace(PASSWORD, "wrong"))
    assert "unknown database" in why_not(f"{db}_missing")
    assert "option" in why_not(f"{db}?no_such_option=1")
    assert "does not answer" in why_not(db.replace(f":{urlsplit(db).port}", f":{free_port()}"))


@on(*SERVERS)
def test_a_password_reaches_no_output(db, caplog, capfd):
    scheme, closed = urlsplit(db).scheme, f"127.0.0.1:{free_port()}"
    caplog.set_level(logging.DEBUG)
    for url in [
        db.replace(PASSWORD, f"{PASSWORD}x"),
        f"{db}?{PASSWORD}=1",
        f"{scheme}://me:x/{PASSWORD}?@{closed}/db",
        f"{scheme}://me:%zz{PASSWORD}@{closed}/db",
        f"{scheme}://{closed}/db?password={PASSWORD}",
        f"{scheme}://{closed}/db?password=x@{PASSWORD}",
        f"{scheme}://127.0.0.1:{PASSWORD}",
        f"jdbc:{db}",
        f"host=127.0.0.1 password={PASSWORD}",
    ]:
        with pytest.raises(LedgerError) as caught:
            open_warehouse(url)
        assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    assert PASSWORD not in caplog.text + "".join(capfd.readouterr())


@on(*ALL_REMOTE)
@pytest.mark.parametrize("fault", [Relay.close, Relay.go_silent])
def test_a_lost_connection_fails_the_rest_of_a_run(db, fault, monkeypatch):
    with closing(Relay(db)) as relay, open_warehouse(relay.url) as warehouse, warehouse.snapshot():
        assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]
        monkeypatch.setattr(remote, "GRACE_SECONDS", 0.2)
        warehouse.time_limit = warehouse.connect_seconds = 0.3 if fault is Relay.go_silent else 30
        fault(relay)
        assert failure(warehouse, "SELECT a FROM t") == "network"
        warehouse.time_limit = 3600
        assert failure(warehouse, "SELECT a FROM t") == "network"
        with pytest.raises(LedgerError, match="does not answer"):
            warehouse.tables()


@on(*SERVERS)
def test_a_dropped_connection_is_replaced(db):
    with closing(Relay(db)) as relay, open_warehouse(relay.url) as warehouse:
        relay.drop_connections()
        assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]
        relay.drop_connections()
        with warehouse.snapshot():
            assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]
            relay.drop_connections()
            if warehouse.consistent:  # a new connection would see other data
                assert failure(warehouse, "SELECT a FROM t") == "network"
        assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]
        before = relay.connections
        warehouse.release()
        assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]
        assert relay.connections == before + 1


@on("postgres")
def test_postgres_takes_one_round_trip_for_each_thing(db):
    def round_trips(work):
        counts = []
        for _ in range(3):  # on a busy machine an answer can overtake the end of the question
            before = relay.round_trips
            work()
            counts.append(relay.round_trips - before)
        return min(counts)

    with closing(Relay(db)) as relay, open_warehouse(relay.url) as warehouse:
        relay.delay = 0.03
        assert round_trips(warehouse.refresh) == 1
        for block in (nullcontext, warehouse.snapshot):
            with block():
                assert round_trips(lambda: ask(warehouse, "SELECT a FROM t")) == 1
                assert round_trips(lambda: failure(warehouse, "SELECT b FROM t")) == 1
        assert relay.connections == 1


SLOW = "SELECT count(*), pause() FROM t"
PAUSE = "CREATE FUNCTION pause() RETURNS int AS 'SELECT pg_backend_pid() FROM pg_sleep(0.1)' LANGUAGE sql"


def together(warehouse, sql, times=12):
    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(lambda _: ask(warehouse, sql).rows[0], range(times)))


@on("postgres")
@pytest.mark.parametrize("pool_size", [None, 1, 4])
def test_postgres_connections_share_one_snapshot(db, pool_size):
    administer(db, PAUSE)
    with (
        pgbouncer(db, pool_size) if pool_size else nullcontext(db) as url,
        open_warehouse(url, jobs=3) as warehouse,
    ):
        with warehouse.snapshot():
            administer(db, "INSERT INTO t VALUES (2)")
            counts, backends = zip(*together(warehouse, SLOW), strict=True)
            assert (set(counts), warehouse.consistent) == ({1}, True)
            assert len(set(backends)) in ((1,) if pool_size == 1 else (2, 3))
        assert ask(warehouse, SLOW).rows[0][0] == 2


@on("postgres")
@pytest.mark.parametrize(
    "limit",
    ["ALTER ROLE {} CONNECTION LIMIT 1", "REVOKE ALL ON FUNCTION pg_export_snapshot FROM PUBLIC"],
)
def test_postgres_makes_do_with_one_connection(db, limit):
    name = f"reader_{db[-8:]}"
    grants = f"CREATE USER {name} PASSWORD '{PASSWORD}'", f"GRANT SELECT ON t TO {name}"
    administer(db, PAUSE, *grants, limit.format(name))
    with open_warehouse(db.replace("//postgres", f"//{name}")) as warehouse, warehouse.snapshot():
        administer(db, "INSERT INTO t VALUES (2)")
        [(count, _)] = set(together(warehouse, SLOW, 4))
        assert (count, warehouse.consistent) == (1, True)


@on("postgres", "mariadb")
def test_a_snapshot_outlives_failures_and_holds_up_no_writer(db):
    with open_warehouse(db, time_limit=0.5) as warehouse, warehouse.snapshot():
        administer(db, "INSERT INTO t VALUES (2), (3)")
        assert failure(warehouse, "SELECT nope FROM t") == "column_not_found"
        assert ask(warehouse, "SELECT 1 UNION SELECT 2", max_rows=1).truncated
        assert set(together(warehouse, "SELECT count(*) FROM t")) == {(1,)}
        assert warehouse.consistent
        lock = "BEGIN; LOCK t NOWAIT; END" if "postgres" in db else "LOCK TABLES t WRITE NOWAIT"
        administer(db, lock)


@on("postgres", "sqlalchemy")
def test_a_pool_is_left_as_it_was_found(db):
    settings = "SELECT name, setting FROM pg_settings ORDER BY name"
    with (
        pgbouncer(db.replace("risingwave", "postgresql"), pool_size=1) as pooled,
        closing(engines.administer(pooled)) as other,
    ):
        before = other.execute(settings).fetchall()
        with open_warehouse(pooled.replace("postgresql", urlsplit(db).scheme)) as warehouse:
            with warehouse.snapshot():
                assert [table.name for table in warehouse.tables()] == ["t"]
                assert failure(warehouse, "SELECT nope FROM t") == "column_not_found"
            assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]
            other.execute("INSERT INTO t VALUES (2)")
            assert other.execute(settings).fetchall() == before


@on("postgres")
def test_a_locked_table_does_not_hold_up_the_catalog(db):
    administer(db, "CREATE VIEW v AS SELECT a FROM t")
    with closing(engines.administer(db)) as loader, open_warehouse(db) as warehouse:
        loader.execute("BEGIN; LOCK t")
        assert [(t.name, t.is_view) for t in warehouse.tables()] == [("t", False), ("v", True)]


@on(*SERVERS)
def test_queries_carry_a_tag(db):
    own = "info FROM information_schema.processlist WHERE id = connection_id()"
    if not db.startswith("mysql"):
        own = "statement FROM pg_cursors WHERE statement <> ''"
    with open_warehouse(db) as warehouse:
        assert "/* pytest-ledger */" in past_the_guard(warehouse, f"SELECT {own}")[0][0]


@on(*SERVERS)
def test_connection_arguments_reach_the_driver(db):
    bare = db.replace(f":{PASSWORD}", "")
    with open_warehouse(bare, connect_args={"password": PASSWORD}) as warehouse:
        assert ask(warehouse, "SELECT a FROM t").rows == [(1,)]
    assert PASSWORD not in why_not(db, connect_args={"no_such_option": PASSWORD})
    assert "can limit the bytes" in why_not(db, max_bytes=1000)


@on(*SERVERS)
def test_refresh_says_whether_the_tables_changed(db):
    with open_warehouse(db) as warehouse:
        warehouse.tables()
        assert not warehouse.refresh()
        administer(db, "ALTER TABLE t ADD COLUMN b INT")
        assert warehouse.refresh()
        assert [list(t.columns) for t in warehouse.tables() if t.on_search_path] == [["a", "b"]]


@on("sqlalchemy")
def test_only_the_tables_that_are_looked_for_are_described(db):
    administer(
        db,
        "CREATE TABLE u (a INT REFERENCES t)",
        "CREATE VIEW v AS SELECT a FROM u",
        'CREATE TABLE "Order Lines" (a INT)',
    )
    with open_warehouse(db) as warehouse:
        assert warehouse.look_for(["SELECT a FROM V"])
        assert [table.name for table in warehouse.tables()] == ["t", "u", "v"]
        assert not warehouse.look_for(["SELECT count(*) FROM u"])
        assert warehouse.look_for(['SELECT a FROM "Order Lines"'])
        assert len(warehouse.tables()) == 4


@on("postgres", "mariadb")
def test_a_server_that_never_greets(db, monkeypatch):
    monkeypatch.setattr(remote.Remote, "connect_seconds", 0.3)
    with closing(Relay(db)) as relay:
        relay.go_silent()
        assert "does not answer" in why_not(relay.url)


@on("sqlalchemy")
def test_any_sqlalchemy_url(db):
    administer(db, "CREATE TABLE u (a INT UNIQUE REFERENCES t)", "CREATE VIEW v AS SELECT 1 AS one")
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT {} FROM n"
    with open_warehouse(db, time_limit=2) as warehouse:
        assert warehouse.dialect == "risingwave"
        assert ask(warehouse, "SELECT '100% :x' AS a;").rows == [("100% :x",)]
        assert ask(warehouse, endless.format("i"), max_rows=3).truncated
        assert failure(warehouse, endless.format("count(*)")) == "timeout"
        assert failure(warehouse, "SELECT nope FROM t") == "column_not_found"
        assert failure(warehouse, "SELECT 1 / 0") == "invalid"
        t, u, v = warehouse.tables()
    assert (t.key, u.unique, v.columns) == (("a",), (("a",),), {"one": "INTEGER"})
    assert u.foreign_keys == (ForeignKey(("a",), "public", "t", ("a",)),)


@on("sqlalchemy")
def test_a_type_that_the_driver_does_not_know_costs_only_the_types(db, monkeypatch):
    def get_columns(*_):
        raise KeyError("geography")

    monkeypatch.setattr("sqlalchemy.engine.reflection.Inspector.get_columns", get_columns)
    with open_warehouse(db) as warehouse:
        assert [table.columns for table in warehouse.tables()] == [{"a": "unknown"}]


@on("sqlalchemy")
def test_each_driver_keeps_its_sqlstate_somewhere_else(db):
    redshift = Exception({"S": "ERROR", "C": "42703", "M": "no such column"})
    odbc = Exception("42S02", "Invalid object name")
    databricks = Exception("[UNRESOLVED_COLUMN] It cannot be resolved. SQLSTATE: 42703; line 1")
    with open_warehouse(db) as warehouse:
        kinds = [warehouse._classify(each) for each in (redshift, odbc, databricks, Exception())]
    assert kinds == ["column_not_found", "table_not_found", "column_not_found", "other"]


def test_a_driver_for_another_sqlalchemy_is_named(monkeypatch):
    def create_engine(*_, **__):
        raise AttributeError

    monkeypatch.setattr(import_driver("sqlalchemy"), "create_engine", create_engine)
    assert "does not work with SQLAlchemy" in why_not("oracle://127.0.0.1/db")


@pytest.mark.parametrize(
    ("scheme", "extra"),
    [
        ("postgresql", "postgres"),
        ("mariadb", "mysql"),
        ("sc", "spark"),
        ("trino", "trino"),
        ("mssql", "sqlalchemy"),
    ],
)
def test_a_missing_driver_names_its_extra(scheme, extra, monkeypatch):
    monkeypatch.setattr(opening, "find_spec", lambda name: None)
    assert f"pytest-ledger[{extra}]" in why_not(f"{scheme}://127.0.0.1/db")


def test_an_engine_without_a_driver_or_a_dialect():
    import_driver("sqlalchemy")
    assert "driver for oracle+absent" in why_not("oracle+absent://127.0.0.1/db")
    assert "not a known SQL dialect" in why_not("postgress://127.0.0.1/db")
