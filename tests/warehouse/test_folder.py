import gzip
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse import open_warehouse
from tests.warehouse.asking import ask, past_the_guard, why_not


def read(folder, content):
    (folder / "t.csv").write_bytes(content.encode())
    with open_warehouse(str(folder)) as warehouse:
        result = ask(warehouse, "SELECT * FROM t")
    return result.columns, result.rows


@pytest.mark.parametrize(
    "content",
    [
        "id,name,total\n1,Zoë,1234.5\n2,,-7.5\n",
        "\ufeffid,name,total\r\n1,Zoë,1234.5\r\n2,,-7.5",
        "id,name,total\r\n1,Zoë,1234.5\n  \n2,,-7.5\r\n",
        "sep=;\nid;name;total\n1;Zoë;1.234,50 €\n2;;-7,50 €\n",
        "id\tname\ttotal\n1\tZoë\t1,234.50\n2\t\t(7.50)\n",
        'Sales,,\n\nid,name,total\n\n1,Zoë,"$1,234.50"\n,,\n2,,-$7.50\n',
        "Who,,How much,\nid,name,total,x\n1,Zoë,1234.5,\n2,,7.5-,\n",
        "id, name, total\n1, Zoë, 1234.5\n2, , -7.5\n",
        "id,name,total,,\n1,Zoë,1234.5,,\n2,,-7.5,,\n",
    ],
)
def test_a_csv_as_people_save_it(tmp_path, content):
    columns, rows = read(tmp_path, content)
    assert [name for name in columns if name != "x"] == ["id", "name", "total"]
    assert [row[:3] for row in rows] == [(1, "Zoë", 1234.5), (2, None, -7.5)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["02134", "10001"], ["02134", "10001"]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["1", "NA"], [1, None]),
        (["9", "#DIV/0!", "10"], [9, None, 10]),
        (["$0.10", "(0.2)", "#REF!"], [Decimal("0.1"), Decimal("-0.2"), None]),
        (["0.1", "1e3"], [0.1, 1000.0]),
        (["0.30000000000000004"], [0.30000000000000004]),
        (["1.1", "1.10", "2"], ["1.1", "1.10", "2"]),
        (["1.1", "1.10", "1.05"], [Decimal("1.1"), Decimal("1.1"), Decimal("1.05")]),
        (["EU", "NA"], ["EU", "NA"]),
        (["$1", "€1"], ["$1", "€1"]),
        (["TRUE", "false"], [True, False]),
        (["yes", "no"], ["yes", "no"]),
        (["01/02/2024", "13/02/2024"], [date(2024, 2, 1), date(2024, 2, 13)]),
        (["01/02/2024", "1/13/2024"], [date(2024, 1, 2), date(2024, 1, 13)]),
        (["2024-01-02", "2024-01-02 10:30"], [datetime(2024, 1, 2), datetime(2024, 1, 2, 10, 30)]),
        (["2024-01-02T01:00:00+01:00"], [datetime(2024, 1, 2, tzinfo=UTC)]),
        (["2024-02-30"], ["2024-02-30"]),
    ],
)
def test_a_columns_type_fits_all_its_values(tmp_path, cells, values):
    assert read(tmp_path, "\n".join(["v", *cells]))[1] == [(value,) for value in values]


def test_prices_written_two_ways_are_numbers_that_add_up_exactly(tmp_path):
    (tmp_path / "t.csv").write_text("price\n1.1\n1.10\n1.1\n")
    with open_warehouse(str(tmp_path)) as warehouse:
        assert ask(warehouse, "SELECT sum(price) = 3.3 FROM t").rows == [(True,)]


def test_refresh_sees_changed_files(tmp_path):
    (tmp_path / "t.csv").write_text("a\n1\n")
    with open_warehouse(tmp_path) as warehouse:
        tables = warehouse.tables()
        assert not warehouse.refresh()
        assert warehouse.tables() is tables
        (tmp_path / "t.csv").write_text("a\n1\n2\n")
        assert not warehouse.refresh()
        assert ask(warehouse, "SELECT sum(a) FROM t").rows == [(3,)]
        (tmp_path / "u.csv").write_text("b,b\n")
        with pytest.raises(LedgerError, match="repeats a column name"):
            warehouse.refresh()
        (tmp_path / "u.csv").write_text("b\n1\n")
        assert warehouse.refresh()


