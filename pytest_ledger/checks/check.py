"""What a check is: a class whose instances are the facts that it found."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from pydantic import Field, ValidationError

from pytest_ledger.checks import CHECKS
from pytest_ledger.checks.names import about
from pytest_ledger.checks.proof import with_proof
from pytest_ledger.evidence.base import Record
from pytest_ledger.evidence.traps import Trap
from pytest_ledger.ledger import Grade, Kind, Part

if TYPE_CHECKING:
    from pytest_ledger.checks.scope import Scope

_MODULES = {module.rpartition(".")[2]: module for module in CHECKS}


class Verdict(NamedTuple):
    grade: Grade
    note: str
    advice: str | None = None  # what to do about it
    kind: Kind | None = None  # of a model gap


class Check(Record):
    """Subclass it, and declare the facts that its grade rests on as fields.

    They are saved with the run, so they hold counts and names, and never a stored value.
    """

    family: ClassVar[str]
    looks_at: ClassVar[tuple[type, ...]] = ()  # the kinds of syntax node that `find` is handed
    accuses: ClassVar[bool] = True  # False for a check that only ever notes

    subject: str = ""  # the part's id is `family:subject`
    at: Any = Field(default=None, exclude=True)  # the node to point at, if not the one handed in

    @classmethod
    def find(cls, node: Any, scope: Scope) -> Iterable[Self]:
        """Look at one node, measure what is needed, and yield what is worth a part."""
        return ()

    def grade(self) -> Verdict:
        """Pure, so that a saved run can be graded again with no warehouse."""
        raise NotImplementedError

    def evidence(self) -> dict[str, Any]:
        return {name: value for name, value in self if type(value) is int}


@cache
def built_in(family: str) -> type[Check] | None:
    if family not in _MODULES:
        return None
    members = vars(import_module(f"pytest_ledger.checks.{_MODULES[family]}")).values()
    return next(m for m in members if isinstance(m, type) and vars(m).get("family") == family)


def all_checks() -> list[type[Check]]:
    return [check for family in _MODULES if (check := built_in(family))]


def grade_trap(trap: Trap) -> Part:
    """The part for one saved finding."""
    check = built_in(trap.family)
    part = Part(f"{trap.family}:{trap.subject}" if trap.subject else trap.family, Grade.NOTED, "")
    try:
        facts = None if trap.failure or not check else check.model_validate(trap.facts)
    except ValidationError:  # a later writer's
        facts = None
    if facts is None:
        part.grade = Grade.UNRESOLVED if trap.raised or not check or check.accuses else Grade.NOTED
        part.note = f"It was not measured: {trap.failure or 'its facts cannot be read'}."
        return with_proof(part, trap.proof)
    part.grade, part.note, advice, part.kind = facts.grade()
    part.evidence, part.about = facts.evidence(), about(trap.subject)
    part.subject = trap.subject if part.kind else ""
    return with_proof(part, trap.proof, advice)
