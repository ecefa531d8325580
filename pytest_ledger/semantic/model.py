"""The semantic model: what the tables mean, how they join, and what is measured on them."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Aggregation = Literal["additive", "averageable", "dimension"]
Cardinality = Literal["many_to_one", "one_to_one", "many_to_many"]
Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", populate_by_name=True)


class Column(_Entry):
    type: str | None = None
    description: str | None = None
    caveats: list[str] = []
    values: list[str | bool | int | float] | None = None
    aggregation: Aggregation | None = None
    sensitive: bool = False


class Table(_Entry):
    schema_name: str | None = Field(None, alias="schema")
    description: str | None = None
    key: Names = []
    unique: list[Names] = []
    default_filters: list[str] = []
    columns: dict[str, Column]


class Relationship(_Entry):
    """Each end is a list of `table.column`, all of one table."""

    source: Names = Field(alias="from")
    target: Names = Field(alias="to")
    cardinality: Cardinality = "many_to_one"


class Metric(_Entry):
    sql: str
    description: str | None = None
    non_additive_over: Names = []


class Example(_Entry):
    question: str
    sql: str


class Model(_Entry):
    tables: dict[str, Table]
    relationships: list[Relationship] = []
    metrics: dict[str, Metric] = {}
    glossary: dict[str, str] = {}
    examples: list[Example] = []
