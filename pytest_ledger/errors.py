"""The error a user can act on."""


class LedgerError(Exception):
    """A job cannot be done. The message is one sentence that names the cause.

    Commands print it and exit 2, and pytest shows it as a usage error. Only a bug gets a traceback.
    """


class NothingToCheck(LedgerError):
    """A selection that is rightly empty, as when no model has changed. It is no failure."""
