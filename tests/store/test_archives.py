"""Publishing and restoring, in a folder and on an S3 server."""

import hashlib
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import obstore
import pytest
import yaml

from pytest_ledger.errors import LedgerError
from pytest_ledger.store.archive import open_archive
from tests.sources.packages import CSV, contents, write_package
from tests.store.conftest import SECRET_KEY

RAW_KEY = f"raw/shop/sales/2025/{hashlib.sha256(CSV).hexdigest()}/data.csv"


def archive(store, name):
    return open_archive(str(store), f"ledger-{name}", name)


def test_an_object_is_written_once(store):
    raw = archive(store, "raw")
    key = raw.key("a b#é:c%20")
    assert [raw.put(key, b"one"), raw.put(key, b"one")] == [True, False]
    with pytest.raises(LedgerError, match="holds other bytes"):
        raw.put(key, b"two")
    assert (raw.keys(), raw.read(key)) == ([key], b"one")


def test_a_build_comes_back_whole_and_can_be_built_again(cli, store, package, build, tmp_path):
    [published] = cli("publish-raw", "--root", tmp_path)["files"]
    assert published["key"].endswith(RAW_KEY)
    first = cli("publish-derived", "--dir", build)
    folder = first["build_id"] if "://" in store else first["build_id"].replace(":", "_")
    assert first["uri"].endswith(f"ledger-derived/derived/shop/sales/2025/{folder}")
    assert first["uploaded"] == len(contents(build))
    assert cli("publish-derived", "--dir", build) == first | {"uploaded": 0}
    assert cli("publish-raw", "--root", tmp_path)["files"] == [published | {"uploaded": False}]

    [listed] = cli("restore")["builds"]
    cli("restore", listed["build_id"].rpartition(":")[2][:8], "--out", "back")
    assert contents(tmp_path / "back/build") == contents(build)
    assert cli("build-suite", "back/raw", "--out", "again")["build_id"] == first["build_id"]


def test_the_default_store_is_a_folder_with_two_archives(cli, package, build, tmp_path):
    (package / "manifest.yaml").write_text("# Mine.\n" + (package / "manifest.yaml").read_text())
    cli("publish-raw")
    cli("export-db-tables", "--db", build / "ledger.db", "--out", build / "mirror")
    build_id = cli("publish-derived", "--dir", build)["build_id"]
    stored = contents(tmp_path / ".ledger/store")
    assert stored[f"ledger-raw/{RAW_KEY}"] == CSV
    folder = f"ledger-derived/derived/shop/sales/2025/{build_id.replace(':', '_')}"
    assert f"{folder}/mirror/aggregate_facts.jsonl" in stored
    assert not [name for name in stored if ":" in name]  # which Windows refuses
    manifest = (package / "manifest.yaml").read_text()
    assert manifest.startswith("# Mine.\n")
    assert tmp_path.name not in manifest
    assert yaml.safe_load(manifest)["files"][2025]["storage"]["r2"]["key"] == RAW_KEY


def test_two_buckets(cli, new_bucket, package, build):
    raw, derived = new_bucket(), new_bucket()
    [published] = cli("publish-raw", package, "--store", "r2://", "--r2-bucket", raw)["files"]
    assert published["uri"] == f"r2://{raw}/{RAW_KEY}"
    both = ["--store", "r2://", "--r2-bucket", derived, "--r2-prefix", "d", "--raw-bucket", raw]
    report = cli("publish-derived", "--dir", build, *both)
    assert report["uri"].startswith(f"r2://{derived}/d/shop/")
    assert cli("restore", report["build_id"], "--out", "back", *both)["kind"] == "source_package"


def test_a_manifest_with_no_package_id_a_label_and_another_name(cli, tmp_path):
    artifact = {"artifact_year": "source_capture", "manifest": "files.yaml"}
    keys = {"year": "source_capture", "artifact": artifact, "entry": {"year": 2025}}
    package = write_package(tmp_path / "package", **keys)
    manifest = (package / "manifest.yaml").rename(package / "files.yaml")
    manifest.write_text(manifest.read_text().replace("package_id: sales\n", ""))
    assert "belongs to sales" in cli.refuses("publish-raw", "--package-id", "other")
    assert cli("publish-raw")["files"][0]["key"] == RAW_KEY.replace("2025", "source_capture")
    cli("build-suite", package, "--out", "build")
    assert cli("publish-derived", "--dir", "build")["raw_archived"]
    (package / "source_package.yaml").unlink()
    assert "give --package-id" in cli.refuses("publish-raw", "--manifest", "files.yaml")


