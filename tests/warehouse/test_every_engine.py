import logging
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlglot import exp

from pytest_ledger.warehouse import ForeignKey, QueryFailed, Refused, guard, open_warehouse
from tests.warehouse.asking import ask, failure

TABLES = {
    "customers": (
        "id INTEGER PRIMARY KEY, name VARCHAR(20) UNIQUE",
        [(1, "Zoë"), (2, "100% :x ?"), (3, "planted-value")],
    ),
    "orders": ("id INTEGER, shop INTEGER, placed DATE, PRIMARY KEY (shop, id)", [(1, 1, None)]),
    "items": (
        "order_id INTEGER, shop INTEGER, FOREIGN KEY (shop, order_id) REFERENCES orders (shop, id)",
        [],
    ),
    "numbers": ("n INTEGER", [(n,) for n in range(1500)]),
}
FOUR_WAYS = "FROM numbers a, numbers b, numbers c, numbers d"


def endless(engine):
    if "spark" in engine:  # a cancelled task runs on until it next reads its input
        return "SELECT max(hash(id)) FROM range(1000000000000000)"
    return f"SELECT max(a.n + b.n + c.n + d.n) {FOUR_WAYS}"


@pytest.fixture(scope="module")
def db(load_tables):
    return load_tables(TABLES)


@pytest.fixture(scope="module")
def warehouse(db):
    with open_warehouse(db, time_limit=120) as opened:
        yield opened


def is_usable(warehouse):
    return ask(warehouse, "SELECT 1").rows == [(1,)]


@pytest.mark.parametrize("ending", ["", ";", ";;", "; -- done", " -- done", "\n;\n/* done */\n"])
def test_a_statement_runs_as_written(warehouse, ending):
    sql = (
        f"-- who\nSELECT id, name AS who FROM customers WHERE name IN ('Zoë', '100% :x ?'){ending}"
    )
    result = ask(warehouse, sql)
    assert result.columns == ["id", "who"]
    assert sorted(result.rows) == [(1, "Zoë"), (2, "100% :x ?")]
    assert not result.truncated


def test_an_empty_result_has_its_columns(warehouse):
    result = ask(warehouse, "SELECT shop, order_id FROM items")
    assert (result.columns, result.rows) == (["shop", "order_id"], [])


def test_two_columns_may_share_a_name(warehouse, engine):
    result = ask(warehouse, "SELECT c.id, o.id FROM customers c, orders o WHERE c.id = 2")
    second = "o.id" if engine == "clickhouse" else "id"
    assert (result.columns, result.rows) == (["id", second], [(2, 1)])


@pytest.mark.parametrize(("max_rows", "truncated"), [(1499, True), (1500, False)])
def test_rows_are_capped_in_order(warehouse, max_rows, truncated):
    result = ask(warehouse, "SELECT n FROM numbers ORDER BY n DESC", max_rows=max_rows)
    assert result.rows == [(n,) for n in range(1499, 1499 - max_rows, -1)]
    assert result.truncated is truncated


def test_a_result_too_large_to_read_is_left_in_the_engine(warehouse):
    result = ask(warehouse, f"SELECT a.n, b.n, c.n, d.n {FOUR_WAYS}", max_rows=5)
    assert (len(result.rows), result.truncated) == (5, True)
    assert is_usable(warehouse)


def test_a_result_of_very_large_cells_is_cut_short(warehouse, engine):
    spellings = {"sqlite": "hex(zeroblob(250000))", "trino": "rpad('x', 500000, 'x')"}
    cell = spellings.get(engine, "repeat('x', 500000)")
    result = ask(warehouse, f"SELECT {cell} FROM numbers WHERE n < 100")
    assert (len(result.rows), len(result.rows[0][0]), result.truncated) == (41, 500000, True)
    assert is_usable(warehouse)


@pytest.mark.parametrize(
    ("sql", "kind"),
    [
        ("SELECT id FROM orders GROUP BY id id", "syntax"),
        ("-- open\nSELECT 'a FROM orders", "syntax"),
        ("SELECT abs(id, id) FROM orders", "invalid"),
        ("SELECT (SELECT id FROM customers) FROM orders", None),  # only running it would fail
        ("SELECT id FROM {{ ref('orders') }}", None),
        ("SELECT id FROM orders WHERE id = :id AND", None),
        ("DELETE FROM numbers WHERE", None),
    ],
)
def test_the_engine_says_why_text_is_invalid(warehouse, engine, sql, kind):
    found = warehouse.why_invalid(sql)
    cannot_tell = "spark" in engine or (engine, kind) == ("clickhouse", "invalid")
    assert (found and found.kind) == (None if cannot_tell else kind)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1; DELETE FROM numbers",
        "WITH gone AS (DELETE FROM numbers RETURNING n) SELECT n FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM numbers",
        f"SELECT max(a.n + b.n + c.n + d.n) {FOUR_WAYS}",
    ],
)
def test_text_that_is_asked_about_is_not_executed(warehouse, sql):
    warehouse.why_invalid(sql)
    assert ask(warehouse, "SELECT count(*) FROM numbers").rows == [(1500,)]


