import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.warehouse import QueryFailed, guard, open_warehouse


def ask(warehouse, sql, **options):
    return warehouse.run(guard.vet(sql, warehouse.dialect), text=sql, **options)


def failure(warehouse, sql):
    with pytest.raises(QueryFailed) as caught:
        ask(warehouse, sql)
    assert caught.value.__context__ is None
    assert caught.value.__cause__ is None
    return caught.value.kind


def past_the_guard(warehouse, sql):
    """The rows, or the kind of failure, as if the guard had let `sql` through."""
    try:
        return warehouse._or_fail(lambda: warehouse._query(sql, 10)).rows
    except QueryFailed as failed:
        return failed.kind


def why_not(db, **options):
    with pytest.raises(LedgerError) as caught:
        open_warehouse(str(db), **options)
    return str(caught.value)
