"""What a script's `USE` and `SET` commands have changed so far."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from urllib.parse import urlsplit

from pytest_ledger.statements.commands import parts_of
from pytest_ledger.warehouse.catalog import TableInfo

_USUAL_SCHEMAS = {"main", "public", "dbo"}
# Settings that change no query's answer. Any other is taken to change it.
_HARMLESS = re.compile(
    r"@(?!@).*|.*(?:timeout|_mem|memory|memory_limit|threads|_cost|_checks|_directory|buffers).*"
    r"|(?:client_|log_|enable_|disable_|jit|max_parallel|character_set_|default_table|s3_|"
    r"default_transaction|transaction|statistics|showplan|hive\.exec\.|spark\.sql\.adaptive).*"
    r"|names|character|characteristics|constraints|autocommit|application_name|query_tag|warehouse"
    r"|query_group|check_function_bodies|xmloption|row_security|default_with_oids|sql_notes"
    r"|escape_string_warning|synchronous_commit|session_replication_role|sql_log_bin|nocount"
    r"|sql_safe_updates|xact_abort|identity_insert|noexec|ansi_padding|ansi_warnings|arithabort"
    r"|numeric_roundabort|preserve_insertion_order|spark\.sql\.shuffle\.partitions|foreign_keys"
    r"|use_cached_result|serveroutput|echo|feedback|linesize|pagesize|define|gtid_purged|variable"
)
# Settings whose value here is the one that a check runs with.
_AS_CHECKED = re.compile(
    r"(?:timezone|time_zone|spark\.sql\.session\.timezone)=(?:(?:etc/)?utc|gmt|\+00:00|0)"
    r"|(?:standard_conforming_strings|ansi_nulls|quoted_identifier|concat_null_yields_null)=on"
    r"|datestyle=iso(?:, ?mdy)?|intervalstyle=postgres|case_sensitive_like=(?:0|off|false)"
    r"|sql_mode=(?:no_auto_value_on_zero|@old_sql_mode)|time_zone=@old_time_zone|rowcount=0"
    r"|role=none|[^=]*=default"
)
_SQLITE_PRAGMAS = {"case_sensitive_like", "reverse_unordered_selects"}  # that change an answer
_NO_SCHEMAS = {"default", "$user", "pg_temp"}
_PATHS = {"search_path", "schema", "current_schema"}
_SET = re.compile(
    r"(?is)(?:alter\s+session\s+)?(?P<verb>set|reset|unset|pragma)\s+"
    r"(?:(?P<local>local)\s+|session\s+)?(?P<rest>.*)"
)
_USE = re.compile(r"(?is)use\s+(?:(database|catalog|schema|role|warehouse)\s+)?(.*)")
_SET_CONFIG = re.compile(r"(?is).*?set_config\s*\(\s*'(.*?)'\s*,(.*),\s*(\w+)\s*\)")
_ASSIGNMENT = re.compile(r"(?is)(?:@@(?:session\.)?)?(@?[\w.]+)\s*(?:to\b|:?=)?(.*)")


class Stored:
    """The warehouse's tables, by names in lower case."""

    def __init__(self, tables: Iterable[TableInfo] = (), label: str = "") -> None:
        self._tables: dict[str, list[TableInfo]] = defaultdict(list)
        self.schemas: dict[str, str] = {}  # each as the warehouse spells it
        reached = set()
        for table in tables:
            self._tables[table.name.lower()].append(table)
            if table.schema:
                self.schemas[table.schema.lower()] = table.schema
                reached |= {table.schema.lower()} if table.on_search_path else set()
        self.default_schemas = reached or _USUAL_SCHEMAS
        path = urlsplit(label).path if "://" in label else PurePath(label).stem
        self.databases = set(path.lower().split("/"))

    def named(self, name: str) -> list[TableInfo]:
        return self._tables.get(name, [])

    def find(self, schema: str | None, name: str) -> TableInfo | None:
        for table in self.named(name):
            if (table.schema or schema).lower() == schema if schema else table.on_search_path:
                return table
        return None


class Session:
    def __init__(self, stored: Stored, dialect: str) -> None:
        self._stored, self._dialect = stored, dialect
        self.path: list[str] = []  # the schemas that a bare name is looked for in, if not the usual
        self._unapplied: dict[str, str] = {}  # by setting, why what follows is not run
        self._at_commit: tuple[list[str], dict[str, str]] | None = None

    @property
    def why_not_run(self) -> str | None:
        return next(iter(self._unapplied.values()), None)

    def apply(self, text: str, line: int) -> None:
        if use := _USE.match(text):
            kind = (use[1] or "").lower()
            if kind in ("role", "warehouse"):
                self._set(kind, use[2], line)
            else:
                self._use(parts_of(use[2]), line, is_database=kind in ("database", "catalog"))
        elif connect := re.match(r"(?:\\c|\\connect|\.open)\s+(?:-\S*\s+)*(\S+)", text):
            self._use([PurePath(connect[1].strip("'\"")).stem.lower()], line, is_database=True)
        else:
            for name, value, is_local in self._assignments(text):
                if is_local and not self._at_commit:
                    self._at_commit = self.path, dict(self._unapplied)
                self._set(name, value, line)

    def commit(self) -> None:
        """`SET LOCAL` lasts until its transaction ends."""
        if self._at_commit:
            (self.path, self._unapplied), self._at_commit = self._at_commit, None

    def _assignments(self, text: str) -> Iterator[tuple[str, str, bool]]:
        if config := _SET_CONFIG.match(text):
            yield config[1].lower(), config[2], config[3].lower() == "true"
        elif found := _SET.match(text):
            verb = found["verb"].lower()
            rest = re.sub(r"(?i)^time\s+zone", "timezone", found["rest"])
            for each in re.split(r",\s*(?=[@\w.]+\s*:?=)", rest):
                if not (pair := _ASSIGNMENT.match(each)):
                    continue
                name, value = pair[1].lower(), "default" if verb in ("reset", "unset") else pair[2]
                if verb == "pragma" and name not in _SQLITE_PRAGMAS:
                    if self._dialect == "sqlite" or "=" not in each:
                        continue
                elif self._dialect == "snowflake" and text[:3].lower() == "set":
                    continue  # a variable, which is a placeholder where it is used
                yield name, value, bool(found["local"])

    def _set(self, name: str, value: str, line: int) -> None:
        value = value.strip("'\"() \t\n").lower()
        if name == "all":
            self.path, self._unapplied = [], {}
        elif name in _PATHS and not re.search(r"[{:]", value):
            self._unapplied.pop(name, None)
            named = (parts_of(each.replace("'", "")) for each in value.split(","))
            self.path = [parts[-1] for parts in named if parts and parts[-1] not in _NO_SCHEMAS]
        elif _HARMLESS.fullmatch(name) or _AS_CHECKED.fullmatch(f"{name}={value}"):
            self._unapplied.pop(name, None)
        else:
            self._unapplied[name] = (
                f"Line {line} sets {name}, which a check cannot apply and which could change the "
                "answer. Remove that line, or write the statement so that it does not need it."
            )

    def _use(self, parts: list[str], line: int, *, is_database: bool) -> None:
        stored = self._stored
        self._unapplied.pop("use", None)
        *database, last = parts or [""]
        names_schema = not is_database and (database or self._dialect != "tsql")
        if names_schema and last in stored.schemas and stored.databases >= set(database):
            self.path = [last]
        elif last in stored.databases and not database:
            self.path = []
        else:
            self._unapplied["use"] = (
                f"Line {line} switches to {'.'.join(parts)}, where this warehouse has no tables. "
                "Check the file against that database."
            )
