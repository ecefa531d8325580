"""The warehouse that a dbt project's `profiles.yml` names. No message quotes a value from it."""

import json
import os
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic.dbt.manifest import entries, last_run
from pytest_ledger.semantic.dbt.project import Project, dbt_variable, read_dbt_yaml, rendered
from pytest_ledger.text import did_you_mean

_BY_HAND = "name the warehouse with --db (in pytest, --ledger-db)"


@dataclass(frozen=True)
class Connection:
    db: str = field(repr=False)
    arguments: dict[str, str] = field(default_factory=dict, repr=False)  # that no URL can carry


class _Unsupported(Exception):
    """With what a target has, that we cannot connect by."""


class _Target:
    """One of a profile's outputs. Its fields are rendered when they are read."""

    def __init__(self, fields: dict[str, Any], file: Path, folder: Path) -> None:
        self._fields, self._file, self._folder = fields, file, folder

    def raw(self, name: str) -> Any:
        return rendered(self._fields.get(name), self._file, name)

    def get(self, *names: str) -> str:
        """The first of these that is set, since dbt has several names for many fields."""
        return next((str(v) for v in map(self.raw, names) if v not in (None, "")), "")

    def need(self, *names: str) -> str:
        if value := self.get(*names):
            return value
        raise _Unsupported(f"no `{names[0]}`")

    def flag(self, name: str, default: bool = False) -> bool:
        return (self.get(name) or str(default)).lower() in ("true", "1", "yes")

    def path(self, text: str) -> str:
        """dbt is run in the project's folder, so a relative path starts there."""
        return text and str(self._folder / os.path.expanduser(text))

    def only(self, name: str, *known: str) -> None:
        if self.get(name).lower() not in ("", *known):
            raise _Unsupported(f"a `{name}` other than {' or '.join(known)}")

    def url(self, scheme: str, host: str, path: list[str], /, **options: str) -> str:
        user, password = self.get("user", "username", "UID"), self.get("password", "pass", "PWD")
        port = self.get("port")
        return _url(scheme, user, password, quote(host, safe=""), port, path, options)


def connection_of(project: Project, target: str | None, profiles_dir: str | None) -> Connection:
    file = _profiles_file(project, profiles_dir)
    profiles = read_dbt_yaml(file)
    name = str(dbt_variable("PROFILE") or project.setting("profile", ""))
    if not (outputs := entries(profiles.get(name), "outputs")):
        hint = did_you_mean(name, map(str, profiles))
        raise LedgerError(f"{file} has no outputs for the project's profile {name!r}{hint}")
    # The compiled SQL names the tables of the target that it was compiled for.
    last = last_run(project.manifest)
    compiled_for = last.get("args", {}).get("target")
    asked = target or dbt_variable("TARGET") or compiled_for
    if not asked or (last and not compiled_for):
        usual = str(rendered(profiles[name].get("target"), file, "target") or "default")
        asked, compiled_for = asked or usual, usual if last else None
    if asked not in outputs:
        known = ", ".join(map(str, outputs))
        raise LedgerError(f"{file}: the profile {name} has no target {asked!r}; it has {known}")
    if compiled_for not in (None, asked):
        raise LedgerError(
            f"{project.manifest} was compiled for the target {compiled_for}; "
            f"run `dbt compile --target {asked}`"
        )
    output = _Target(outputs[asked], file, project.folder)
    try:
        if (adapter := output.need("type").lower()) not in _ADAPTERS:
            raise _Unsupported(f"the type {adapter}, which has no engine here")
        found = _ADAPTERS[adapter](output)
    except _Unsupported as what:
        raise LedgerError(f"{file}: the target {asked} has {what}; {_BY_HAND}") from None
    return found if isinstance(found, Connection) else Connection(found)


def _profiles_file(project: Project, given: str | None) -> Path:
    named = given or dbt_variable("PROFILES_DIR")
    folders = [Path(named)] if named else [project.folder, Path.home() / ".dbt"]
    for folder in folders:
        if (file := folder / "profiles.yml").is_file():
            return file
    raise LedgerError(
        f"there is no profiles.yml in {' or '.join(map(os.path.abspath, folders))}; name its "
        f"folder with --profiles-dir, or {_BY_HAND}"
    )


def _url(
    scheme: str,
    user: str,
    password: str,
    host: str,
    port: str,
    path: list[str],
    options: dict[str, str],
) -> str:
    secret = f":{quote(password, safe='')}" if password else ""
    who = f"{quote(user, safe='')}{secret}@" if user or secret else ""
    place = "".join(f"/{quote(name, safe='')}" for name in path if name)
    query = urlencode({name: value for name, value in options.items() if value}, quote_via=quote)
    port = f":{quote(port, safe='')}" if port else ""
    return f"{scheme}://{who}{host}{port}{place}{f'?{query}' if query else ''}"


def _duckdb(target: _Target) -> str:
    path = target.get("path")
    is_elsewhere = "://" in path or path.startswith((":memory:", "md:", "motherduck:", "ducklake:"))
    if not path or is_elsewhere:
        raise _Unsupported("a `path` that is no file on this machine")
    return target.path(path)


def _sqlite(target: _Target) -> str:
    files = target.raw("schemas_and_paths")
    if not isinstance(files, dict) or "main" not in files:
        raise _Unsupported("no `main` among its `schemas_and_paths`")
    return target.path(str(files["main"]))


