"""Checking YAML against a model, with messages that say where and what to type."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from pytest_ledger.sources.problems import InvalidPackage, Problem
from pytest_ledger.text import did_you_mean

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound=BaseModel)


def validated(
    model: type[Model], data: dict[str, Any], path: Path, keys: Sequence[str] = ()
) -> Model:
    """Validate `data`. `keys` are offered in place of a misspelt one."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key explains the missing one, so it comes first.
        details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        raise InvalidPackage(path, (_problem(detail, keys) for detail in details)) from None


def _problem(detail: "ErrorDetails", keys: Sequence[str]) -> Problem:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in detail["loc"])
    where = "".join(steps).removeprefix(".")
    if detail["type"] == "extra_forbidden":
        hint = did_you_mean(str(detail["loc"][-1]), keys)
        return Problem("unknown_key", f"{where} is not a key of this format{hint}")
    if detail["type"] == "missing":
        return Problem("missing_key", f"{where} is missing")
    message = detail["msg"].removeprefix("Value error, ")
    if detail["type"] == "model_type":
        message = "must be a mapping of keys to values"
    elif detail["type"] != "value_error" and not isinstance(detail["input"], dict | list):
        message += f", not {detail['input']!r:.80}"
    return Problem("invalid_value", f"{where}: {message}" if where else message)
