"""The semantic model, its importers, and suggested changes to it."""

from pytest_ledger.semantic.loading import load_model
from pytest_ledger.semantic.model import Model

__all__ = ["Model", "load_model"]
