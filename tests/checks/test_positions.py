"""The text at a node's span is that node, wherever it stands."""

import json

import pytest
import sqlglot
from sqlglot import Dialect, exp

from pytest_ledger.sql.positions import Positions
from tests.checking import SUITES, all_cases

KINDS = (exp.Binary, exp.Func, exp.Window, exp.Column, exp.Not, exp.Paren, exp.Literal, exp.Select)
KINDS += (exp.Between, exp.In, exp.Filter, exp.Alias)


def statements():
    yield from (case.sql for case in all_cases().values() if "runs" not in case.expected)
    for suite in ("hotel", "insurer"):
        lines = (SUITES / suite / "rows.jsonl").read_text().splitlines()
        yield from (json.loads(line)["statement"] for line in lines)


def stands_alone(node):
    """Whether it is written as an expression of its own, and not as a piece of other syntax."""
    parent = node.parent
    infix_not = isinstance(parent, exp.Not) and isinstance(node, exp.Predicate)
    piece = isinstance(parent, exp.Interval | exp.Window | exp.WithinGroup | exp.Escape | exp.Cast)
    piece = piece or node.arg_key == "windows" or (node.args.get("alias") and node.key == "unnest")
    return not (infix_not or piece or isinstance(node, exp.If) or node.find_ancestor(exp.Pivot))


def test_a_span_parses_to_its_node():
    tried, wrong = 0, []
    for sql in statements():
        tree = sqlglot.parse_one(sql, "duckdb")
        positions = Positions(tree, sql, Dialect.get_or_raise("duckdb"))
        for node in filter(stands_alone, tree.find_all(*KINDS)):
            if span := positions.span(node):
                tried += 1
                text = sql[slice(*span)]
                try:
                    same = sqlglot.parse_one(text, "duckdb").sql() == node.sql()
                except sqlglot.ParseError:
                    same = False
                if not same:
                    wrong.append((node.key, text, node.sql()))

    assert tried > 5000
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (exp.Sum, "sum( x )"),
        (exp.Join, "left join u using (id)"),
        (exp.Where, "where a is not null /* why */ and b"),
        (exp.Ordered, "x desc nulls last"),
        (exp.Limit, "limit 3"),
    ],
)
def test_a_clause_spans_its_keywords(kind, text):
    sql = "select sum( x ) over () from t left join u using (id) where a is not null /* why */ and b order by x desc nulls last limit 3"
    tree = sqlglot.parse_one(sql)

    span = Positions(tree, sql, Dialect()).span(tree.find(kind))

    assert sql[slice(*span)] == text
