"""A warehouse, its model and its statements with every name replaced by one that means nothing."""

import hashlib
import shutil
import sqlite3
from contextlib import closing

import duckdb
import sqlglot
import yaml
from sqlglot import exp

from pytest_ledger import Grade
from tests.checking import build_duckdb

_COLUMNS = {
    "duckdb": "SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal",
    "sqlite": "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
    "WHERE t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite%'",
}
_DEFINITIONS = """
    SELECT schema_name, table_name, sql, table_oid FROM duckdb_tables() UNION ALL
    SELECT schema_name, NULL, sql, view_oid FROM duckdb_views() WHERE NOT internal ORDER BY 4
"""


class Renaming:
    """One new name for each old one, so that USING, NATURAL and CTEs mean what they did."""

    def __init__(self, db, seed):
        self.db, self.seed, self.engine = db, seed, db.rpartition(".")[2]
        self.columns = self._read(_COLUMNS[self.engine])
        self.stored = {name.lower() for names in self.columns for name in names}

    def _read(self, sql):
        with closing((duckdb if self.engine == "duckdb" else sqlite3).connect(self.db)) as db:
            return db.execute(sql).fetchall()

    def __call__(self, name):
        return f"z{int(hashlib.sha1(f'{self.seed}{name.lower()}'.encode()).hexdigest()[:9], 16)}x"

    def sql(self, text):
        """Only the names change, aliases included: the rest stays as it was written."""
        names = list(sqlglot.parse_one(text, self.engine).find_all(exp.Identifier))
        aliases = (n for n in names if isinstance(n.parent, exp.Alias | exp.TableAlias))
        known = self.stored | {alias.name.lower() for alias in aliases}
        places = {(n.meta["start"], n.meta["end"], n.name) for n in names if "start" in n.meta}
        for start, end, name in sorted(places, reverse=True):
            if name.lower() in known and text[start : end + 1].strip('"`') == name:
                text = text[:start] + self(name) + text[end + 1 :]
        return text

    def warehouse(self, path):
        if self.engine == "sqlite":
            views = self._read("SELECT name, sql FROM sqlite_master WHERE type = 'view'")
            script = [f'DROP VIEW "{name}"' for name, _ in views]
            stored = [(t, c) for t, c in self.columns if t not in dict(views)]
            script += [f'ALTER TABLE "{t}" RENAME "{c}" TO {self(c)}' for t, c in stored]
            script += [f'ALTER TABLE "{t}" RENAME TO {self(t)}' for t in dict(stored)]
            script += [self.sql(definition) for _, definition in views]
            with closing(sqlite3.connect(shutil.copyfile(self.db, path))) as connection:
                connection.executescript(";\n".join(["BEGIN", *script, "COMMIT"]))
            return str(path)
        script = [f"ATTACH '{self.db}' AS old (READ_ONLY)"]
        for schema, table, definition, _ in self._read(_DEFINITIONS):
            script += [f"CREATE SCHEMA IF NOT EXISTS {schema}", self.sql(definition)]
            if table:
                copy = f'INSERT INTO {schema}.{self(table)} FROM old.{schema}."{table}"'
                if f"REFERENCES {table}(" in definition:  # a row's parent must be there already
                    script += [f"{copy} LIMIT 1", f"{copy} OFFSET 1"]
                else:
                    script.append(copy)
        return build_duckdb(path, ";\n".join(script))

    def model(self, text):
        def names(given):
            if isinstance(given, list):
                return list(map(names, given))
            return ".".join(map(self, given.split(".")))

        model = yaml.safe_load(text)
        for table in model["tables"].values():
            table |= {k: names(table[k]) for k in ("key", "unique", "validity") if k in table}
            table["default_filters"] = list(map(self.sql, table.get("default_filters", [])))
            columns = table["columns"]
            facts = columns if isinstance(columns, dict) else dict.fromkeys(columns)
            table["columns"] = {self(name): each for name, each in facts.items()}
        model["tables"] = {self(name): table for name, table in model["tables"].items()}
        for link in model.get("relationships", []):
            link |= {end: names(link[end]) for end in ("from", "to")}
        for metric in model.setdefault("metrics", {}).values():
            metric["sql"] = self.sql(metric["sql"])
            metric["non_additive_over"] = names(metric.get("non_additive_over", []))
        model["metrics"] = {self(name): metric for name, metric in model["metrics"].items()}
        return yaml.safe_dump(model)


def breach(old, new):
    """What renaming did that it must not, given a row's verdict before and after."""
    if old == Grade.QUERY_DEFECT:
        return "cleared" if new in (Grade.CONFIRMED, Grade.NOTED) else None
    return "accused" if new == Grade.QUERY_DEFECT else None