def test_a_manifest_apart_from_its_spec_takes_its_ids_from_it(cli, tmp_path):
    where = {"resource_package": "db", "resource_directory": "data/shop"}
    data = write_package(tmp_path / "db/data/shop", artifact=where)
    (tmp_path / "packages/shop").mkdir(parents=True)
    (data / "source_package.yaml").rename(tmp_path / "packages/shop/source_package.yaml")
    manifest = data / "manifest.yaml"
    manifest.write_text(manifest.read_text().replace("package_id: sales\n", ""))
    assert cli("publish-raw", "--root", "db/data")["files"][0]["key"] == RAW_KEY
    cli("build-suite", "sales", "--out", "build")
    assert cli("publish-derived", "--dir", "build")["raw_archived"]


def test_nothing_is_published_unless_it_matches_its_checksums(cli, package, build, tmp_path):
    (write_package(tmp_path / "second") / "data.csv").write_bytes(b"typed by hand")
    assert "not the file the manifest records" in cli.refuses("publish-raw")
    assert "built for 2025" in cli.refuses("publish-derived", "--dir", build, "--year", 2024)
    assert "not x" in cli.refuses("publish-derived", "--dir", build, "--build-id", "x")
    assert "plain name" in cli.refuses("publish-derived", "--dir", build, "--source-id", "..")
    (build / "facts.jsonl").write_text("{}")
    assert "has changed" in cli.refuses("publish-derived", "--dir", build)
    assert contents(tmp_path / ".ledger") == {}


def test_a_published_build_takes_no_more_files(cli, build, tmp_path):
    cli("publish-derived", "--dir", build)
    before = contents(tmp_path / ".ledger")
    cli("export-db-tables", "--db", build, "--out", build / "mirror")
    assert "never changes" in cli.refuses("publish-derived", "--dir", build)
    assert contents(tmp_path / ".ledger") == before


