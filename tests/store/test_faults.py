"""Kills, a full disk, a lost connection and commands that race."""

import itertools
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_ledger.cli import main
from pytest_ledger.errors import LedgerError
from pytest_ledger.store.archive import Archive
from tests import servers
from tests.sources.packages import CSV, contents, write_package

# Forks a command for each line of input, and kills it at that many file operations.
KILLER = """
import os, signal, sys
import pytest_ledger.store.package_build, pytest_ledger.sources.parsers.delimited, ctypes
from pytest_ledger.cli import main

for line in sys.stdin:
    left = int(line)
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue

    def count(event, arguments):
        global left
        changes = event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "sqlite3.connect")
        if changes or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            left -= 1
            if not left:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.stdout = sys.stderr
    sys.addaudithook(count)
    os._exit(main(sys.argv[1:]))
"""


def ledger(*arguments, **options):
    command = [sys.executable, "-m", "pytest_ledger", *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def race(*arguments):
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(lambda _: ledger(*arguments), range(3)))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux swaps folders in one step")
def test_a_kill_at_any_step_of_a_build_leaves_the_old_one_or_the_new(cli, package, build, tmp_path):
    old = shutil.copytree(build, tmp_path / "old")
    write_package(package, CSV.replace(b"10", b"11"))
    cli("build-suite", package, "--out", "new")
    versions = [contents(old), contents(tmp_path / "new")]
    rebuild = ["build-suite", package, "--out", build, "--replace"]
    seen = set()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLER, *rebuild], **pipes) as killer:
        for step in itertools.count(1):
            shutil.rmtree(build)
            shutil.copytree(old, build)
            print(step, file=killer.stdin, flush=True)
            if (code := int(killer.stdout.readline())) != -signal.SIGKILL:
                break
            seen.add(versions.index(contents(build)))
            cli(*rebuild)
            assert contents(build) == versions[1]
            assert not list(tmp_path.glob(".*"))
    assert (code, seen) == (0, {0, 1})


@pytest.mark.parametrize("room", [100, 50_000], ids=["a file", "the database"])
def test_a_full_disk_keeps_the_old_build(cli, package, build, tmp_path, room, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # or it would be cut short too
    before = contents(tmp_path)
    done = ledger(
        *("build-suite", package, "--out", build, "--replace"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert contents(tmp_path) == before


def test_a_full_store_holds_no_half_object(cli, package, build, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    done = ledger(
        *("publish-derived", "--dir", build),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cli("restore")["builds"] == []
    assert cli("publish-derived", "--dir", build)["uploaded"] >= 1


@pytest.mark.parametrize("objects", [0, 5, None], ids=["first", "midway", "marker"])
def test_an_interrupted_publish_is_not_complete_and_can_be_run_again(
    cli, store, package, build, monkeypatch, objects
):
    put, count = Archive.put, itertools.count()
    allowed = len(contents(build)) if objects is None else objects

    def failing_put(self, key, data):
        if next(count) >= allowed:
            raise LedgerError("lost")
        return put(self, key, data)

    cli("publish-raw", package)
    with monkeypatch.context() as patch:
        patch.setattr(Archive, "put", failing_put)
        cli.refuses("publish-derived", "--dir", build)
    assert cli("restore")["builds"] == []
    report = cli("publish-derived", "--dir", build)
    assert report["uploaded"] == report["files"] - allowed
    cli("restore", report["build_id"], "--out", "back")


def test_a_server_that_is_gone_gets_one_line(cli, use_s3, package):
    use_s3(f"http://127.0.0.1:{servers.free_port()}")
    before = contents(package)
    assert "s3://bucket/ledger-raw/raw/" in cli.refuses(
        "publish-raw", package, "--store", "s3://bucket"
    )
    assert contents(package) == before


def test_ctrl_c_leaves_no_draft(cli, package, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("pytest_ledger.store.package_build.finish", interrupt)
    assert main(["build-suite", "package", "--out", "build"]) == 130
    assert [path.name for path in tmp_path.iterdir()] == ["package"]


def test_racing_builders_leave_one_whole_build(cli, package, build, tmp_path):
    racers = race("build-suite", package, "--out", "raced", "--replace")
    assert [done.stderr for done in racers] == [""] * 3
    assert contents(tmp_path / "raced") == contents(build)


def test_racing_publishers_all_succeed(cli, store, package, build, tmp_path):
    racers = race("publish-raw", package) + race("publish-derived", "--dir", build)
    assert [done.stderr for done in racers] == [""] * 6
    [published] = cli("restore")["builds"]
    cli("restore", published["build_id"], "--out", "back")
    assert contents(tmp_path / "back/build") == contents(build)


def test_racing_loaders_load_once(cli, empty_database, build):
    cli("export-db-tables", "--db", build, "--out", "mirror")
    racers = race("migrate-registry") + race("load-supabase-mirror", "--dir", "mirror")
    assert [done.stderr for done in racers] == [""] * 6
    assert sum('"loaded"' in done.stdout for done in racers) == 1
