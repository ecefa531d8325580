cases:
  - name: week-one-twice
    not_on: [mariadb]
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, placed_on DATE, total INTEGER);
      INSERT INTO orders VALUES (1,'2024-01-03',10), (2,'2024-06-12',20), (3,'2024-12-30',40), (4,'2025-01-02',80);
    wrong: SELECT year(placed_on) AS year, week(placed_on) AS week, SUM(total) AS revenue FROM orders GROUP BY 1, 2
    right: |
      SELECT isoyear(placed_on) AS year, week(placed_on) AS week, SUM(total) AS revenue FROM orders GROUP BY 1, 2
    want: defect
    why: Week 1 of 2024 holds 3 January and 30 December.
    fixable: true
    innocent:
      - |
        SELECT year(placed_on) AS year, week(placed_on) AS week, SUM(total) AS revenue
          FROM orders WHERE placed_on < DATE '2024-12-01' GROUP BY 1, 2
      - |
        SELECT year(placed_on) AS year, month(placed_on) AS month, week(placed_on) AS week, SUM(total) AS revenue
          FROM orders GROUP BY 1, 2, 3
  - name: week-label
    skip_on: [sqlite, postgres, snowflake]
    setup: |
      CREATE TABLE logins (login_id INTEGER, seen_at TIMESTAMP);
      INSERT INTO logins VALUES (1,'2021-12-29 09:00'), (2,'2022-01-01 10:00'), (3,'2022-01-05 11:00'),
        (4,'2022-12-28 12:00');
    wrong: SELECT strftime(seen_at, '%Y-W%V') AS week, COUNT(*) AS logins FROM logins GROUP BY 1
    right: SELECT strftime(seen_at, '%G-W%V') AS week, COUNT(*) AS logins FROM logins GROUP BY 1
    want: defect
    why: 1 January 2022 is counted with the last week of December 2022.
    fixable: true
    innocent:
      - SELECT strftime(seen_at, '%Y-W%W') AS week, COUNT(*) AS logins FROM logins GROUP BY 1
  - name: parts-made-in-a-cte
    setup: &ships |
      CREATE TABLE ships (sent DATE, kg INTEGER);
      INSERT INTO ships VALUES ('2025-01-02',1), ('2025-12-30',2), ('2026-01-02',4);
    wrong: |
      WITH s AS (SELECT EXTRACT(YEAR FROM sent) AS y, EXTRACT(WEEK FROM sent) AS w, kg FROM ships)
      SELECT y, w, SUM(kg) FROM s GROUP BY y, w
    right: SELECT EXTRACT(ISOYEAR FROM sent), EXTRACT(WEEK FROM sent), SUM(kg) FROM ships GROUP BY 1, 2
    want: defect
    fixable: true
    not_on: [mariadb, bigquery]
  - name: one-week-picked
    not_on: [bigquery]  # its WEEK starts on Sunday
    setup: *ships
    wrong: SELECT SUM(kg) FROM ships WHERE date_part('year', sent) = 2025 AND date_part('week', sent) = 1
    right: SELECT SUM(kg) FROM ships WHERE sent BETWEEN '2024-12-30' AND '2025-01-05'
    want: defect
    fixable: true
  - name: only-split
    setup: *ships
    wrong: SELECT year(sent), weekofyear(sent), SUM(kg) FROM ships WHERE kg > 1 GROUP BY year(sent), weekofyear(sent)
    right: SELECT date_trunc('week', sent), SUM(kg) FROM ships WHERE kg > 1 GROUP BY 1
    want: noted
