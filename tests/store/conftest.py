import os
import signal
import sys
import uuid
from urllib.request import Request, urlopen

import pytest

from tests import servers
from tests.sources.packages import Commands, write_package

SECRET_KEY = "planted-secret-key"


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """`ledger`, in an empty folder and with no store, registry or cloud settings."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "LEDGER_STORE", "LEDGER_REGISTRY", "LEDGER_SOURCE")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    return Commands(capsys)


@pytest.fixture
def package(tmp_path):
    return write_package(tmp_path / "package")


@pytest.fixture
def build(cli, package, tmp_path):
    cli("build-suite", package, "--out", tmp_path / "build")
    return tmp_path / "build"


@pytest.fixture(scope="session")
def s3_endpoint():
    servers.import_driver("moto")
    port = servers.free_port()
    endpoint = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with servers.serving(command, {}, lambda: urlopen(endpoint), signal.SIGKILL):
        yield endpoint


@pytest.fixture
def use_s3(cli, monkeypatch):
    """Points the S3 client at an endpoint, with dummy keys."""

    def use(endpoint):
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        monkeypatch.setenv("AWS_REGION", "us-east-1")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY)

    return use


@pytest.fixture
def new_bucket(use_s3, s3_endpoint):
    use_s3(s3_endpoint)

    def create():
        name = uuid.uuid4().hex
        urlopen(Request(f"{s3_endpoint}/{name}", method="PUT")).close()
        return name

    return create


@pytest.fixture(params=["folder", "s3"])
def store(request, cli, tmp_path, monkeypatch):
    location = str(tmp_path / "store")
    if request.param == "s3":
        location = f"s3://{request.getfixturevalue('new_bucket')()}/team"
    monkeypatch.setenv("LEDGER_STORE", location)
    return location


@pytest.fixture
def empty_database(cli, postgres_url, monkeypatch):
    """A connection to a new database, which LEDGER_REGISTRY_URL names."""
    import psycopg

    name = f"registry_{uuid.uuid4().hex}"
    with psycopg.connect(postgres_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    url = f"{postgres_url.rpartition('/')[0]}/{name}"
    monkeypatch.setenv("LEDGER_REGISTRY_URL", url)
    with psycopg.connect(url, autocommit=True, options="-c search_path=ledger") as connection:
        yield connection


@pytest.fixture
def registry(cli, empty_database):
    cli("migrate-registry")
    return empty_database
