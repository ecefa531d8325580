"""Missing evidence neither confirms nor accuses, whichever probe it is that fails."""

from itertools import count

import pytest

from pytest_ledger import Checker, Settings, Statement
from pytest_ledger.warehouse import QueryFailed
from tests.checking import CASES, all_cases, grades


@pytest.mark.parametrize(
    "family", ["aggregation", "fan_out", "joins", "receipt", "traps", "values"]
)
def test_a_failed_probe_neither_clears_a_row_nor_accuses_it(family, cases_db, tmp_path):
    statements = [case.sql for title, case in all_cases().items() if title.startswith(family)]
    with Checker(Settings(cases_db, CASES / "model.yaml")) as checker:
        run = checker.warehouse.run

        def check(sql, failing):
            sent = count()

            def run_or_fail(query, **options):
                if next(sent) == failing:
                    raise QueryFailed("timeout")
                return run(query, **options)

            checker.warehouse.run = run_or_fail
            row = checker.check([Statement(1, sql)], tmp_path).rows[1]
            return row, next(sent)

        for sql in statements:
            whole, queries = check(sql, None)
            accused = {id for id, grade in grades(whole).items() if grade == "query_defect"}
            for failing in range(1, queries):
                row, _ = check(sql, failing)
                found = {id for id, grade in grades(row).items() if grade == "query_defect"}
                assert accused or not found, (sql, failing)
                assert not accused or row.ledger.verdict in ("query_defect", "unresolved"), (
                    sql,
                    failing,
                )
