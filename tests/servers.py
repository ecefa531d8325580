"""Throwaway database servers on loopback. Each yields a superuser's URL."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

PASSWORD = "planted-pw-7c1f"


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def not_installed(what):
    if os.environ.get("LEDGER_REQUIRE_SERVERS") == "1":
        pytest.fail(f"{what} is not installed, and LEDGER_REQUIRE_SERVERS=1", pytrace=False)
    pytest.skip(f"{what} is not installed")


def find_program(name, *folders):
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, folders)])
    return shutil.which(name, path=path) or not_installed(name)


def import_driver(name):
    try:
        return __import__(name)
    except ImportError:
        return not_installed(name)


@contextmanager
def server_home():
    """A folder, and the subprocess options to run in it. Neither server will run as root."""
    with tempfile.TemporaryDirectory(prefix="ledger-server-") as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        yield Path(folder), options


def prepare(command, options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def serving(command, options, connect, stop_signal, patience=60):
    """Runs the server from when `connect` succeeds until the block ends."""
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + patience
            while True:
                try:
                    connect().close()
                    break
                except Exception:
                    if server.poll() is not None or time.monotonic() > deadline:
                        log.seek(0)
                        pytest.fail(f"{command[0]} did not start:\n{log.read()}")
                    time.sleep(0.05)
            yield
        finally:
            server.send_signal(stop_signal)
            server.wait()


@contextmanager
def postgres_server():
    psycopg = import_driver("psycopg")
    initdb = find_program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1])
    with server_home() as (home, options):
        (home / "password").write_text(PASSWORD)
        (home / "password").chmod(0o644)
        flags = "-D data -U postgres -A scram-sha-256 --pwfile=password -E UTF8 --no-locale -N"
        prepare([initdb, *flags.split()], options)
        port = free_port()
        url = f"postgresql://postgres:{PASSWORD}@127.0.0.1:{port}/postgres"
        flags = f"-D data -h 127.0.0.1 -p {port} -F -c unix_socket_directories="
        command = [Path(initdb).resolve().with_name("postgres"), *flags.split()]
        with serving(command, options, lambda: psycopg.connect(url), signal.SIGQUIT):
            yield url


@contextmanager
def mariadb_server():
    pymysql = import_driver("pymysql")
    mariadbd = find_program("mariadbd", "/usr/sbin")
    install = find_program("mariadb-install-db")
    with server_home() as (home, options):
        common = ["--no-defaults", f"--datadir={home}/data", "--innodb-log-file-size=8M"]
        prepare([install, *common, "--skip-test-db"], options)
        (home / "init.sql").write_text(
            "CREATE DATABASE ledger;\n"
            f"CREATE USER admin@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
            "GRANT ALL ON *.* TO admin@'127.0.0.1' WITH GRANT OPTION;\n"
        )
        (home / "init.sql").chmod(0o644)
        port = free_port()
        flags = (
            f"--bind-address=127.0.0.1 --port={port} --socket=socket --init-file={home}/init.sql"
            " --skip-name-resolve --character-set-server=utf8mb4 --innodb-flush-log-at-trx-commit=0"
        )

        def connect():
            return pymysql.connect(host="127.0.0.1", port=port, user="admin", password=PASSWORD)

        with serving([mariadbd, *common, *flags.split()], options, connect, signal.SIGKILL):
            yield f"mysql://admin:{PASSWORD}@127.0.0.1:{port}/ledger"


@contextmanager
def spark_connect_server():
    home = Path(import_driver("pyspark").__file__).parent
    find_program("java")
    port = free_port()
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": "false",
    }
    command = [
        home / "bin" / "spark-submit",
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
        *("--master", "local[2]"),
        *(f"--conf={name}={value}" for name, value in settings.items()),
    ]
    environment = os.environ | {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}

    def connect():
        return socket.create_connection(("127.0.0.1", port))

    with (
        tempfile.TemporaryDirectory(prefix="ledger-server-") as folder,
        serving(command, {"cwd": folder, "env": environment}, connect, signal.SIGKILL, 300),
    ):
        yield f"sc://127.0.0.1:{port}"


class Relay:
    """Stands between a client and one of these servers, so that a test can break the line."""

    def __init__(self, url):
        port = urlsplit(url).port
        self._server = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self._silent = False
        self.url = url.replace(f":{port}", f":{self._listener.getsockname()[1]}")
        threading.Thread(target=self._accept, daemon=True).start()

    def go_silent(self):
        self._silent = True

    def close(self):
        for end in self._sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(self._server)
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self._silent:
                    target.sendall(data)
            if not self._silent:
                target.shutdown(socket.SHUT_WR)
