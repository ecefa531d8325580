cases:
  - name: pass-rate
    engine: sqlite
    setup: |
      CREATE TABLE classes (id INTEGER PRIMARY KEY, passed INTEGER, sat INTEGER, minutes INTEGER);
      INSERT INTO classes VALUES (1, 18, 24, 135), (2, 7, 20, 50), (3, 10, 10, 90);
    wrong: SELECT id, ROUND(passed / sat * 100, 1) AS pass_pct FROM classes
    right: SELECT id, ROUND(1.0 * passed / sat * 100, 1) AS pass_pct FROM classes
    want: defect
    fixable: true
    innocent:
      - SELECT id, minutes / 60 AS hours, minutes % 60 AS mins FROM classes
      - SELECT id, ROUND(sat / 10) * 10 AS size_band FROM classes
  - name: compared-with-a-fraction
    engine: sqlite
    setup: |
      CREATE TABLE loans (id INTEGER, branch TEXT, kind TEXT, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: WITH s AS (SELECT id, id / days AS share FROM loans) SELECT id FROM s WHERE share > 0.3
    right: SELECT id FROM loans WHERE 1.0 * id / days > 0.3
    want: defect
    fixable: true
    innocent:
      - SELECT days / 7 * 7 AS week, COUNT(*) FROM loans GROUP BY 1
      - SELECT days / 7, days % 7 FROM loans
      - SELECT fine / days FROM loans WHERE id = 2
  - name: whole-weeks
    engine: sqlite
    setup: |
      CREATE TABLE loans (id INTEGER, branch TEXT, kind TEXT, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT SUM(days / 7) FROM loans
    right: SELECT SUM(days / 7.0) FROM loans
    want: noted
  - name: a-percentage
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT branch, COUNT(kind) // SUM(id) * 100 FROM loans GROUP BY branch
    right: SELECT branch, 100.0 * COUNT(kind) / SUM(id) FROM loans GROUP BY branch
    want: defect
    fixable: true
    not_on: [sqlite, snowflake, trino]  # their translation truncates on purpose
