"""The semantic model: what the tables mean, how they join, and what is measured on them."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Aggregation = Literal["additive", "averageable", "dimension"]
Cardinality = Literal["many_to_one", "one_to_one", "many_to_many"]
Origin = Literal["file", "warehouse", "dbt", "agami"]
Value = str | bool | int | float

_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")


class Unquoted(str):
    """Text that a file gave without quotes, so that in a value list it may be a number or flag."""

    __slots__ = ()

    def meaning(self) -> Value:
        if self in ("true", "True", "TRUE", "false", "False", "FALSE"):
            return self.lower() == "true"
        if match := _NUMBER.fullmatch(self):
            number = float(self) if match[1] else int(self)
            if str(number) == self:  # 01 and 1.10 are codes, which a number would respell
                return number
        return str(self)


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def _values(given: Any) -> Any:
    if not isinstance(given := _listed(given), list):
        return given
    return [v.meaning() if isinstance(v, Unquoted) else v for v in given if v is not None]


def _columns(given: Any) -> Any:
    if isinstance(given, list) and all(isinstance(name, str) for name in given):
        return {name: {} for name in given}
    if isinstance(given, dict):
        return {name: {} if column is None else column for name, column in given.items()}
    return given


Names = Annotated[list[str], BeforeValidator(_listed)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", validate_by_name=True, defer_build=True)


class Column(_Entry):
    type: str | None = None
    description: str | None = None
    caveats: Names = Field(default_factory=list)
    values: Annotated[list[Value] | None, BeforeValidator(_values)] = None
    aggregation: Aggregation | None = None
    sensitive: bool = False


class GuessedColumn(Column):
    """Sensitive because it looks personal, and not because a model says so."""


class Table(_Entry):
    schema_name: str | None = Field(
        default=None, validation_alias="schema", serialization_alias="schema"
    )
    description: str | None = None
    key: Names = Field(default_factory=list)
    unique: Annotated[list[Names], BeforeValidator(_listed)] = Field(default_factory=list)
    validity: Names = Field(default_factory=list)  # of a history: its start and its end column
    default_filters: Names = Field(default_factory=list)
    columns: Annotated[dict[str, Column], BeforeValidator(_columns)]


class Relationship(_Entry):
    """Each end is a list of `table.column`, all of one table."""

    source: Names = Field(validation_alias="from", serialization_alias="from")
    target: Names = Field(validation_alias="to", serialization_alias="to")
    cardinality: Cardinality = "many_to_one"

    @property
    def pairs(self) -> frozenset[frozenset[str]]:
        """The same whichever way round it is written."""
        return frozenset(map(frozenset, zip(self.source, self.target, strict=True)))


class Metric(_Entry):
    sql: str
    description: str | None = None
    non_additive_over: Names = Field(default_factory=list)


class Example(_Entry):
    question: str
    sql: str


@dataclass(slots=True)
class Built:
    """A dbt model. Tables go by their keys in the model."""

    table: str | None  # None for an ephemeral one
    sql: str | None  # what gives all of its rows, if that is known
    parents: list[str]  # the tables that it reads
    keys: list[list[str]] = field(default_factory=list)  # that it declares for its own result


class Model(_Entry):
    """A key under `tables` is the table's name, or `schema.name` when two schemas hold the name."""

    guess_sensitive: bool = False  # a column that does not say `sensitive` may still be
    tables: dict[str, Table]
    relationships: list[Relationship] = Field(default_factory=list)
    metrics: dict[str, Metric] = Field(default_factory=dict)
    glossary: dict[str, str] = Field(default_factory=dict)
    examples: list[Example] = Field(default_factory=list)
    origin: Origin = Field(default="file", exclude=True)  # never in a file
    built: dict[str, Built] = Field(default_factory=dict, exclude=True)  # by dbt's unique_id

    def table_name(self, key: str) -> str:
        """The name, without its schema, of the table under `key`."""
        schema = self.tables[key].schema_name
        return key.removeprefix(f"{schema}.") if schema else key
