"""`ledger fix`, as a person runs it."""

import random
import subprocess
from pathlib import Path

import duckdb
import pytest
import yaml

from pytest_ledger import Checker
from pytest_ledger.cli import main
from tests.checking import build_duckdb
from tests.checks import test_properties as generated
from tests.dbt.generated import model, write_project

SHOP = """
CREATE TABLE orders (id INT PRIMARY KEY, total INT, closed_on DATE);
INSERT INTO orders VALUES (1, 100, NULL), (2, 60, NULL), (3, 20, '2026-01-01');
CREATE TABLE items (id INT PRIMARY KEY, order_id INT REFERENCES orders, quantity INT);
INSERT INTO items VALUES (1, 1, 2), (2, 1, 3), (3, 2, 1), (4, 3, 9);
"""
SCRIPT = """\
-- café
select count(*) from orders where closed_on = null; select 1 as one;

select sum(o.total) as revenue
from orders o
join items i -- only what was sold
  on i.order_id = o.id
order by 1"""
MENDED = """\
-- café
select count(*) from orders where closed_on is null; select 1 as one;

select sum(o.total) as revenue
from orders o -- only what was sold
where exists (select 1 from items i where i.order_id = o.id)
order by 1"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build_duckdb(tmp_path / "shop.duckdb", SHOP)


def fix(*arguments):
    return main(["fix", *arguments, "--db=shop.duckdb"])


@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize("write", [False, True])
def test_a_file_is_mended_and_keeps_its_form(write, mark, ending, capfdbinary):
    path = Path("my queries.sql")
    path.write_bytes(before := (mark + SCRIPT.replace("\n", ending)).encode())

    assert fix(str(path), *["--write"] * write) == 0

    patch, said = capfdbinary.readouterr()
    assert b"2 defects." in said
    if not write:
        assert path.read_bytes() == before
        subprocess.run(["git", "apply"], input=patch, check=True)
    assert path.read_bytes() == (mark + MENDED.replace("\n", ending)).encode()


def test_a_file_that_changed_meanwhile_is_refused(monkeypatch, capsys):
    Path("q.sql").write_text(SCRIPT)
    check = Checker.check

    def with_an_edit(*arguments, **options):
        Path("q.sql").write_text(f"{SCRIPT} -- new")
        return check(*arguments, **options)

    monkeypatch.setattr(Checker, "check", with_an_edit)

    assert fix("q.sql", "--write") == 1
    assert Path("q.sql").read_text() == f"{SCRIPT} -- new"
    assert "q.sql changed while this ran" in capsys.readouterr().err


def test_a_placeholder_stays_one(capsys):
    beside = "SELECT COUNT(*) FROM orders WHERE total > :least AND closed_on = NULL;\n"
    moved = "SELECT SUM(total) FROM orders o JOIN items i ON quantity > :least AND order_id = o.id WHERE total > 5 AND total < 500 AND closed_on IS NULL AND o.id < 3;"
    Path("q.sql").write_text(beside + moved)

    assert fix("q.sql", "--write", "--param=least=0") == 1

    assert Path("q.sql").read_text() == beside.replace("= NULL", "IS NULL") + moved
    said = capsys.readouterr().err
    assert "a placeholder fills in" in said
    assert "EXISTS" in said


def test_a_script_s_table_is_mended_where_it_is_made():
    script = (
        "CREATE TABLE t AS SELECT * FROM orders WHERE closed_on = NULL;\nSELECT COUNT(*) FROM t;"
    )
    Path("q.sql").write_text(script)

    assert fix("q.sql", "--write") == 0
    assert Path("q.sql").read_text() == script.replace("= NULL", "IS NULL")


def test_a_dbt_model_keeps_its_refs():
    sql = (
        "select sum(o.total) as revenue from @orders o\njoin @items i on i.order_id = o.id\n"
        "where o.total > 5 and o.id < 3 and o.closed_on is null\n"
    )
    write_project(Path.cwd(), ["orders", "items"], {"revenue": model(sql)})

    assert main(["fix", ".", "--write"]) == 0

    assert Path("models/revenue.sql").read_text() == (
        "select sum(o.total) as revenue from {{ ref('orders') }} o\n"
        "where o.total > 5 and o.id < 3 and o.closed_on is null"
        " and exists (select 1 from {{ ref('items') }} i where i.order_id = o.id)\n"
    )


def test_other_files_get_advice(capsys):
    line = '{"statement": "SELECT COUNT(*) FROM orders WHERE closed_on = NULL"}\n'
    Path("rows.jsonl").write_text(line)

    assert fix("rows.jsonl", "--write") == 1

    assert Path("rows.jsonl").read_text() == line
    assert "fix.sql" in capsys.readouterr().err


@pytest.mark.parametrize(("expected", "code", "mended"), [(2, 0, True), (0, 1, False)])
def test_a_fix_answers_to_the_expected_value(expected, code, mended):
    sql = f"-- expected: {expected}\nSELECT COUNT(*) FROM orders WHERE closed_on = NULL"
    Path("q.sql").write_text(sql)

    assert fix("q.sql", "--write") == code
    assert ("IS NULL" in Path("q.sql").read_text()) is mended


@pytest.mark.parametrize("seed", range(6))
def test_fixing_twice_changes_nothing_more(seed):
    rng = random.Random(seed)
    schema = generated.Schema.generate(rng)
    candidates = (generated.Query.generate(rng, schema) for _ in range(60))
    queries = sorted(candidates, key=lambda query: -query.most_reads(schema))[:24:3]
    statements = [(query, rng.choice(list(query.shapes(rng)))) for query in queries]
    statements.append((None, "SELECT COUNT(*) FROM t1 WHERE t0_id <> NULL OR t1_band <> NULL"))
    db = build_duckdb(Path("made.duckdb"), "\n".join(schema.script()))
    Path("model.yaml").write_text(yaml.safe_dump(schema.model()))
    (path := Path("q.sql")).write_text("".join(f"{sql};\n" for _, sql in statements))
    command = ["fix", "q.sql", "--write", f"--db={db}", "--model=model.yaml"]

    main(command)
    once = path.read_text()
    main(command)

    assert path.read_text() == once
    after = zip(statements, once.split(";\n"), strict=False)
    changed = [(query, new) for (query, old), new in after if new != old]
    assert changed
    with duckdb.connect(db) as connection:
        for query, new in (each for each in changed if each[0]):
            found = {row[:-1]: row[-1] for row in connection.sql(new).fetchall()}
            assert found == query.counted_once(schema), new
