"""Handing each gap of a run to the rule for its family."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pytest_ledger.grouping import group_by
from pytest_ledger.ledger import Grade
from pytest_ledger.semantic.names import Misfit
from pytest_ledger.semantic.suggesting.current import CurrentModel
from pytest_ledger.semantic.suggesting.dbt_tests import DbtTests
from pytest_ledger.semantic.suggesting.decisions import decide_filter, decide_key, decide_scope
from pytest_ledger.semantic.suggesting.examples import suggest_examples
from pytest_ledger.semantic.suggesting.metrics import suggest_metrics
from pytest_ledger.semantic.suggesting.model_file import ModelFile
from pytest_ledger.semantic.suggesting.relationships import suggest_relationships
from pytest_ledger.semantic.suggesting.suggestion import Gap, RunRow, Standing, Suggestion
from pytest_ledger.semantic.suggesting.values import suggest_values

_DECISIONS = {"scope": decide_scope, "default_filter": decide_filter, "key": decide_key}


def suggest(rows: Sequence[RunRow], file: ModelFile | DbtTests) -> list[Suggestion]:
    """What the rows show that the file still lacks. Each suggestion comes once, with its rows."""
    current = CurrentModel(file.model, file.dialect)
    sound = [row for row in rows if row.ledger.verdict is not Grade.QUERY_DEFECT]
    gaps = group_by(_gaps(sound), lambda gap: gap.part.family)
    lists = [*gaps.pop("literal", []), *gaps.pop("values_declared", [])]
    found = [
        *suggest_values(lists, sound, current),
        *suggest_relationships(gaps.pop("join", []), current),
        *suggest_metrics(gaps.pop("metric", []), current),
        *suggest_examples(sound, current),
        *(each for family in gaps.values() for gap in family for each in _listed(gap, current)),
        *(
            Suggestion(Standing.UNSUPPORTED, "Gaps in a row with a query_defect.", [gap.row.number])
            for gap in _gaps(row for row in rows if row.ledger.verdict is Grade.QUERY_DEFECT)
        ),
    ]
    return [
        _fitted(replace(same[0], rows=sorted({row for each in same for row in each.rows})), file)
        for same in group_by(found, lambda each: (each.text, repr(each.addition))).values()
    ]


def _gaps(rows: Iterable[RunRow]) -> Iterator[Gap]:
    return (Gap(row, part) for row in rows for part in row.ledger.with_grade(Grade.MODEL_GAP))


def _listed(gap: Gap, current: CurrentModel) -> list[Suggestion]:
    try:
        if decide := _DECISIONS.get(gap.part.family):
            return list(decide(gap, current))
        why = "no change to the model is known for this part"
    except Misfit as misfit:
        why = str(misfit)
    return [Suggestion(Standing.UNSUPPORTED, f"{gap.part.id}: {why}.", [gap.row.number])]


def _fitted(suggestion: Suggestion, file: ModelFile | DbtTests) -> Suggestion:
    """An entry that several places share may be right for only some of them."""
    if anchor := file.anchor_in_the_way(suggestion.addition):
        text = f"{suggestion.text} Other entries share that one, through &{anchor}: do it by hand."
        return Suggestion(Standing.DECISION, text, suggestion.rows)
    return suggestion
