"""Gates on how well a package describes its numbers. A build that fails one is not accepted."""

from collections.abc import Iterator

from pytest_ledger.sources.facts import Fact, restricting
from pytest_ledger.sources.package import Package
from pytest_ledger.sources.problems import Problem
from pytest_ledger.sources.records import Record

_BOUNDS = {"_lower_usd": ">=", "_upper_usd": "<"}
_PROVENANCE = ("source_name", "source_table", "vintage", "extracted_at", "extraction_method")


def gates(package: Package) -> dict[str, list[Problem]]:
    """Each gate's failures. None means that it passed."""
    failures = {
        "provenance": _provenance(package),
        "raw_link": _raw_link(package),
        "concept_evidence": _concept_evidence(package),
        "constraints": (
            message
            for record, fact in zip(package.records, package.facts, strict=True)
            for message in _constraints(record, fact)
        ),
    }
    return {
        gate: [Problem(gate, message) for message in dict.fromkeys(messages)]
        for gate, messages in failures.items()
    }


def _provenance(package: Package) -> Iterator[str]:
    for key in _PROVENANCE:
        if not getattr(package.spec.artifact, key).strip():
            yield f"artifact.{key} is blank"


def _raw_link(package: Package) -> Iterator[str]:
    if not package.entry.source_url.strip():
        yield f"the manifest gives no source_url for {package.entry.filename}"


def _concept_evidence(package: Package) -> Iterator[str]:
    for record_set in package.spec.record_sets:
        for measure in record_set.measures:
            evidence = measure.concept_evidence_url or measure.concept_evidence_notes
            if measure.concept_relation == "exact" and not evidence:
                yield (
                    f"the measure {measure.measure_id} is an exact match, which needs"
                    " concept_evidence_url or concept_evidence_notes"
                )


def _constraints(record: Record, fact: Fact) -> Iterator[str]:
    row = record.row
    where = f"the row {row.value_id} of {fact['record_set_id']}"
    stated = record.record_set.shared_constraints or row.constraints or record.measure.constraints
    if row.table_record_kind == "detail" and restricting(row.filters) and not stated:
        name, value = next(iter(restricting(row.filters).items()))
        operator = "in" if isinstance(value, list) else "=="
        yield (
            f"{where} is a detail row with filters, which needs constraints written out, as in"
            f" constraints: [{{variable: {name}, operator: {operator!r}, value: {value!r}}}]"
        )
    for name, value in restricting(fact["filters"]).items():
        for suffix, operator in _BOUNDS.items():
            if name.endswith(suffix) and not any(
                (each["operator"], each["value"]) == (operator, value)
                for each in fact["constraints"]
            ):
                yield f"{where} filters on {name}, which needs a constraint {operator} {value}"
