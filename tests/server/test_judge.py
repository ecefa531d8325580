"""`--judge`: what it sends, and what becomes of each kind of reply."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pytest_ledger import Checker, LedgerError, Settings, Statement
from tests.checking import build_duckdb, check, part

QUESTION, SQL = "How many tickets have a state?", "SELECT COUNT(state) FROM tickets"
MODEL = """tables:
  tickets:
    columns:
      state: {description: Where the ticket stands., values: [triaged]}
      owner: {description: Who has it.}
"""


@pytest.fixture
def settings(tmp_path):
    db = build_duckdb(
        tmp_path / "db.duckdb", "CREATE TABLE tickets AS SELECT 'triaged' state, 'x' AS owner"
    )
    (model := tmp_path / "model.yaml").write_text(MODEL)
    return db, model


@pytest.fixture
def endpoint(monkeypatch):
    """Answers as it is told to, which no real model can be made to do."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            body = json.dumps({"choices": [{"message": {"content": server.content}}]}).encode()
            self.send_response(server.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.content = [], 200, ""
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "a-secret-key")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "content", "grade", "words"),
    [
        (200, "plausible: It counts.", "confirmed", "plausibly"),
        (200, "<think>plausible?</think>\n**Doubtful**: It sums.", "unresolved", "It sums."),
        (200, "Not plausible: it sums.", "unresolved", "could not be read"),
        (200, "plausible or doubtful", "unresolved", "could not be read"),
        (200, None, "unresolved", "could not be read"),
        (401, "a-secret-key is wrong", "unresolved", "failed (AuthenticationError)."),
    ],
)
def test_only_a_readable_reply_settles_the_fit(
    status, content, grade, words, endpoint, settings, tmp_path
):
    endpoint.status, endpoint.content = status, content

    run = check([Statement(1, SQL, QUESTION)], *settings, tmp_path / "run", judge="small")

    fit = part(run.rows[1], "question_fit")
    assert fit.grade == grade
    assert words in fit.note
    assert "a-secret-key" not in (tmp_path / "run" / "ledger.json").read_text()


def test_it_is_sent_descriptions_and_no_data_and_only_when_needed(endpoint, settings, tmp_path):
    statements = [
        Statement(1, SQL, QUESTION),
        Statement(2, SQL),
        Statement(3, SQL, "Why?", fit="doubtful"),
    ]

    check(statements, *settings, tmp_path / "run")
    check(statements, *settings, tmp_path / "run", judge="small")

    (sent,) = endpoint.requests
    assert all(text in sent for text in (QUESTION, SQL, "Where the ticket stands."))
    assert "triaged" not in sent
    assert "Who has it" not in sent


def test_without_a_key_it_says_which_variable_to_set(endpoint, settings, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")

    with pytest.raises(LedgerError, match="OPENAI_API_KEY"):
        Checker(Settings(*settings, judge="small"))


@pytest.mark.judge
def test_a_real_model_is_asked_and_answers(settings, tmp_path, monkeypatch):
    """Needs a local server: LEDGER_TEST_JUDGE is its base URL, a space, and the model's name."""
    url, model = os.environ["LEDGER_TEST_JUDGE"].split()
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")

    run = check([Statement(1, SQL, QUESTION)], *settings, tmp_path / "run", judge=model)

    assert part(run.rows[1], "question_fit").evidence["fit"] in ("plausible", "doubtful")
