about: A LIKE pattern has a wildcard that was meant literally, or lacks the one it needs.
cases:
  - name: test-accounts
    skip_on: [bigquery]  # the stand-in does not know LIKE's backslash
    setup: |
      CREATE TABLE accounts (id INTEGER PRIMARY KEY, login VARCHAR, shelf VARCHAR);
      INSERT INTO accounts VALUES (1, 'qa_one', 'A1-3'), (2, 'qa_two', 'A2-1'), (3, 'qantum', 'B1-2'), (4, 'maple', 'A3-9');
    wrong: SELECT COUNT(*) AS test_accounts FROM accounts WHERE login LIKE 'qa_%'
    right: SELECT COUNT(*) AS test_accounts FROM accounts WHERE login LIKE 'qa!_%' ESCAPE '!'
    want: noted
    why: Two matches have a real underscore there and one does not.
    innocent:
      - SELECT id FROM accounts WHERE shelf LIKE 'A_-%'
  - name: excluded-through-a-cte
    not_on: [bigquery]  # it has no ESCAPE
    setup: |
      CREATE TABLE events (id INTEGER, kind VARCHAR);
      INSERT INTO events VALUES (1, 'page_view'), (2, 'pages'), (3, 'click'), (4, 'page_exit');
    wrong: WITH e AS (SELECT id, kind AS k FROM events) SELECT COUNT(*) AS n FROM e WHERE k NOT LIKE 'page_%'
    right: WITH e AS (SELECT id, kind AS k FROM events) SELECT COUNT(*) AS n FROM e WHERE k NOT LIKE 'page!_%' ESCAPE '!'
    want: noted
    innocent:
      - SELECT MIN(id) AS first FROM events WHERE kind LIKE 'page_%'
