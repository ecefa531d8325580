"""`fetch-artifact`, and the cache and fetch variables, against a server on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from pytest_ledger.sources import limits
from tests.sources.packages import CSV, contents, write_package

REVISED = CSV.replace(b"10", b"11")
SHA256 = hashlib.sha256(CSV).hexdigest()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        self.send_response(404 if "missing" in self.path else 200)
        lengths = {"/huge.csv": 2**40, "/cut.csv": 999, "/endless.csv": None}
        if length := lengths.get(self.path, len(self.server.data)):
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(self.server.data)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def publisher():
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.data, server.requests = CSV, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def fetch(url, folder, *more, year=2025):
    names = ["--source-id", "shop", "--package-id", "sales", "--year", year]
    return ["fetch-artifact", "--url", url, "--out-dir", folder, *names, *more]


def manifest(folder):
    return yaml.safe_load((folder / "manifest.yaml").read_text())


def test_a_fetch_is_recorded_and_can_be_repeated(cli, publisher, tmp_path):
    url = f"{publisher.url}/all data%281%29.csv?v=2"
    assert cli(*fetch(url, tmp_path, "--table", "Sales"))["sha256"] == SHA256
    assert manifest(tmp_path)["table"] == "Sales"
    entry = manifest(tmp_path)["files"][2025]
    assert (entry["source_url"], entry["size_bytes"]) == (url, len(CSV))
    assert (tmp_path / "all data(1).csv").read_bytes() == CSV
    before = contents(tmp_path)
    cli(*fetch(url, tmp_path))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("address", [str, lambda path: path.as_uri()])
def test_a_local_file_under_a_label(cli, tmp_path, address):
    (tmp_path / "a b.csv").write_bytes(CSV)
    cli(*fetch(address(tmp_path / "a b.csv"), tmp_path / "out", year="source_capture"))
    assert manifest(tmp_path / "out")["files"]["source_capture"]["filename"] == "a b.csv"


def test_a_manifest_names_no_folder_outside_the_project(cli, tmp_path, monkeypatch):
    (tmp_path / "project/inbox").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    out = tmp_path / "project/packages/sales"
    for year, name in enumerate(("outside.csv", "project/inbox/inside.csv"), 2024):
        (tmp_path / name).write_bytes(CSV)
        cli(*fetch((tmp_path / name).as_uri(), out, year=year))
    addresses = [entry["source_url"] for entry in manifest(out)["files"].values()]
    assert addresses == ["outside.csv", "../../inbox/inside.csv"]


def test_changed_bytes_never_replace_a_checksum(cli, publisher, tmp_path):
    url = f"{publisher.url}/data.csv"
    package, store = tmp_path / "package", ["--upload-r2", "--store", tmp_path / "store"]
    first = cli(*fetch(url, package, *store))
    before = contents(package)
    publisher.data = REVISED
    assert "--record-revision" in cli.refuses(*fetch(url, package))
    assert "--filename" in cli.refuses(*fetch(url, package, year=2026))
    assert contents(package) == before

    second = cli(*fetch(url, package, "--record-revision", *store))
    entry = manifest(package)["files"][2025]
    assert (package / "data.csv").read_bytes() == CSV
    assert (package / entry["filename"]).read_bytes() == REVISED
    assert [each["sha256"] for each in entry["revisions"]] == [SHA256]
    assert [each["key"] for each in entry["storage"]["previous_r2"]] == [first["key"]]
    assert entry["storage"]["r2"]["key"] == second["key"] != first["key"]


@pytest.mark.parametrize(
    ("path", "more", "message"),
    [
        ("/missing.csv", [], "HTTP 404"),
        ("/huge.csv", [], "larger than the limit"),
        ("/cut.csv", [], "closed early"),
        ("/", [], "give --filename"),
        ("/manifest.yaml", [], "give --filename"),
        ("/..%2Fdata.csv", [], "plain name"),
        ("/data.csv", ["--filename", "../data.csv"], "plain name"),
        ("/data.csv", ["--source-id", "a/b"], "plain name"),
    ],
)
def test_a_failed_fetch_writes_nothing(cli, publisher, tmp_path, path, more, message):
    assert message in cli.refuses(*fetch(publisher.url + path, tmp_path / "out", *more))
    assert not list(tmp_path.iterdir())


def test_a_download_of_unknown_length_stops_at_the_limit(cli, publisher, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    assert "larger than" in cli.refuses(*fetch(f"{publisher.url}/endless.csv", tmp_path))


def test_secrets_in_an_address_are_sent_and_never_kept(cli, publisher, tmp_path):
    url = publisher.url.replace("//", "//me:planted@") + "/{}.csv?api_key=planted&v=2"
    assert "planted" not in cli.refuses(*fetch(url.format("missing"), tmp_path))
    assert "planted" not in cli.text(*fetch(url.format("data"), tmp_path))
    assert publisher.requests[-1] == ("/data.csv?api_key=planted&v=2", "Basic bWU6cGxhbnRlZA==")
    assert manifest(tmp_path)["files"][2025]["source_url"] == f"{publisher.url}/data.csv?v=2"


def test_a_missing_file_comes_from_the_cache_or_the_publisher(
    cli, publisher, tmp_path, monkeypatch
):
    package = write_package(tmp_path / "package", entry={"source_url": f"{publisher.url}/x"})
    (package / "data.csv").unlink()
    cached = tmp_path / "cache" / SHA256 / "data.csv"
    monkeypatch.setenv("LEDGER_SOURCE_ARTIFACT_CACHE_DIR", str(tmp_path / "cache"))
    assert "LEDGER_SOURCE_ARTIFACT_FETCH=1" in cli.refuses("validate-package", package)
    assert not publisher.requests

    monkeypatch.setenv("LEDGER_SOURCE_ARTIFACT_FETCH", "1")
    publisher.data = REVISED
    assert "not the file the manifest records" in cli.refuses("validate-package", package)
    assert not cached.exists()

    publisher.data = CSV
    assert cli("validate-package", package) == cli("validate-package", package)
    assert (cached.read_bytes(), len(publisher.requests)) == (CSV, 2)
    cached.write_bytes(REVISED)
    assert str(cached) in cli.refuses("validate-package", package)
