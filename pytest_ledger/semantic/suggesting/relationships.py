"""`join`: a relationship that the data bears out and the model lacks."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from sqlglot import exp

from pytest_ledger.grouping import group_by
from pytest_ledger.ledger import Grade
from pytest_ledger.semantic.fragments import parse_fragment
from pytest_ledger.semantic.model import Relationship
from pytest_ledger.semantic.names import Misfit, fold
from pytest_ledger.semantic.personal import words_of
from pytest_ledger.semantic.suggesting.current import CurrentModel
from pytest_ledger.semantic.suggesting.suggestion import Gap, Standing, Suggestion, rows_of


def suggest_relationships(gaps: list[Gap], current: CurrentModel) -> list[Suggestion]:
    suggestions = []
    for pairs, group in group_by(gaps, _pairs).items():
        written = " AND ".join(map(" = ".join, pairs)) or group[0].part.id
        try:
            found = _suggestion(pairs, written, group, current)
        except (Misfit, ValidationError) as error:
            why = error if isinstance(error, Misfit) else "the run's record of it cannot be read"
            found = Suggestion(Standing.UNSUPPORTED, f"Join {written}: {why}.", rows_of(group))
        suggestions += [found] if found else []
    _doubt_second_parents(suggestions, current)
    return suggestions


def _doubt_second_parents(suggestions: list[Suggestion], current: CurrentModel) -> None:
    """Small integers are found in any table's key, so a column's two parents are both in doubt."""
    proposed = [
        (each, Relationship.model_validate(each.addition["relationships"][0]))
        for each in suggestions
        if each.standing is Standing.CHANGE
    ]
    everything = [*current.model.relationships, *(relationship for _, relationship in proposed)]
    parents = group_by(everything, lambda relationship: frozenset(relationship.source))
    for suggestion, relationship in proposed:
        siblings = parents[frozenset(relationship.source)]
        rival = next((other for other in siblings if other != relationship), None)
        if rival and relationship.cardinality == "many_to_one" and not _is_typed(rival, current):
            suggestion.standing = Standing.DECISION
            target = ", ".join(rival.target)
            suggestion.text = f"{suggestion.text[:-1]}? It also refers to {target}."


def _is_typed(relationship: Relationship, current: CurrentModel) -> bool:
    """Whether a `receiver_type` stands beside its `receiver_id`, to say which parent a row has."""
    table, column = current.column(relationship.source[0])
    stem = words_of(column).rpartition(" ")[0]
    siblings = map(words_of, current.model.tables[table].columns)
    return not {f"{stem} type", f"{stem} kind"}.isdisjoint(siblings)


def _pairs(gap: Gap) -> tuple[tuple[str, ...], ...]:
    pairs = gap.part.evidence.get("pairs", [])
    return tuple(sorted(tuple(sorted(".".join(end).lower() for end in pair)) for pair in pairs))


def _suggestion(
    pairs: tuple[tuple[str, ...], ...], written: str, gaps: list[Gap], current: CurrentModel
) -> Suggestion | None:
    rows = rows_of(gaps)
    declared = {frozenset(map(current.names.reference, pair)) for pair in pairs} in current.joins
    if any(gap.part.evidence.get("never_meets") for gap in gaps):
        text = f"The model declares {written}, but those share no value. Mend it, or the data."
        return Suggestion(Standing.DECISION, text, rows) if declared else None
    if declared:
        return None
    measured = next(filter(None, map(_measured, gaps)), None)
    if measured is None:
        raise Misfit("the run did not measure its cardinality")
    relationship = current.names.relationship(
        Relationship.model_validate({key: measured[key] for key in ("from", "to", "cardinality")})
    )
    if relationship.pairs in current.joins:
        return None
    source, target = relationship.source, relationship.target
    entry = {
        "from": source if len(source) > 1 else source[0],
        "to": target if len(target) > 1 else target[0],
        "cardinality": relationship.cardinality,
    }
    text = f"Relate {', '.join(source)} to {', '.join(target)}, measured as {entry['cardinality']}"
    if (share := measured.get("share", 1)) < 1:
        text += f", though only {int(share * 100)}% of the keys resolve"
    if relationship.cardinality == "many_to_many":
        doubt = "Once it is declared, a join that multiplies rows along it is no longer a defect."
    elif all(_is_computed(gap, current) for gap in gaps):
        doubt = "The join converts a column first, so the stored values may never be equal."
    else:
        return Suggestion(Standing.CHANGE, f"{text}.", rows, {"relationships": [entry]})
    return Suggestion(Standing.DECISION, f"{text}? {doubt}", rows, {"relationships": [entry]})


def _measured(gap: Gap) -> dict[str, Any] | None:
    """The relationship that the run recorded, or else the one that its `cardinality` part shows."""
    recorded: dict[str, Any] | None = gap.part.evidence.get("relationship")
    if recorded or len(_pairs(gap)) != 1:
        return recorded
    sibling = gap.part.id.replace("join:", "cardinality:", 1)
    for part in gap.row.ledger.parts:
        sides = part.evidence.get("sides", {})
        if part.id == sibling and part.grade is Grade.CONFIRMED and len(sides) == 2:
            source, target = sorted(
                sides, key=lambda side: (sides[side]["unique"], "declared_key" in sides[side])
            )
            cardinality = "one_to_one" if sides[source]["unique"] else "many_to_one"
            return {"from": source, "to": target, "cardinality": cardinality}
    return None


def _is_computed(gap: Gap, current: CurrentModel) -> bool:
    """Whether the join compares one of its columns through a cast or a function."""
    names = {end.rpartition(".")[2] for pair in _pairs(gap) for end in pair}
    with suppress(Misfit):
        condition = parse_fragment(gap.part.evidence.get("predicate") or "", current.dialect)
        sides = (s.unnest() for test in condition.find_all(exp.EQ) for s in (test.left, test.right))
        return any(
            column is not side and fold(column.name) in names
            for side in sides
            for column in side.find_all(exp.Column)
        )
    return False
