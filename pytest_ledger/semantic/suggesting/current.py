"""The model as it is now, which may not be as the run saw it."""

from functools import cached_property

from sqlglot import exp

from pytest_ledger.semantic.model import Model
from pytest_ledger.semantic.names import NameIndex, fold
from pytest_ledger.semantic.personal import mark_personal


class CurrentModel:
    def __init__(self, model: Model, dialect: str | None) -> None:
        self.model = model
        self.dialect = dialect
        self.names = NameIndex(model)

    @cached_property
    def joins(self) -> set[frozenset[frozenset[str]]]:
        return {each.pairs for each in self.model.relationships}

    def column(self, reference: str) -> tuple[str, str]:
        """The table and column of `table.column`, as the model spells them."""
        table, _, column = reference.rpartition(".")
        table = self.names.table(table)
        return table, self.names.column(table, column)

    def looks_personal(self, table: str, column: str) -> bool:
        """Whether it does, when the model says nothing of it. The column need not be listed."""
        entry = self.model.tables[table].model_dump(exclude_unset=True)
        entry["columns"].setdefault(column, {})
        return f"{table}.{column}" in mark_personal(
            Model.model_validate({"tables": {table: entry}})
        )

    def is_sensitive(self, table: str, column: str) -> bool:
        return (fold(table.rpartition(".")[2]), fold(column)) in self._sensitive

    def names_a_sensitive_value(self, sql: exp.Expr) -> bool:
        """Whether a constant shares a test, or else an expression, with a sensitive column."""
        tables = {table.name for table in sql.find_all(exp.Table)}
        for column in sql.find_all(exp.Column):
            if not any(self.is_sensitive(table, column.name) for table in (*tables, column.table)):
                continue
            around: exp.Expr = column
            while around.parent and not (
                isinstance(around, exp.Predicate) or isinstance(around.parent, exp.Query)
            ):
                around = around.parent
            if around.find(exp.Literal):
                return True
        return False

    @cached_property
    def _sensitive(self) -> set[tuple[str, str]]:
        return {
            (fold(self.model.table_name(key)), fold(name))
            for key, table in self.model.tables.items()
            for name, column in table.columns.items()
            if column.sensitive
        }
