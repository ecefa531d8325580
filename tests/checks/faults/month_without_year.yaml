cases:
  - name: fourteen-months
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, placed_on DATE, total INTEGER);
      INSERT INTO orders VALUES (1,'2025-01-10',100), (2,'2025-02-12',80), (3,'2025-07-01',90),
        (4,'2026-01-15',130), (5,'2026-02-03',70);
    wrong: SELECT month(placed_on) AS month, SUM(total) AS revenue FROM orders GROUP BY 1
    right: SELECT date_trunc('month', placed_on) AS month, SUM(total) AS revenue FROM orders GROUP BY 1
    want: noted
    why: January holds two years and July one; a seasonal view may be meant.
    innocent:
      - |
        SELECT month(placed_on) AS month, SUM(total) AS revenue FROM orders WHERE year(placed_on) = 2025 GROUP BY 1
      - |
        SELECT year(placed_on) AS year, month(placed_on) AS month, SUM(total) AS revenue FROM orders GROUP BY 1, 2
  - name: march-signups
    setup: |
      CREATE TABLE signups (signup_id INTEGER, signed_on DATE);
      INSERT INTO signups VALUES (1,'2025-03-04'), (2,'2025-11-20'), (3,'2026-03-02'), (4,'2026-03-18');
    wrong: |
      SELECT COUNT(*) AS signups FROM signups WHERE EXTRACT(MONTH FROM signed_on) = EXTRACT(MONTH
        FROM DATE '2026-03-20')
    right: |
      SELECT COUNT(*) AS signups FROM signups WHERE date_trunc('month', signed_on) = date_trunc('month',
        DATE '2026-03-20')
    want: noted
    why: Last year's March is counted too; anniversaries may be meant.
    innocent:
      - |
        SELECT COUNT(*) AS signups FROM signups WHERE EXTRACT(MONTH FROM signed_on) = EXTRACT(MONTH
          FROM DATE '2026-03-20') AND EXTRACT(YEAR FROM signed_on) = 2026
  - name: month-number-in-a-subquery
    engine: sqlite
    setup: CREATE TABLE bills (issued TEXT, due INTEGER); INSERT INTO bills VALUES ('2025-02-03',5), ('2026-02-09',8);
    wrong: SELECT m, SUM(due) FROM (SELECT strftime('%m', issued) AS m, due FROM bills) GROUP BY m
    right: SELECT strftime('%Y-%m', issued), SUM(due) FROM bills GROUP BY 1
    want: noted
    innocent:
      - SELECT strftime('%m', issued), SUM(CASE WHEN strftime('%Y', issued) = '2025' THEN due END) FROM bills GROUP BY 1
      - SELECT strftime('%m', issued), AVG(due) FROM bills GROUP BY 1
