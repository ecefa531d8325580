import pytest

from tests.sources.packages import Commands


@pytest.fixture
def cli(capsys, monkeypatch):
    for name in ("LEDGER_SOURCE_ARTIFACT_CACHE_DIR", "LEDGER_SOURCE_ARTIFACT_FETCH"):
        monkeypatch.delenv(name, raising=False)
    return Commands(capsys)
