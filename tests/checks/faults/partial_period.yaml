cases:
  - name: month-on-month
    not_on: [mariadb]
    setup: |
      CREATE TABLE sales (day DATE PRIMARY KEY, amount INTEGER);
      INSERT INTO sales SELECT DATE '2026-01-01' + CAST(n AS INTEGER), 100 + n % 7 FROM range(65) r(n);
    wrong: |
      WITH monthly AS (SELECT date_trunc('month', day) AS month, SUM(amount) AS revenue FROM sales GROUP BY 1)
      SELECT month, revenue - LAG(revenue) OVER (ORDER BY month) AS change FROM monthly
    right: |
      WITH monthly AS (SELECT date_trunc('month', day) AS month, SUM(amount) AS revenue
        FROM sales WHERE day < DATE '2026-03-01' GROUP BY 1)
      SELECT month, revenue - LAG(revenue) OVER (ORDER BY month) AS change FROM monthly
    want: noted
    why: Six days of March look like a collapse.
    innocent:
      - |
        WITH monthly AS (SELECT date_trunc('month', day) AS month, AVG(amount) AS revenue FROM sales GROUP BY 1)
        SELECT month, revenue - LAG(revenue) OVER (ORDER BY month) AS change FROM monthly
      - SELECT date_trunc('month', day) AS month, SUM(amount) AS revenue FROM sales GROUP BY 1
  - name: this-year-and-last
    setup: |
      CREATE TABLE bookings (booking_id INTEGER, booked_on DATE);
      INSERT INTO bookings SELECT n, DATE '2025-01-01' + CAST(n AS INTEGER) FROM range(424) r(n);
    wrong: |
      SELECT 1.0 * COUNT(*) FILTER (WHERE year(booked_on) = 2026) / COUNT(*) FILTER (WHERE year(booked_on) = 2025) AS growth FROM bookings
    right: |
      SELECT 1.0 * COUNT(*) FILTER (WHERE year(booked_on) = 2026) / COUNT(*) FILTER (WHERE year(booked_on) = 2025) AS growth FROM bookings WHERE month(booked_on) <= 2
    want: noted
    why: Two months are divided by twelve; progress towards last year may be meant.
    innocent:
      - SELECT COUNT(*) FILTER (WHERE year(booked_on) = 2026) AS so_far FROM bookings
  - name: growth-in-a-later-step
    engine: sqlite
    setup: |
      CREATE TABLE hits AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 65)
      SELECT CAST(date('2026-01-01', i || ' days') AS TEXT) AS seen FROM n;
    wrong: |
      WITH m AS (SELECT strftime('%Y-%m', seen) AS month, COUNT(*) AS n FROM hits GROUP BY 1),
        l AS (SELECT month, n, LAG(n) OVER (ORDER BY month) AS before FROM m)
      SELECT month, 1.0 * n / NULLIF(before, 0) FROM l
    right: |
      SELECT strftime('%Y-%m', seen), COUNT(*) - LAG(COUNT(*)) OVER (ORDER BY strftime('%Y-%m', seen))
      FROM hits WHERE seen < '2026-03-01' GROUP BY 1
    want: noted
