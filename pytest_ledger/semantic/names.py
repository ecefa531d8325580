"""Finding what a name in a model refers to, however it was spelled."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from pytest_ledger.grouping import group_by
from pytest_ledger.semantic.model import Model, Relationship
from pytest_ledger.text import did_you_mean, excerpt, some_of


class Misfit(Exception):
    """An entry does not fit the model. It is an error in our file, and is dropped by an import."""

    def __init__(self, problem: str, name: str = "", choices: Iterable[str] = ()) -> None:
        super().__init__(problem)
        self._name, self._choices = name, choices

    def hint(self) -> str:
        """Searches every name, so it is for the one error and not for each of many notices."""
        return did_you_mean(self._name, self._choices)


def table_keys(tables: Sequence[tuple[str | None, str]]) -> list[str]:
    """The key under `tables` for each (schema, name)."""
    holders = Counter(name.casefold() for _, name in tables)
    return [
        f"{schema}.{name}" if schema and holders[name.casefold()] > 1 else name
        for schema, name in tables
    ]


def fold(name: str) -> str:
    """A name without its case or quotes."""
    return name.strip().replace('"', "").replace("`", "").casefold()


class NameIndex:
    """Gives the model's own spelling of a name. An exact match wins; case decides nothing else."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._tables: dict[str, list[str]] = defaultdict(list)
        self._folded_columns = cache(lambda table: group_by(model.tables[table].columns, fold))
        for key, table in model.tables.items():
            name = model.table_name(key)
            for spelling in {name, f"{table.schema_name}.{name}" if table.schema_name else name}:
                self._tables[fold(spelling)].append(key)

    def has_table(self, name: str) -> bool:
        return fold(name) in self._tables

    def table(self, name: str) -> str:
        if name in self._model.tables:
            return name
        match self._tables.get(fold(name), []):
            case [key]:
                return key
            case []:
                raise Misfit(f"the model has no table {excerpt(name)}", name, self._model.tables)
            case keys:
                raise Misfit(f"{excerpt(name)} could be any of {some_of(keys)}")

    def has_column(self, table: str, name: str) -> bool:
        return fold(name) in self._folded_columns(table)

    def column(self, table: str, name: str) -> str:
        columns = self._model.tables[table].columns
        if name in columns:
            return name
        if len(alike := self._folded_columns(table).get(fold(name), [])) != 1:
            raise Misfit(f"{table} has no column {excerpt(name)}", name, columns)
        return alike[0]

    def tables_with(self, column: str) -> list[str]:
        return self._holders.get(fold(column), [])

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        holders = defaultdict(list)
        for table in self._model.tables:
            for name in self._folded_columns(table):
                holders[name].append(table)
        return holders

    def key(self, table: str, columns: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(self.column(table, name) for name in columns))

    def reference(self, text: str) -> str:
        """`table.column`, as the model spells them."""
        table, _, column = text.rpartition(".")
        if not table:
            raise Misfit(f"{excerpt(text)} must be written as table.column")
        table = self.table(table)
        return f"{table}.{self.column(table, column)}"

    def relationship(self, given: Relationship) -> Relationship:
        if not given.source or len(given.source) != len(given.target):
            raise Misfit("`from` and `to` must name the same number of columns, at least one")
        source, target = self._end(given.source), self._end(given.target)
        return Relationship(source=source, target=target, cardinality=given.cardinality)

    def _end(self, given: Sequence[str]) -> list[str]:
        end = [self.reference(text) for text in given]
        if len({text.rpartition(".")[0] for text in end}) > 1:
            raise Misfit(f"the columns of one end must be of one table: {some_of(end)}")
        return end
