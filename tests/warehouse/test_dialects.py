"""Probes can be written in the dialects of engines that the default tests do not start."""

import pytest
import sqlglot
from sqlglot import exp

from pytest_ledger.probes.merging import Probe, side_by_side
from pytest_ledger.warehouse import guard

DIALECTS = "athena bigquery clickhouse databricks oracle redshift snowflake spark trino"


@pytest.mark.parametrize("dialect", DIALECTS.split())
def test_probes_that_travel_together(dialect):
    probes = [
        guard.vet(f"SELECT COUNT(*) AS n FROM {table}\nWHERE note = 'a\nb'", dialect)
        for table in ("orders", "items")
    ]
    members = [Probe(each, guard.render(each, dialect)) for each in probes]

    sent = sqlglot.parse_one(guard.render(side_by_side(members), dialect), dialect)

    assert [each.this.sql(dialect) for each in sent.find_all(exp.Subquery)] == [
        each.sql for each in members
    ]
    assert [each.alias for each in sent.find_all(exp.Subquery)] == ["p0", "p1"]
