"""What a check is: a class whose instances are the facts that it found."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, InstanceOf

from pytest_ledger.checks import CHECKS, SPEC_FAMILIES
from pytest_ledger.checks.names import about
from pytest_ledger.checks.proof import with_proof
from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.proof import Size
from pytest_ledger.evidence.traps import Trap
from pytest_ledger.ledger import Grade, Kind, Part
from pytest_ledger.text import Edit

if TYPE_CHECKING:
    from pluggy import HookRelay

    from pytest_ledger.checks.scope import Scope

_MODULES = {module.rpartition(".")[2]: module for module in CHECKS}


class Verdict(NamedTuple):
    grade: Grade
    note: str
    advice: str | None = None  # what to do about it
    kind: Kind | None = None  # of a model gap


class Check(BaseModel):
    """Subclass it, and declare the facts that its grade rests on as fields.

    They are saved with the run, so they hold counts and names, and never a stored value.
    """

    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)

    family: ClassVar[str]
    looks_at: ClassVar[tuple[type, ...]] = ()  # the kinds of syntax node that `find` is handed
    accuses: ClassVar[bool] = True  # False for a check that only ever notes

    subject: str = ""  # the part's id is `family:subject`
    at: Any = Field(default=None, exclude=True)  # the node to point at, if not the one handed in
    # Another way to write the statement. It is run, and if the answer is the same there is no part.
    instead: Sequence[Edit] = Field(default=(), exclude=True)
    or_instead: Sequence[Edit] = Field(default=(), exclude=True)  # a second, as likely to be meant
    mended: str = Field(default="once that is mended", exclude=True)  # "... and 12 with IS NULL."
    size: InstanceOf[Size] | None = Field(default=None, exclude=True)  # what `instead` changed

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


def all_checks(hooks: HookRelay) -> list[type[Check]]:
    return [*filter(None, map(built_in, _MODULES)), *_added(hooks).values()]


def _added(hooks: HookRelay) -> dict[str, type[Check]]:
    """The checks that plugins add, by family."""
    added: dict[str, type[Check]] = {}
    taken = {*_MODULES, *(family for own in SPEC_FAMILIES.values() for family in own)}
    for check in (each for answer in hooks.pytest_ledger_checks() for each in answer):
        if not (isinstance(check, type) and issubclass(check, Check) and hasattr(check, "family")):
            raise LedgerError(f"pytest_ledger_checks gave {check!r}, not a Check with a family.")
        if check.family in taken or added.setdefault(check.family, check) is not check:
            raise LedgerError(f"A plugin adds the family {check.family}, which is already taken.")
    return added


def grade_trap(trap: Trap, hooks: HookRelay) -> Part:
    """The part for one saved finding."""
    check = built_in(trap.family) or _added(hooks).get(trap.family)
    part = Part(f"{trap.family}:{trap.subject}" if trap.subject else trap.family, Grade.NOTED, "")
    why = trap.failure
    if check is None:
        why = f"no check called {trap.family} is installed"
    elif why is None:
        try:
            facts = check.model_validate(trap.facts)
            verdict, evidence = facts.grade(), facts.evidence()
        except Exception as error:  # a later writer's facts, or a bug that must open no other part
            why, check = f"its facts could not be graded ({type(error).__name__})", None
    if why:
        part.grade = Grade.UNRESOLVED if trap.raised or not check or check.accuses else Grade.NOTED
        part.note = f"It was not measured: {why}."
        return with_proof(part, trap.proof)
    part.grade, part.note, advice, part.kind = verdict
    part.evidence, part.about = evidence, about(trap.subject)
    part.subject = trap.subject if part.kind else ""
    return with_proof(part, trap.proof, advice)
