"""Reading our own model file. Every mistake is reported with its line and place."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from pydantic import BaseModel, ValidationError

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic.model import Column, Example, Metric, Model, Relationship, Table
from pytest_ledger.semantic.names import Misfit, NameIndex
from pytest_ledger.text import did_you_mean, excerpt

if TYPE_CHECKING:
    from pytest_ledger.semantic.yaml_file import YamlFile

Place = tuple[str | int, ...]
P = ParamSpec("P")
T = TypeVar("T")

_ENTRIES: dict[str, type[BaseModel]] = {
    "tables": Table,
    "columns": Column,
    "relationships": Relationship,
    "metrics": Metric,
    "examples": Example,
}
_KEYS: dict[type[BaseModel], list[str]] = {
    entry: [
        f.serialization_alias or name for name, f in entry.model_fields.items() if not f.exclude
    ]
    for entry in (Model, Table, Column, Relationship, Metric, Example)
}
_SHAPES = {
    "bool": "true or false",
    "dict": "a mapping of names, as in `name: ...`",
    "list": "a list",
    "model": "a mapping of keys, as in `key: value`",
    "string": "text (quote text that holds a colon or starts with a bracket)",
}


class _Mistake(Exception):
    def __init__(self, place: Place, problem: str) -> None:
        self.place = place
        self.problem = problem


def load_model(path: Path, dialect: str | None = None) -> Model:
    """Read a model in our format. `dialect` is that of its filters and metrics, when known."""
    from pytest_ledger.semantic.yaml_file import read_yaml

    file = read_yaml(path)
    try:
        model = _validated(file.data)
        _resolve_names(model, dialect)
    except _Mistake as mistake:
        raise LedgerError(_message(file, mistake)) from None
    return model


def _message(file: "YamlFile", mistake: _Mistake) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in mistake.place)
    place = "".join(steps).removeprefix(".")
    where = f"{file.path}:{file.line_of(mistake.place)}"
    return f"{where}: {place}: {mistake.problem}" if place else f"{where}: {mistake.problem}"


def _validated(data: Any) -> Model:
    if not isinstance(data, dict):
        raise _Mistake((), "a model starts with `tables:`")
    if "models" in data or "sources" in data:
        raise _Mistake((), "this looks like a dbt file; give dbt's target/ folder as the model")
    try:
        return Model.model_validate(_known_keys(data, Model, ()))
    except ValidationError as error:
        raise _explained(error.errors(include_url=False)[0]) from None


def _known_keys(given: Any, entry: type[BaseModel], place: Place) -> Any:
    """The entry without the keys that have nothing after them. An unknown key is a mistake."""
    if not isinstance(given, dict):
        return given
    keys, kept = _KEYS[entry], {}
    for key, value in given.items():
        if key not in keys:
            hint = did_you_mean(key, keys) or f"; the keys here are {', '.join(keys)}"
            if value is None and entry is not Model:
                hint += " (inside braces, quote text that holds a comma)"
            raise _Mistake((*place, key), f"unknown key {excerpt(key)}{hint}")
        if (inner := _ENTRIES.get(key)) and isinstance(value, dict):
            value = {k: _known_keys(v, inner, (*place, key, k)) for k, v in value.items()}
        elif inner and isinstance(value, list) and key != "columns":
            value = [_known_keys(v, inner, (*place, key, i)) for i, v in enumerate(value)]
        if value is not None:
            kept[key] = value
    return kept


def _explained(error: Any) -> _Mistake:
    place, kind = error["loc"], error["type"]
    if kind == "missing":
        return _Mistake(place[:-1], f"`{place[-1]}` is missing")
    if kind == "literal_error":
        expected = error["ctx"]["expected"]
        choices = expected.split("'")[1::2]
        given = error["input"] if isinstance(error["input"], str) else "this"
        return _Mistake(place, f"{excerpt(given)} is not {expected}{did_you_mean(given, choices)}")
    if place[2:5:2] == ("columns", "values"):
        place = place[:6]  # past the index, pydantic names each type it tried
    shape = _SHAPES.get(kind.partition("_")[0])
    return _Mistake(place, f"this must be {shape}" if shape else error["msg"])


def _resolve_names(model: Model, dialect: str | None) -> None:
    """Respell every name as its declaration spells it."""
    from pytest_ledger.semantic.fragments import checked_filter, checked_metric

    if not model.tables:
        raise _Mistake(("tables",), "list at least one table")
    for key, table in model.tables.items():
        if table.schema_name is None and key.count(".") == 1:
            table.schema_name = key.partition(".")[0]
    names = NameIndex(model)
    for key, table in model.tables.items():
        table.key = _at(("tables", key, "key"), names.key, key, table.key)
        table.unique = [
            _at(("tables", key, "unique", index), names.key, key, columns)
            for index, columns in enumerate(table.unique)
            if columns
        ]
        table.validity = _at(("tables", key, "validity"), names.key, key, table.validity)
        if len(table.validity) not in (0, 2):
            raise _Mistake(("tables", key, "validity"), "name two columns: the start and the end")
        table.default_filters = [
            _at(("tables", key, "default_filters", index), checked_filter, sql, key, names, dialect)
            for index, sql in enumerate(table.default_filters)
        ]
    model.relationships = [
        _at(("relationships", index), names.relationship, relationship)
        for index, relationship in enumerate(model.relationships)
    ]
    for name, metric in model.metrics.items():
        metric.sql = _at(("metrics", name, "sql"), checked_metric, metric.sql, names, dialect)
        metric.non_additive_over = [
            _at(("metrics", name, "non_additive_over", index), names.reference, text)
            for index, text in enumerate(metric.non_additive_over)
        ]


def _at(place: Sequence[str | int], check: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    try:
        return check(*args, **kwargs)
    except Misfit as misfit:
        raise _Mistake(tuple(place), f"{misfit}{misfit.hint()}") from None
