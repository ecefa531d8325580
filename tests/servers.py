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
from queue import SimpleQueue
from urllib.parse import urlsplit

import pytest

PASSWORD = "planted-pw-7c1f"

# Snowflake's connector would ask the cloud providers' metadata addresses where it is running.
os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"
FAKESNOW_ARGUMENTS = {"protocol": "http", "session_parameters": {"CLIENT_TELEMETRY_ENABLED": False}}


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
def pgbouncer(url, pool_size):
    """A pooler in transaction mode, in front of the PostgreSQL at `url`."""
    psycopg = import_driver("psycopg")
    program = find_program("pgbouncer", "/usr/sbin")
    port, behind = free_port(), urlsplit(url).port
    with server_home() as (home, options):
        files = {
            "users": f'"postgres" "{PASSWORD}"\n',
            "pool.ini": f"[databases]\n* = host=127.0.0.1 port={behind}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            f"pool_mode = transaction\ndefault_pool_size = {pool_size}\n",
        }
        for name, text in files.items():
            (home / name).write_text(text)
            (home / name).chmod(0o644)
        pooled = url.replace(f":{behind}", f":{port}")
        command = [program, "pool.ini"]
        with serving(command, options, lambda: psycopg.connect(pooled), signal.SIGKILL):
            yield pooled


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


@contextmanager
def trino_server():
    """Trino with only its memory connector. TRINO_HOME is the folder that holds lib/ and plugin/."""
    trino = import_driver("trino")
    java = find_program("java")
    installed = Path(os.environ.get("TRINO_HOME") or not_installed("Trino (set TRINO_HOME)"))
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="ledger-server-") as folder:
        home = Path(folder)
        (home / "etc" / "catalog").mkdir(parents=True)
        (home / "etc" / "catalog" / "memory.properties").write_text("connector.name=memory\n")
        (home / "etc" / "config.properties").write_text(
            f"coordinator=true\nhttp-server.http.port={port}\nplugin.dir={home}/plugin\n"
            f"discovery.uri=http://127.0.0.1:{port}\nweb-ui.enabled=false\n"
            "query.min-expire-age=5s\nquery.max-history=10\n"
        )
        (home / "plugin").mkdir()
        (home / "plugin" / "memory").symlink_to(installed / "plugin" / "memory")
        flags = (
            "-Xmx3G -XX:TieredStopAtLevel=1 -Djdk.attach.allowAttachSelf=true"
            " -Dnode.environment=test -Dnode.id=a -Dnode.bind-ip=127.0.0.1"
            " -Dnode.internal-address=127.0.0.1 -Dconfig=etc/config.properties"
        )
        command = [java, *flags.split(), "-cp", f"{installed}/lib/*", "io.trino.server.TrinoServer"]

        def connect():
            connection = trino.dbapi.connect("127.0.0.1", port, "ledger")
            connection.cursor().execute("SELECT * FROM system.runtime.nodes").fetchall()
            for step in ("CREATE TABLE {} AS SELECT 1 a", "DROP TABLE {}"):
                connection.cursor().execute(step.format("memory.default.ready")).fetchall()
            return connection

        with serving(command, {"cwd": folder}, connect, signal.SIGKILL, 300):
            yield f"trino://ledger@127.0.0.1:{port}/memory"


# Version 5 of the connector wants more from a sign-in than fakesnow gives.
FAKESNOW = """
import importlib, sys, uvicorn
server = importlib.import_module("fakesnow.server")
class Answer(server.JSONResponse):
    def render(self, content):
        if "token" in (content.get("data") or {}):
            content["data"] |= {"masterToken": "dummy", "sessionId": 1}
        return super().render(content)
server.JSONResponse = Answer
uvicorn.run(server.app, host="127.0.0.1", port=int(sys.argv[1]))
"""


@contextmanager
def fakesnow_server():
    """fakesnow pins another sqlglot, so FAKESNOW_PYTHON names a Python that has it."""
    python = os.environ.get("FAKESNOW_PYTHON") or not_installed("fakesnow (set FAKESNOW_PYTHON)")
    port = free_port()

    def connect():
        return socket.create_connection(("127.0.0.1", port))

    with (
        tempfile.TemporaryDirectory(prefix="ledger-server-") as folder,
        serving([python, "-c", FAKESNOW, str(port)], {"cwd": folder}, connect, signal.SIGKILL),
    ):
        yield port


class Relay:
    """Stands between a client and one of these servers, to slow the line or break it.

    `round_trips` counts the times that a client spoke after hearing from the server.
    """

    def __init__(self, url, delay=0.0):
        port = urlsplit(url).port
        self._server = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self._silent = False
        self._heard = {}
        self.delay = delay  # seconds that each answer is held back
        self.connections = self.round_trips = 0
        self.url = url.replace(f":{port}", f":{self._listener.getsockname()[1]}")
        threading.Thread(target=self._accept, daemon=True).start()

    def go_silent(self):
        self._silent = True

    def drop_connections(self):
        for end in self._sockets:
            self._shut(end)

    def close(self):
        self._shut(self._listener)
        self.drop_connections()

    def _shut(self, end):
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
        end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(self._server)
                self._sockets += ends
                self.connections += 1
                for source, target in (ends, ends[::-1]):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    line = SimpleQueue()
                    for work, end in ((self._receive, source), (self._send, target)):
                        threading.Thread(
                            target=work, args=(end, line, ends[0]), daemon=True
                        ).start()

    def _receive(self, source, line, client):
        with suppress(OSError):
            while data := source.recv(65536):
                if source is client and self._heard.pop(client, False):
                    self.round_trips += 1
                line.put((time.monotonic() + (0 if source is client else self.delay), data))
        line.put((0, b""))

    def _send(self, target, line, client):
        with suppress(OSError):
            for due, data in iter(line.get, (0, b"")):
                time.sleep(max(0, due - time.monotonic()))
                if not self._silent:
                    if target is client:
                        self._heard[client] = True
                    target.sendall(data)
            if not self._silent:
                target.shutdown(socket.SHUT_WR)