def _postgres(target: _Target) -> str:
    settings = {name: target.get(name).replace(" ", "\\ ") for name in ("role", "search_path")}
    return target.url(
        "postgresql",
        target.need("host"),
        [target.need("dbname", "database")],
        sslmode=target.get("sslmode"),
        options=" ".join(f"-c {name}={value}" for name, value in settings.items() if value),
        **{name: target.path(target.get(name)) for name in ("sslcert", "sslkey", "sslrootcert")},
    )


def _redshift(target: _Target) -> str:
    target.only("method", "database")
    database = target.need("dbname", "database")
    return target.url("redshift+redshift_connector", target.need("host"), [database])


def _mysql(target: _Target) -> str:
    host, socket = target.get("server", "host") or "localhost", target.get("unix_socket")
    return target.url("mysql", host, [target.need("schema", "database")], unix_socket=socket)


def _snowflake(target: _Target) -> Connection:
    options = {name: target.get(name) for name in ("warehouse", "role", "authenticator")}
    place = [target.need("database"), target.get("schema")]
    arguments = {
        "private_key_file": target.path(target.get("private_key_path")),
        "private_key_file_pwd": target.get("private_key_passphrase"),
        "token": target.get("token"),
    }
    if key := target.get("private_key"):
        if "ENCRYPTED" in key or arguments["private_key_file_pwd"]:
            raise _Unsupported(
                "an encrypted `private_key`, where only a `private_key_path` will do"
            )
        # The connector takes base64 DER, which is a PEM key without its first and last lines.
        arguments["private_key"] = "".join(key.split("-----")[2 if "-----" in key else 0].split())
    return Connection(
        target.url("snowflake", target.need("account"), place, **options),
        {name: value for name, value in arguments.items() if value},
    )


def _bigquery(target: _Target) -> str:
    target.only("method", "oauth", "service-account", "service-account-json")
    if target.get("impersonate_service_account"):
        raise _Unsupported("an `impersonate_service_account`")
    key = target.raw("keyfile_json")
    key_text = key if isinstance(key, str) else json.dumps(key)
    return target.url(
        "bigquery",
        target.need("project", "database"),
        [target.get("dataset", "schema")],
        location=target.get("location"),
        billing_project_id=target.get("execution_project"),
        maximum_bytes_billed=target.get("maximum_bytes_billed"),
        credentials_path=target.path(target.get("keyfile")),
        credentials_base64=b64encode(key_text.encode()).decode() if key else "",
    )


def _databricks(target: _Target) -> str:
    options = {
        "http_path": target.need("http_path"),
        "catalog": target.get("catalog", "database"),
        "schema": target.get("schema"),
    }
    host = quote(target.need("host").removeprefix("https://").rstrip("/"), safe="")
    return _url("databricks", "token", target.need("token"), host, "", [], options)


def _trino(target: _Target) -> str:
    target.only("method", "none", "ldap", "jwt")
    place = [target.need("database", "catalog"), target.get("schema")]
    return target.url("trino", target.need("host"), place, access_token=target.get("jwt_token"))


def _clickhouse(target: _Target) -> str:
    target.only("driver", "http")
    host, secure = target.get("host") or "localhost", "true" * target.flag("secure")
    return target.url("clickhousedb", host, [target.get("schema")], secure=secure)


def _sqlserver(target: _Target) -> str:
    target.only("authentication", "sql")
    return target.url(
        "mssql+pyodbc",
        target.need("server", "host"),
        [target.need("database")],
        driver=target.need("driver"),
        Encrypt="yes" if target.flag("encrypt", True) else "no",
        TrustServerCertificate="yes" * target.flag("trust_cert"),
        Trusted_Connection="yes" * target.flag("windows_login"),
    )


def _athena(target: _Target) -> str:
    options = {
        "s3_staging_dir": target.get("s3_staging_dir"),
        "work_group": target.get("work_group"),
        "catalog_name": target.get("database", "catalog"),
        "profile_name": target.get("aws_profile_name"),
        "aws_session_token": target.get("aws_session_token"),
    }
    key, secret = target.get("aws_access_key_id"), target.get("aws_secret_access_key")
    host = f"athena.{quote(target.need('region_name'), safe='')}.amazonaws.com"
    return _url("awsathena+rest", key, secret, host, "443", [target.get("schema")], options)


def _spark(target: _Target) -> str:
    parameters = target.raw("server_side_parameters")
    remote = parameters.get("spark.remote") if isinstance(parameters, dict) else None
    remote = str(remote or os.environ.get("SPARK_REMOTE"))
    if target.get("method") != "session" or not remote.startswith("sc://"):
        raise _Unsupported("no Spark Connect session")
    return remote


_ADAPTERS: dict[str, Callable[[_Target], str | Connection]] = {
    "athena": _athena,
    "bigquery": _bigquery,
    "clickhouse": _clickhouse,
    "databricks": _databricks,
    "duckdb": _duckdb,
    "mariadb": _mysql,
    "mysql": _mysql,
    "postgres": _postgres,
    "redshift": _redshift,
    "snowflake": _snowflake,
    "spark": _spark,
    "sqlite": _sqlite,
    "sqlserver": _sqlserver,
    "trino": _trino,
}
