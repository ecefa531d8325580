import pytest

from tests.sources.packages import Commands


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    for name in ("LEDGER_SOURCE_ARTIFACT_CACHE_DIR", "LEDGER_SOURCE_ARTIFACT_FETCH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LEDGER_STORE", str(tmp_path / "no-store"))
    return Commands(capsys)
