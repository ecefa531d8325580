"""`scope`, `default_filter` and `key`: gaps that the data cannot settle."""

from collections.abc import Iterator

from pytest_ledger.semantic.names import fold
from pytest_ledger.semantic.suggesting.current import CurrentModel
from pytest_ledger.semantic.suggesting.suggestion import Gap, Standing, Suggestion, to_column


def decide_scope(gap: Gap, current: CurrentModel) -> Iterator[Suggestion]:
    evidence, rows = gap.part.evidence, [gap.row.number]
    of_tables = evidence.get("rule") == "table_scope"
    if not evidence.get("names"):
        noun = "table" if of_tables else "column"
        text = f"Expose the {noun} that the statement was refused for? The run does not name it."
        yield Suggestion(Standing.DECISION, text, rows)
    for name in evidence.get("names", []):
        if not of_tables:
            yield from _column(name, rows, current)
        elif not current.names.has_table(name):
            text = f"Expose the table {name}? List it under `tables`, with the columns to expose."
            yield Suggestion(Standing.DECISION, text, rows)


def _column(name: str, rows: list[int], current: CurrentModel) -> Iterator[Suggestion]:
    written, _, column = name.rpartition(".")
    table = current.names.table(written)
    if not current.names.has_column(table, column):
        entry = {"sensitive": True} if current.looks_personal(table, column) else {}
        text = f"Expose the column {table}.{column}?{' It looks personal.' if entry else ''}"
        yield Suggestion(Standing.DECISION, text, rows, to_column(table, column, entry))


def decide_filter(gap: Gap, current: CurrentModel) -> Iterator[Suggestion]:
    table = current.names.table(gap.part.evidence["table"])
    if current.model.tables[table].default_filters:
        text = (
            f"The model filters {table} by {gap.part.subject.partition(':')[2]}, and the statement "
            "does not. Apply the filter there, or take it out of the model."
        )
        yield Suggestion(Standing.DECISION, text, [gap.row.number])


def decide_key(gap: Gap, current: CurrentModel) -> Iterator[Suggestion]:
    name, _, columns = gap.part.subject.rpartition(".")
    table = current.model.tables[current.names.table(name)]
    keys = [set(map(fold, key)) for key in (table.key, *table.unique)]
    links = current.model.relationships
    unique_ends = [each.target for each in links if each.cardinality != "many_to_many"]
    unique_ends += [each.source for each in links if each.cardinality == "one_to_one"]
    implied = {f"{name}.{column}" for column in columns.split(",")} in map(set, unique_ends)
    if implied or set(fold(columns).split(",")) in keys:
        text = f"{gap.part.note} Mend the key, or the data."
        yield Suggestion(Standing.DECISION, text, [gap.row.number])