@pytest.mark.parametrize(
    ("name", "file", "data", "message"),
    [
        ("raw", "data.csv", CSV.replace(b"10", b"11"), "does not match its checksum"),
        ("raw", "data.csv", None, "ledger publish-raw"),
        ("derived", "facts.jsonl", b"{}", "does not match its checksum"),
        ("derived", "ledger.db", None, "is missing"),
        ("derived", "_complete.json", None, "no complete build"),
        ("derived", "_complete.json", b"[", "is damaged"),
        ("derived", "_complete.json", b'{"format": "v2"}', "has the format v2"),
        (
            "derived",
            "_complete.json",
            b'{"format": "ledger.published_build.v1", "files": [{"path": "../../x"}]}',
            "stay inside",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_restore_refuses_a_damaged_archive(cli, store, package, build, name, file, data, message):
    cli("publish-raw", package)
    build_id = cli("publish-derived", "--dir", build)["build_id"]
    damaged = archive(store, name)
    [key] = [key for key in damaged.keys() if key.endswith(f"/{file}")]  # noqa: SIM118
    obstore.put(damaged.store, key, data) if data else obstore.delete(damaged.store, key)
    assert message in cli.refuses("restore", build_id, "--out", "back")
    assert not list(build.parent.glob("*back*"))


def test_restore_from_the_wrong_folder_creates_nothing(cli, tmp_path):
    assert "no archive at" in cli.refuses("restore", "--store", "typo")
    assert not list(tmp_path.iterdir())


def test_s3_without_keys_says_what_to_set(cli, package, monkeypatch):
    monkeypatch.setattr("pytest_ledger.store.archive.S3Store", None)  # no client may be made
    assert "AWS_ACCESS_KEY_ID" in cli.refuses("publish-raw", package, "--store", "s3://bucket")


def test_s3_errors_are_one_line_with_no_key(cli, use_s3, s3_endpoint, package, build):
    use_s3(s3_endpoint)
    assert "NoSuchBucket" in cli.refuses("publish-raw", package, "--store", "s3://absent")
    assert "NoSuchBucket" in cli.refuses("restore", "--store", "s3://absent")
    assert SECRET_KEY not in cli.refuses("restore", "--store", f"s3://me:{SECRET_KEY}@absent")
    use_s3(s3_endpoint.replace("//", f"//me:{SECRET_KEY}@"))
    assert SECRET_KEY not in cli.refuses("restore", "--store", "s3://absent")


def test_manifests_of_any_name_are_found_through_their_specs(cli, tmp_path, monkeypatch):
    for name in ("a", "b", "lost"):
        where = {"resource_package": "db", "resource_directory": "data", "manifest": f"{name}.yaml"}
        spec = write_package(tmp_path / "packages" / name, artifact=where, top={"package_id": name})
        text = (spec / "manifest.yaml").read_text().replace("package_id: sales\n", "")
        (spec / "manifest.yaml").unlink()
        (tmp_path / "db/data").mkdir(parents=True, exist_ok=True)
        (spec / "data.csv").replace(tmp_path / "db/data/data.csv")
        if name != "lost":
            (tmp_path / f"db/data/{name}.yaml").write_text(text)

    def packages(*arguments, code=0):
        report = cli("publish-raw", *arguments, code=code)
        assert ["lost.yaml is missing" in each for each in report["skipped"]] == [True] * code
        return [each["key"].split("/")[2] for each in report["files"]]

    assert packages("db/data") == packages(code=1) == ["a", "b"]
    assert packages("packages/b") == packages("--manifest", "b.yaml") == ["b"]
    monkeypatch.chdir(tmp_path / "db")
    assert packages(tmp_path, code=1) == ["a", "b"]


def test_an_unused_entry_blocks_nothing(cli, package):
    manifest = yaml.safe_load((package / "manifest.yaml").read_text())
    entry = manifest["files"][2025]
    manifest["files"] |= {
        "no_address": {key: entry[key] for key in ("filename", "sha256", "size_bytes")},
        "no_checksum": {"filename": "notes.txt"},
        "no_file": entry | {"filename": "gone.csv", "sha256": "a" * 64},
    }
    (package / "manifest.yaml").write_text(yaml.safe_dump(manifest, sort_keys=False))
    assert cli("build-suite", package, "--out", "build")["valid"]
    names = ["--source-id", "shop", "--package-id", "sales", "--year", 2026]
    cli("fetch-artifact", "--url", package / "data.csv", "--out-dir", package, *names)
    report = cli("publish-raw")
    assert [each["year"] for each in report["files"]] == ["2025", "no_address", "2026"]
    no_checksum, no_file = report["unused"]
    assert "files.no_checksum.sha256 is missing" in no_checksum
    assert "gone.csv is missing" in no_file
    (package / "manifest.yaml").write_text(yaml.safe_dump(manifest).replace("no_file", "2024"))
    assert "gone.csv is missing" in cli("publish-raw", code=1)["skipped"][0]


def test_a_build_reads_the_raw_archive_before_the_publisher(
    cli, store, package, build, tmp_path, monkeypatch
):
    (package / "data.csv").rename("kept.csv")
    assert "or the raw archive" in cli.refuses("validate-package", package)
    (tmp_path / "kept.csv").rename(package / "data.csv")
    cli("publish-raw", package)
    (package / "data.csv").unlink()
    monkeypatch.setenv("LEDGER_SOURCE_ARTIFACT_FETCH", "1")
    monkeypatch.setattr("pytest_ledger.sources.download.download", None)
    cli("build-suite", package, "--out", "again")
    assert contents(tmp_path / "again") == contents(build)
    assert cli("publish-raw", package)["files"][0]["uploaded"] is False

    other = write_package(tmp_path / "other", year=2024)  # the same bytes, under another key
    (other / "data.csv").unlink()
    assert cli("validate-package", other)["valid"]
    raw = archive(store, "raw")
    obstore.put(raw.store, *raw.keys(), CSV.replace(b"10", b"11"))
    assert "archived data.csv is not the file" in cli.refuses("validate-package", package)


class NoListing(BaseHTTPRequestHandler):
    """Stands before an S3 server, and answers as Amazon does to keys without s3:ListBucket."""

    def do_GET(self):
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        upstream = HTTPConnection(self.server.upstream)
        upstream.request(self.command, self.path, sent, dict(self.headers))
        answer = upstream.getresponse()
        status, headers, body = answer.status, answer.getheaders(), answer.read()
        if status == 404 or "list-type" in self.path:
            status, headers, body = 403, [], b"<Error><Code>AccessDenied</Code></Error>"
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_PUT = do_GET


def test_keys_that_may_not_list_can_publish(cli, new_bucket, use_s3, s3_endpoint, package, build):
    store = ["--store", f"s3://{new_bucket()}"]
    with ThreadingHTTPServer(("127.0.0.1", 0), NoListing) as server:
        server.upstream = s3_endpoint.removeprefix("http://")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        use_s3(f"http://127.0.0.1:{server.server_port}")
        assert not cli("publish-derived", "--dir", build, *store)["raw_archived"]
        cli("publish-raw", package, *store)
        again = cli("publish-derived", "--dir", build, *store)
        assert (again["uploaded"], again["raw_archived"]) == (0, True)
        (package / "data.csv").unlink()
        assert cli("validate-package", package, *store)["valid"]
        assert "AccessDenied" in cli.refuses("restore", *store)
        server.shutdown()