def test_a_probe_is_rendered_and_counted(warehouse):
    name = exp.Literal.string("it's \\' --")
    probe = exp.select(name, exp.Count(this=exp.Star())).from_("numbers")
    before = warehouse.sent
    assert warehouse.run(probe).rows == [("it's \\' --", 1500)]
    assert warehouse.run(probe, text=warehouse.render(probe)).rows == [("it's \\' --", 1500)]
    assert warehouse.sent == before + 2


def test_nothing_unvetted_is_sent(warehouse):
    before = warehouse.sent
    innocent = guard.vet("SELECT 1", warehouse.dialect)
    for query, text in [
        (exp.delete("numbers"), None),
        (exp.select(exp.Anonymous(this="nextval")), None),
        (innocent, "DELETE FROM numbers"),
        (innocent, "SELECT ("),
    ]:
        with pytest.raises(Refused):
            warehouse.run(query, text=text)
    assert warehouse.sent == before


@pytest.mark.parametrize(
    ("sql", "kind"),
    [
        ("SELECT nope FROM orders", "column_not_found"),
        ("SELECT o.nope FROM orders o", "column_not_found"),
        ("SELECT 1 FROM orders JOIN customers USING (shop)", "column_not_found"),
        ("SELECT 1 FROM nope", "table_not_found"),
        ("SELECT 1 FROM nowhere.orders", "table_not_found"),
        ("SELECT id FROM orders ORDER BY id WHERE id = 1", "syntax"),
    ],
)
def test_failures_have_kinds(warehouse, sql, kind):
    assert failure(warehouse, sql) == kind
    assert is_usable(warehouse)


LENIENT = ("sqlite", "mariadb")


@pytest.mark.parametrize(
    ("sql", "cause", "accepted_by"),
    [
        ("SELECT no_such_function(id) FROM orders", "unknown function", ()),
        ("SELECT id FROM orders, customers", "ambiguous", ("clickhouse",)),
        ("SELECT id FROM orders WHERE count(*) > 1", "misused aggregate", ()),
        ("SELECT max(count(*)) FROM orders", "misused aggregate", ()),
        ("SELECT id FROM orders UNION ALL SELECT 1, 2", "number of columns", ()),
        ("SELECT (SELECT id FROM customers)", "several rows", ("sqlite",)),
        ("SELECT name, count(*) FROM customers", "neither grouped", LENIENT),
        ("SELECT CAST(name AS INTEGER) FROM customers", "cast", LENIENT),
        ("SELECT id FROM orders WHERE placed > id", "do not fit", LENIENT),
    ],
)
def test_an_invalid_statement_has_a_cause(warehouse, engine, sql, cause, accepted_by):
    if engine in accepted_by:
        assert ask(warehouse, sql).columns
        return
    with pytest.raises(QueryFailed) as caught:
        ask(warehouse, sql)
    assert caught.value.kind == "invalid"
    assert cause in caught.value.cause


def test_an_error_that_quotes_a_value_reaches_no_output(warehouse, engine, caplog, capfd):
    failing = {
        "sqlite": "json_extract('{}', name)",
        "mariadb": "extractvalue('', concat('~', name))",
    }.get(engine, "CAST(name AS INTEGER)")
    with caplog.at_level(logging.INFO):
        assert failure(warehouse, f"SELECT {failing} FROM customers WHERE id = 3") in (
            "other",
            "invalid",
        )
    assert "planted" not in caplog.text + "".join(capfd.readouterr())


def test_a_query_ends_at_the_time_limit(db, engine):
    with open_warehouse(
        db, time_limit=5 if "spark" in engine or engine == "trino" else 0.5
    ) as warehouse:
        assert failure(warehouse, endless(engine)) == "timeout"
        assert is_usable(warehouse)


def test_cancel_stops_a_running_query(db, engine):
    if engine == "clickhouse":
        pytest.skip("chdb has no KILL QUERY")
    with open_warehouse(db, time_limit=3600) as warehouse, ThreadPoolExecutor() as pool:
        running = pool.submit(failure, warehouse, endless(engine))
        while not running.done():
            # Spark Connect orphans a job that is cancelled while it is being planned.
            time.sleep(8 if "spark" in engine else 0.1)
            warehouse.cancel()
        assert running.result() == "timeout"
        assert is_usable(warehouse)


def test_threads_get_their_own_answers(warehouse):
    def count_below(n):
        return ask(warehouse, f"SELECT count(*) FROM numbers WHERE n < {n}").rows[0][0]

    with ThreadPoolExecutor(warehouse.concurrency + 2) as pool:
        assert list(pool.map(count_below, range(20))) == list(range(20))


def test_the_catalog(warehouse, engine):
    tables = {table.name: table for table in warehouse.tables() if table.on_search_path}
    assert set(tables) == set(TABLES)
    assert list(tables["orders"].columns) == ["id", "shop", "placed"]
    assert tables["orders"].columns["placed"].lower() == "date"
    assert warehouse.tables() is warehouse.tables()
    if engine not in ("spark", "spark_connect", "clickhouse", "trino"):  # which have no keys
        orders = tables["orders"]
        assert (orders.key, orders.unique) == (("shop", "id"), ())
        assert tables["customers"].unique == (("name",),)
        assert tables["items"].foreign_keys == (
            ForeignKey(("shop", "order_id"), orders.schema, "orders", ("shop", "id")),
        )
