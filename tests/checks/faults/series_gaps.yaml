cases:
  - name: three-day-total
    setup: |
      CREATE TABLE daily_sales (day DATE PRIMARY KEY, amount INTEGER);
      INSERT INTO daily_sales VALUES ('2026-03-02',10), ('2026-03-03',20), ('2026-03-04',30), ('2026-03-05',15),
        ('2026-03-11',40), ('2026-03-12',50), ('2026-03-13',25);
    wrong: |
      SELECT day, SUM(amount) OVER (ORDER BY day ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) AS last_3_days
        FROM daily_sales
    right: |
      SELECT day, SUM(amount) OVER (ORDER BY day RANGE BETWEEN INTERVAL 2 DAY PRECEDING AND CURRENT ROW) AS last_3_days FROM daily_sales
    want: noted
    why: Five days are missing, so one frame spans eight days; the last three trading days may be meant.
    innocent:
      - SELECT day, SUM(amount) OVER (ORDER BY day ROWS UNBOUNDED PRECEDING) AS so_far FROM daily_sales
      - SELECT day, day - LAG(day) OVER (ORDER BY day) AS days_since FROM daily_sales
  - name: month-on-month
    not_on: [mariadb]
    setup: |
      CREATE TABLE orders (order_id INTEGER, placed_on DATE, total INTEGER);
      INSERT INTO orders VALUES (1,'2026-01-10',100), (2,'2026-02-11',120), (3,'2026-02-20',30),
        (4,'2026-04-09',90), (5,'2026-05-31',140);
    wrong: |
      WITH monthly AS (SELECT date_trunc('month', placed_on) AS month, SUM(total) AS revenue FROM orders GROUP BY 1)
      SELECT month, LAG(revenue) OVER (ORDER BY month) AS last_month FROM monthly
    right: |
      WITH monthly AS (SELECT date_trunc('month', placed_on) AS month, SUM(total) AS revenue FROM orders GROUP BY 1)
      SELECT month, SUM(revenue) OVER (ORDER BY month RANGE BETWEEN INTERVAL 1 MONTH PRECEDING AND INTERVAL 1 MONTH PRECEDING) AS last_month
      FROM monthly
    want: noted
    why: March has no row, so April is compared with February.
    innocent:
      - SELECT order_id, LAG(total) OVER (ORDER BY placed_on) AS previous_order FROM orders
  - name: months-as-text
    engine: sqlite
    setup: |
      CREATE TABLE gifts (given_on TEXT, sum_given INTEGER);
      INSERT INTO gifts VALUES ('2026-01-04',5), ('2026-02-04',6), ('2026-05-04',7);
    wrong: SELECT m, LAG(s) OVER (ORDER BY m) FROM (SELECT strftime('%Y-%m', given_on) AS m, SUM(sum_given) AS s FROM gifts GROUP BY 1)
    right: SELECT m, LAG(s) OVER (ORDER BY m) FROM (SELECT strftime('%Y-%m', given_on) AS m, SUM(sum_given) AS s FROM gifts WHERE sum_given < 7 GROUP BY 1)
    want: noted
  - name: years-as-numbers
    setup: CREATE TABLE harvests (year INTEGER, tons INTEGER); INSERT INTO harvests VALUES (2020,2), (2021,3), (2024,9);
    wrong: SELECT year, tons - LAG(tons) OVER (ORDER BY year) FROM harvests
    right: SELECT year, (tons - LAG(tons) OVER (ORDER BY year)) * 1.0 / (year - LAG(year) OVER (ORDER BY year)) FROM harvests
    want: noted
