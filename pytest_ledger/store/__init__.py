"""Builds, the two archives and the registry."""

import os

URL_VARIABLE = "LEDGER_REGISTRY_URL"


def default_schema() -> str:
    return os.environ.get("LEDGER_REGISTRY_SCHEMA") or "ledger"
