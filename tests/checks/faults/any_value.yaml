cases:
  - name: first-in-a-cte
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: WITH b AS (SELECT branch, ANY_VALUE(kind) AS kind, SUM(days) AS days FROM loans GROUP BY 1) SELECT kind, days FROM b
    right: SELECT MAX(kind), SUM(days) FROM loans GROUP BY branch
    want: noted
    not_on:
      - sqlite
      - postgres
      - mariadb
    innocent:
      - WITH b AS (SELECT branch, ANY_VALUE(kind) AS kind, SUM(days) AS days FROM loans GROUP BY 1) SELECT branch, days FROM b
  - name: distinct-on
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT DISTINCT ON (branch) branch, days FROM loans
    right: SELECT DISTINCT ON (branch) branch, days FROM loans ORDER BY branch, id
    want: noted
    not_on: [sqlite, mariadb, snowflake, bigquery, trino]
  - name: tied-for-the-most
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT arg_max(branch, days) FROM loans WHERE days < 30
    right: SELECT arg_max(branch, id) FROM loans WHERE days < 30
    want: noted
    not_on: [sqlite, postgres, mariadb, snowflake, bigquery, trino]
    innocent:
      - SELECT arg_max(branch, days), first(kind ORDER BY days) FROM loans
