"""A `source_package.yaml` as written, before any year is filled in."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    StringConstraints,
    model_validator,
)

from pytest_ledger.sources import limits
from pytest_ledger.sources.inventory import is_safe_name

PERIODS = {
    "calendar_year": "[0-9]{4}",
    "quarter": "[0-9]{4}-Q[1-4]",
    "month": "[0-9]{4}-(0[1-9]|1[0-2])",
}
_SPLIT_YEAR = "(?:FY ?)?([0-9]{4})(?:[-/]([0-9]{2}|[0-9]{4}))?"


def _scalar(value: Any) -> Any:
    if not isinstance(value, str | int | float):
        raise ValueError("must be a number or text")
    return value


def _scalars(value: Any) -> Any:
    return [_scalar(item) for item in value] if isinstance(value, list) else _scalar(value)


def _name(name: str) -> str:
    if not is_safe_name(name):
        raise ValueError(f"{name!r} must be a plain name, with no folder in it")
    return name


def _template(value: Any) -> Any:
    text = str(_scalar(value))
    if not text or re.search("[{}]", re.sub(r"\{(filing_)?year\}", "", text)):
        raise ValueError(
            f"{text!r} must be text whose only templates are {{year}}, {{filing_year}}"
        )
    return text


def _period(period: str) -> str:
    text = period.replace("{year}", "2000").replace("{filing_year}", "2001")
    span = re.fullmatch(_SPLIT_YEAR, text)
    if not (
        re.fullmatch("|".join(PERIODS.values()), text)
        or (span and str(int(span[1]) + 1).endswith(span[2] or ""))
    ):
        raise ValueError(f"{period!r} is not a period: write 2025, 2025-Q4, 2025-11 or 2025-26")
    return period


def _scale(scale: Decimal) -> Decimal:
    if not scale or not -30 <= scale.adjusted() <= 30:
        raise ValueError(f"{scale} must lie between 1e-30 and 1e30, with either sign")
    return scale


def _guard_row(row: Any) -> Any:
    if row not in ("start", "end") and not (type(row) is int and row >= 1):
        raise ValueError("must be start, end or a row number")
    return row


def _label_runs(given: Any) -> list[Sequence[Any]]:
    """A list, an `integer_range`, or `parts` made of either, as runs that are not yet expanded."""
    match given:
        case list():
            return [_scalars(given)]
        case {"parts": list(parts), **others} if not others:
            lists = (part if isinstance(part, dict | list) else [part] for part in parts)
            return [run for part in lists for run in _label_runs(part)]
        case {"integer_range": {"start": int(start), "end": int(end), **options}, **others} if (
            not others
            and 0 <= end - start <= limits.LAST_ROW
            and options.keys() <= {"final_value", "extra_values"}
        ):
            last = _scalar(options.get("final_value", end))
            return [range(start, end), [last], *_label_runs(options.get("extra_values", []))]
    raise ValueError(
        "must be a list, {parts: [...]} or {integer_range: {start, end, final_value, extra_values}}"
    )


Scalar = Annotated[str | int | float, PlainValidator(_scalar)]
Scalars = Annotated[str | int | float | list[str | int | float], PlainValidator(_scalars)]
Filters = dict[str, Scalars | None]
Name = Annotated[str, AfterValidator(_name)]
Template = Annotated[str, PlainValidator(_template)]
Period = Annotated[Template, AfterValidator(_period)]
Id = Annotated[str, StringConstraints(min_length=1)]
Column = Annotated[str, StringConstraints(pattern="^[A-Za-z]{1,3}$", to_upper=True)]
RowNumber = Annotated[int, Field(ge=1, le=limits.LAST_ROW)]
Ordinal = Annotated[int, Field(gt=-(2**31), lt=2**31)]
Scale = Annotated[Decimal, AfterValidator(_scale)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Constraint(_Strict):
    variable: Id
    operator: Literal["==", "!=", "<", "<=", ">", ">=", "in"]
    value: Scalars
    unit: str | None = None
    role: str = "filter"
    label: str | None = None


class GuardCell(_Strict):
    column: Column
    expected_value: Scalar | None
    label: str = "guard cell"
    row: Annotated[str | int, PlainValidator(_guard_row)] = "start"


class RangeLabelGuard(_Strict):
    column: Column
    expected_values: Annotated[list[Any], PlainValidator(_label_runs)]  # runs of labels
    label: str = "range label"


class _Axis(_Strict):
    """What rows and measures share. A row's column and header override its measures'."""

    label: str
    ordinal: Ordinal
    column: Column | None = None
    column_by_year: dict[int, Column] | None = None
    source_column_id: str | None = None
    expected_column_header: Scalar | None = None
    expected_column_header_by_year: dict[int, Scalar] | None = None
    expected_column_header_row: RowNumber | None = None
    value_scale: Scale = Decimal(1)
    filters: Filters = Field(default_factory=dict)
    constraints: list[Constraint] = Field(default_factory=list)


class RowSpec(_Axis):
    value_id: Id
    row_number: RowNumber
    row_end_number: RowNumber | None = None
    expected_row_header: Scalar | None = None
    expected_row_header_column: Column = "A"
    guard_cells: list[GuardCell] = Field(default_factory=list)
    range_label_guards: list[RangeLabelGuard] = Field(default_factory=list)
    geography_id: str | None = None
    geography_level: str | None = None
    geography_name: str | None = None
    geography_vintage: str | None = None
    table_record_kind: Literal["detail", "subtotal", "total"] = "detail"
    source_row_id: str | None = None

    @property
    def numbers(self) -> range:
        """The grid rows that are summed."""
        return range(self.row_number, (self.row_end_number or self.row_number) + 1)

    @model_validator(mode="after")
    def _range_is_whole(self) -> Self:
        if not self.numbers:
            raise ValueError("row_end_number is above row_number")
        for guard in self.range_label_guards:
            count = sum(map(len, guard.expected_values))
            if count != len(self.numbers):
                raise ValueError(
                    f"{guard.label!r} lists {count} labels, and the row sums"
                    f" {len(self.numbers)} (row_number to row_end_number)"
                )
        return self


class Measure(_Axis):
    measure_id: Id
    concept: Id
    unit: Id
    aggregation: Literal["sum", "mean", "median", "quantile", "rate", "ratio", "share"]
    expected_cell_type: Literal["number"] = "number"
    source_concept: str | None = None
    concept_relation: (
        Literal["exact", "broad_match", "narrow_match", "approximate", "source_label"] | None
    ) = None
    concept_authority: str | None = None
    concept_evidence_url: str | None = None
    concept_evidence_notes: str | None = None
    legal_vintage: str | None = None
    divisor_column: Column | None = None
    round_to: Scale | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.column or self.column_by_year):
            raise ValueError("needs column or column_by_year")
        if (self.source_concept is None) != (self.concept_relation is None):
            raise ValueError("source_concept and concept_relation go together")
        return self


class PeriodCoverage(_Strict):
    start_date: str | None = None
    end_date: str | None = None
    basis: str | None = None
    source_period_label: str | None = None
    accounting_basis: str | None = None
    notes: str | None = None


class RecordSet(_Strict):
    record_set_id: Template
    record_set_spec_id: Id
    source_record_id_prefix: Template
    sheet_name: str | None = None
    sheet_name_by_year: dict[int, str] | None = None
    period_type: Literal[
        "calendar_year", "tax_year", "fiscal_year", "academic_year", "quarter", "month"
    ]
    period: Period | None = None
    period_by_year: dict[int, Period] | None = None
    period_coverage: PeriodCoverage | None = None
    geography_id: Id
    geography_level: Id
    geography_name: str | None = None
    geography_vintage: str | None = None
    entity: Id
    entity_role: str | None = None
    domain: Id
    groupby_dimension: Id
    provenance_class: (
        Literal["administrative", "census", "model_output", "survey_aggregate"] | None
    ) = None
    survey_instrument: str | None = None
    assertion: Literal["observation", "source_projection"] = "observation"
    shared_filters: Filters = Field(default_factory=dict)
    shared_constraints: list[Constraint] = Field(default_factory=list)
    rows: list[RowSpec] = Field(min_length=1)
    measures: list[Measure] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.sheet_name or self.sheet_name_by_year):
            raise ValueError("needs sheet_name or sheet_name_by_year")
        if not (self.period or self.period_by_year):
            raise ValueError("needs period or period_by_year")
        if (self.provenance_class == "survey_aggregate") != bool(self.survey_instrument):
            raise ValueError("survey_instrument goes with provenance_class: survey_aggregate")
        _check_unique("value_id", (row.value_id for row in self.rows))
        _check_unique("row ordinal", (row.ordinal for row in self.rows))
        _check_unique("measure_id", (measure.measure_id for measure in self.measures))
        _check_unique("measure ordinal", (measure.ordinal for measure in self.measures))
        return self


class Artifact(_Strict):
    source_name: str
    source_table: str
    vintage: str
    extracted_at: str
    extraction_method: str
    manifest: Name = "manifest.yaml"
    resource_package: str | None = None
    resource_directory: str | None = None
    parser: str = "xls_used_range"
    artifact_year: Name | None = None
    sheet_name: str | None = None
    sheet_name_by_year: dict[int, str] | None = None
    archive_member: str | None = None
    selected_rows: list[Annotated[dict[str, Scalar | None], Field(min_length=1)]] | None = None
    sheets: list[str] | None = None
    header_row: RowNumber = 1
    delimiter: Annotated[str, StringConstraints(pattern=r'^[^"\r\n]$')] = ","


class Spec(_Strict):
    schema_version: Literal["ledger.source_package.v1"]
    package_id: Name
    label: str | None = None
    dimension_labels: dict[str, str] | None = None
    dimension_value_labels: dict[str, dict[str, str]] | None = None
    fixture: Any = None
    generated_by: Any = None
    artifact: Artifact
    record_sets: list[RecordSet] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        records = sum(len(each.rows) * len(each.measures) for each in self.record_sets)
        if records > limits.RECORDS:
            raise ValueError(f"{records:,} records are over the limit of {limits.RECORDS:,}")
        cells = sum(
            (len(row.numbers) * (1 + len(row.range_label_guards)) + len(row.guard_cells))
            * len(each.measures)
            for each in self.record_sets
            for row in each.rows
        )
        if cells > limits.CELLS_READ:
            raise ValueError(f"reading {cells:,} cells is over the limit of {limits.CELLS_READ:,}")
        return self


_MODELS = (*_Strict.__subclasses__(), *_Axis.__subclasses__())
KEYS = sorted({key for model in _MODELS for key in model.model_fields})


def _check_unique(what: str, values: Iterable[str | int]) -> None:
    value, count = Counter(values).most_common(1)[0]
    if count > 1:
        raise ValueError(f"the {what} {value!r} is used {count} times")
