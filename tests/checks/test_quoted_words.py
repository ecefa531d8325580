"""SQLite reads a word in double quotes as a string when no column has that name."""

import pytest

from tests.checking import check, grades, part
from tests.checks import faults

SETUP = """
CREATE TABLE singer (id INTEGER PRIMARY KEY, name TEXT, country TEXT, age INTEGER);
INSERT INTO singer VALUES (1, 'Ann', 'France', 30), (2, 'Bo', 'France', 40), (3, 'names', 'Peru', 5);
"""
RIGHT = [
    'SELECT "name" FROM singer WHERE "country" = "France"',
    'SELECT name FROM singer WHERE "France" = country OR name = "names"',
    'SELECT name FROM singer WHERE country IN ("France", "Peru") AND name LIKE "A%"',
    'SELECT CASE country WHEN "Peru" THEN "far" ELSE "near" END, "it\'s" FROM singer',
    'SELECT "total" AS label, COUNT(*) AS "n" FROM singer GROUP BY 1 ORDER BY "n"',
    'SELECT name AS "who" FROM singer UNION SELECT country FROM singer ORDER BY "who"',
    'SELECT "value" FROM singer, json_each("[1]") WHERE "value" = 1',
    'SELECT "rowid" FROM singer WHERE "all" = "all" OR country = "all"',
]
WRONG = {
    'SELECT "nmae" FROM singer': "nmae",
    'SELECT name FROM singer WHERE "contry" = "France"': "contry",
    "SELECT name FROM singer WHERE \"nation\" = 'France'": "nation",
    'SELECT SUM("years") FROM singer': "years",
}


@pytest.fixture
def row(tmp_path):
    db = faults.build({"engine": "sqlite", "setup": SETUP}, tmp_path)
    return lambda sql: check([sql], db, None, tmp_path / "run").rows[1]


@pytest.mark.parametrize("sql", RIGHT)
def test_a_string_in_double_quotes_is_sound(row, sql):
    assert (checked := row(sql)).ledger.verdict == "confirmed", faults.told(checked)


@pytest.mark.parametrize("sql", WRONG)
def test_a_word_that_was_meant_for_a_column_is_a_defect(row, sql):
    runs = part(row(sql), "runs")

    assert runs.grade == "query_defect"
    assert WRONG[sql] in runs.note


def test_it_is_checked_as_a_value_where_it_is_written(row):
    sql = 'SELECT name FROM singer WHERE country = "france"'

    value = part(row(sql), "literal:singer.country=france")

    assert value.grade == "query_defect"
    assert [sql[start:end] for start, end in value.evidence["spans"]] == ['"france"']


def test_with_no_model_nothing_has_a_gap(row):
    found = grades(row("SELECT SUM(age) AS years FROM singer WHERE country = 'France'"))

    assert set(found.values()) == {"confirmed"}
    assert not [id for id in found if id.startswith(("metric", "values_declared"))]
