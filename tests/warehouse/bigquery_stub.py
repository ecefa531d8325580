"""Google's own client, over a stand-in for BigQuery's REST interface that answers from DuckDB."""

import io
import json
import re
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import duckdb
import requests
import sqlglot
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

BILL = 10_000_000  # for each query
TYPES = {
    "INT": "INTEGER",
    "DECIMAL": "NUMERIC",
    "DOUBLE|FLOAT": "FLOAT",
    "BOOLEAN": "BOOLEAN",
    "DATE": "DATE",
    "TIME ZONE": "TIMESTAMP",
    "TIMESTAMP": "DATETIME",
    "": "STRING",
}


class Client(bigquery.Client):
    def _ensure_bqstorage_client(self, *_):
        return None  # which would have an endpoint of its own


class Service(requests.Session):
    """Takes the place of the client's HTTP session, so that no request reaches a socket."""

    is_mtls = False

    def __init__(self, data):
        super().__init__()
        self.data = data  # a DuckDB connection with the database `proj`
        self.described, self.jobs, self.results = [], {}, {}
        self.error = None  # for every query: an HTTP status or None, a reason and a message
        self.hangs = False  # whether queries run until they are cancelled
        self.client = Client(
            "proj",
            AnonymousCredentials(),
            _http=self,
            client_options={"api_endpoint": "http://127.0.0.1"},
        )

    def request(self, method, url, data=None, **_):
        parts = urlsplit(url)
        status, body = self.answer(parts.path.split("/")[5:], parse_qs(parts.query), data)
        response = requests.Response()
        response.status_code, response.raw = status, io.BytesIO(json.dumps(body).encode())
        response.request = requests.Request(method, url).prepare()
        return response

    def answer(self, path, options, body):
        match path:
            case ["datasets"]:
                listed = self.rows("SELECT DISTINCT schema_name FROM duckdb_tables() ORDER BY 1")
                references = ({"projectId": "proj", "datasetId": name} for (name,) in listed)
                return 200, {"datasets": [{"datasetReference": each} for each in references]}
            case ["datasets", dataset, "tables"]:
                listed = self.rows(f"SHOW TABLES FROM proj.{dataset}")
                return 200, {"tables": [table(dataset, name) for (name,) in listed]}
            case ["datasets", dataset, "tables", name]:
                self.described.append(f"{dataset}.{name}")
                if name == "closed":
                    return refusal(403, "accessDenied", "Access Denied")
                columns = self.rows(f"DESCRIBE proj.{dataset}.{name}")
                return 200, table(dataset, name) | {"schema": schema(columns)}
            case ["jobs"]:
                if self.error and self.error[0]:
                    return refusal(*self.error)
                return 200, self.start(json.loads(body))
            case ["jobs", job]:
                return 200, self.jobs[job]
            case ["jobs", job, "cancel"]:
                self.jobs[job]["status"] = failed("stopped", "Job execution was cancelled")
                return 200, {"job": self.jobs[job]}
            case ["queries", job]:
                done = self.jobs[job]["status"]["state"] == "DONE"
                result = {"jobReference": self.jobs[job]["jobReference"], "jobComplete": done}
                result |= self.results.get(job, {})
                most = int(options.get("maxResults", [10**6])[0])
                return 200, result | {"rows": result.get("rows", [])[:most]}

    def start(self, job):
        name, query = job["jobReference"]["jobId"], job["configuration"]["query"]
        self.jobs[name] = job
        if int(query.get("maximumBytesBilled", BILL)) < BILL:
            job["status"] = failed("bytesBilledLimitExceeded", "Query exceeded limit")
        elif self.error:
            job["status"] = failed(*self.error[1:])
        elif self.hangs:
            job["status"] = {"state": "RUNNING"}
        else:
            job["status"] = self.run(name, query)
            job["statistics"] = {"query": {"totalBytesBilled": str(BILL)}}
        return job

    def run(self, name, query):
        with self.data.cursor() as cursor:
            dataset = query.get("defaultDataset", {}).get("datasetId", "main")
            cursor.execute(f"USE proj.{dataset}; SET TimeZone = 'UTC'")
            try:
                cursor.execute(sqlglot.transpile(query["query"], "bigquery", "duckdb")[0])
                rows = [{"f": [{"v": cell(each)} for each in row]} for row in cursor.fetchall()]
            except duckdb.Error as error:
                return failed("invalidQuery", str(error))
            columns = schema(cursor.description)
        self.results[name] = {"schema": columns, "rows": rows, "totalRows": str(len(rows))}
        return {"state": "DONE"}

    def rows(self, sql):
        with self.data.cursor() as cursor:
            return cursor.execute(sql).fetchall()


def table(dataset, name):
    reference = {"projectId": "proj", "datasetId": dataset, "tableId": name}
    return {"tableReference": reference, "type": "TABLE"}


def schema(columns):
    def type_of(own):
        return next(its for pattern, its in TYPES.items() if re.search(pattern, str(own)))

    return {"fields": [{"name": name, "type": type_of(own)} for name, own, *_ in columns]}


def cell(value):
    if not isinstance(value, datetime):
        return None if value is None else str(value)
    if value.tzinfo:
        return str(round(value.timestamp() * 10**6))
    return value.isoformat()


def failed(reason, message):
    return {"state": "DONE", "errorResult": {"reason": reason, "message": message}}


def refusal(status, reason, message):
    errors = [{"reason": reason, "message": message}]
    return status, {"error": {"code": status, "message": message, "errors": errors}}
