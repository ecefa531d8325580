cases:
  - name: not-cancelled
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, hold_reason VARCHAR, channel VARCHAR, total INTEGER);
      INSERT INTO orders VALUES (1, NULL, 'web', 40), (2, 'fraud', 'web', 25), (3, 'address', 'app', 10), (4, NULL, 'app', 5);
    wrong: SELECT SUM(total) AS revenue FROM orders WHERE hold_reason <> 'fraud'
    right: SELECT SUM(total) AS revenue FROM orders WHERE hold_reason IS DISTINCT FROM 'fraud'
    want: noted
    innocent:
      - SELECT SUM(total) AS revenue FROM orders WHERE channel <> 'app'
      - SELECT SUM(total) AS revenue FROM orders WHERE hold_reason IS NOT NULL AND hold_reason <> 'fraud'
  - name: two-exclusions
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: WITH l AS (SELECT * FROM loans) SELECT SUM(days) FROM l WHERE kind NOT IN ('map') AND lower(kind) <> 'film'
    right: SELECT SUM(days) FROM loans WHERE COALESCE(kind, '') NOT IN ('map', 'film')
    want: noted
    innocent:
      - SELECT SUM(fine) FROM loans WHERE kind <> 'map'
      - SELECT id FROM loans WHERE fine <> 0
  - name: counted-in-a-case
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT SUM(CASE WHEN NOT (kind = 'map' OR kind = 'film') THEN days ELSE 0 END) FROM loans
    right: SELECT SUM(CASE WHEN kind IN ('map', 'film') THEN 0 ELSE days END) FROM loans
    want: noted