def test_the_folders_name_adds_no_column(tmp_path):
    (tmp_path / "day=1").mkdir()
    assert read(tmp_path / "day=1", "a\n1\n") == (["a"], [(1,)])


def test_a_value_far_down_decides_the_type(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n" + "1,\n" * 50_000 + "0.5,7\n")
    with open_warehouse(str(tmp_path)) as warehouse:
        assert ask(warehouse, "SELECT sum(a), sum(b) FROM t").rows == [(50_000.5, 7)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n1,01/02/2024\n", "column 2 has dates"),
        (b"a;b\n1;1.234\n", "column 2 has numbers"),
        (b"a,b\n1,2\n3,4,planted\n5,6\n", "line 3"),
        (b'a,b\n1,2\n3,"planted\n5,6\n', "line 3"),
        (b"a,b\n1,2\nTotal,2\n", "looks like a total"),
        (b"a,A\n1,2\n", "repeats a column name"),
        ("a,b\n1,Zoë\n".encode("cp1252"), "UTF-8"),
        (b"a,b\n" + b"1,2\n" * 10_000 + b"1,\xe9\n", "UTF-8"),
        (b"", "no header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_csv_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    message = why_not(tmp_path)
    assert "t.csv" in message
    assert cause in message
    assert "planted" not in message


@pytest.fixture
def folder(tmp_path):
    with duckdb.connect() as connection:
        connection.execute(f"COPY (SELECT 1 AS a) TO '{tmp_path}/one.parquet'")
        connection.execute(
            f"COPY (SELECT range AS a, range % 2 AS half FROM range(4)) TO '{tmp_path}/parts'"
            " (FORMAT parquet, PARTITION_BY half)"
        )
    (tmp_path / "parts" / "_temporary").mkdir()
    (tmp_path / "parts" / "_temporary" / "unfinished.parquet").touch()
    (tmp_path / "Order Lines.CSV.gz").write_bytes(gzip.compress(b"a\n5\n"))
    (tmp_path / "notes.txt").write_text("private")
    home = tmp_path / "it's [x]"
    entries = list(tmp_path.iterdir())
    home.mkdir()
    for entry in entries:
        entry.rename(home / entry.name)
    return home


def test_files_and_sub_folders_are_tables(folder):
    with open_warehouse(str(folder)) as warehouse:
        assert {table.name: list(table.columns) for table in warehouse.tables()} == {
            "Order Lines": ["a"],
            "one": ["a"],
            "parts": ["a", "half"],
        }
        (folder / "Order Lines.CSV.gz").unlink()  # it was read once, on opening
        sql = 'SELECT sum(p.a + o.a + l.a) FROM parts p, one o, "Order Lines" l WHERE half = 1'
        assert ask(warehouse, sql).rows == [(16,)]


def test_nothing_in_the_folder_is_written_and_nothing_else_read(folder):
    def contents():
        return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    before = contents()
    place = str(folder).replace("'", "''")
    with open_warehouse(str(folder)) as warehouse:
        for sql in [
            f"COPY (SELECT 2 AS a) TO '{place}/one.parquet' (USE_TMP_FILE false)",
            f"COPY (PIVOT parts ON half) TO '{place}/one.parquet' (USE_TMP_FILE false)",
            f"COPY one TO '{place}/new.csv'",
            f"FROM read_text('{place}/notes.txt')",
            'WITH w AS (DELETE FROM "Order Lines" RETURNING a) SELECT a FROM w',
        ]:
            assert isinstance(past_the_guard(warehouse, sql), str), sql
        assert ask(warehouse, 'SELECT a FROM "Order Lines"').rows == [(5,)]
    assert contents() == before


def test_a_folder_that_cannot_be_read(tmp_path):
    assert "no CSV or Parquet" in why_not(tmp_path)
    (tmp_path / "t.parquet").write_text("not parquet")
    assert "t.parquet: it is not valid Parquet" in why_not(tmp_path)
    (tmp_path / "T.csv").write_text("a\n1\n")
    assert "T.csv and t.parquet" in why_not(tmp_path)
    (tmp_path / "Lake" / "_delta_log").mkdir(parents=True)
    assert "Delta" in why_not(tmp_path)
