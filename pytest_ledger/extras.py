"""Libraries that a plain install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager

from pytest_ledger.errors import LedgerError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap an import, so that a missing library names what to install."""
    try:
        yield
    except ImportError as error:
        raise LedgerError(
            f"{purpose} needs {error.name or 'another library'}: "
            f"pip install 'pytest-ledger[{extra}]'"
        ) from None
