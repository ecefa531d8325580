cases:
  - name: forgot-to-group
    engine: sqlite
    setup: |
      CREATE TABLE sales (id INTEGER PRIMARY KEY, region TEXT, total INTEGER);
      INSERT INTO sales VALUES (1, 'north', 40), (2, 'south', 25), (3, 'north', 10);
    wrong: SELECT region, SUM(total) AS revenue FROM sales
    right: SELECT region, SUM(total) AS revenue FROM sales GROUP BY region
    want: defect
    fixable: true
    innocent:
      - SELECT region, MAX(total) AS largest FROM sales
      - SELECT region, SUM(total) AS revenue FROM sales WHERE region = 'north'
  - name: in-a-cte
    engine: sqlite
    setup: |
      CREATE TABLE loans (id INTEGER, branch TEXT, kind TEXT, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: WITH t AS (SELECT branch, COUNT(*) AS n FROM loans WHERE days > 5) SELECT branch, n FROM t
    right: SELECT branch, COUNT(*) FROM loans WHERE days > 5 GROUP BY branch
    want: defect
    fixable: true
    innocent:
      - WITH t AS (SELECT branch, COUNT(*) AS n FROM loans) SELECT n FROM t
      - SELECT id, MAX(days), COUNT(*) FROM loans
      - SELECT COUNT(*) FILTER (WHERE days > 7) FROM loans
  - name: in-having
    engine: sqlite
    setup: |
      CREATE TABLE loans (id INTEGER, branch TEXT, kind TEXT, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT branch FROM loans GROUP BY branch HAVING days > 10
    right: SELECT branch FROM loans GROUP BY branch HAVING MAX(days) > 10
    want: noted
    innocent:
      - SELECT upper(branch), COUNT(*) FROM loans GROUP BY branch
      - SELECT branch, kind FROM loans GROUP BY branch ORDER BY COUNT(*) LIMIT 1
  - name: a-stray-label-beside-totals-is-not-grouped-for-the-author
    engine: sqlite
    setup: |
      CREATE TABLE seats (state TEXT, paid INTEGER);
      INSERT INTO seats VALUES ('sold', 40), ('free', 0), ('sold', 30);
    wrong: WITH t AS (SELECT state, COUNT(*) AS n, SUM(state = 'sold') AS sold FROM seats) SELECT *, 1.0 * sold / n FROM t
    want: defect
    fixable: false
