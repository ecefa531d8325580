cases:
  - name: orders-of-a-day
    skip_on: [sqlite]
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, placed_at TIMESTAMP, due_at TIMESTAMP);
      INSERT INTO orders VALUES (1,'2026-03-02 09:15','2026-03-05'), (2,'2026-03-02 17:40','2026-03-05'),
        (3,'2026-03-03 08:00','2026-03-06');
    wrong: SELECT COUNT(*) AS orders FROM orders WHERE placed_at = DATE '2026-03-02'
    right: SELECT COUNT(*) AS orders FROM orders WHERE CAST(placed_at AS DATE) = DATE '2026-03-02'
    want: defect
    why: Two orders were placed that day, and none at midnight.
    fixable: true
    innocent:
      - SELECT COUNT(*) AS orders FROM orders WHERE due_at = DATE '2026-03-05'
  - name: holiday-list
    setup: |
      CREATE TABLE calls (call_id INTEGER, rang_at TIMESTAMP, minutes INTEGER);
      INSERT INTO calls VALUES (1,'2026-01-01 10:20',4), (2,'2026-01-02 11:00',6), (3,'2026-05-01 14:05',9);
      CREATE TABLE hourly_load (hour_at TIMESTAMP, lines_busy INTEGER);
      INSERT INTO hourly_load VALUES ('2026-01-01 00:00',2), ('2026-01-01 01:00',1), ('2026-01-01 02:00',0);
    wrong: SELECT SUM(minutes) AS holiday_minutes FROM calls WHERE rang_at IN ('2026-01-01', '2026-05-01')
    right: |
      SELECT SUM(minutes) AS holiday_minutes FROM calls WHERE CAST(rang_at AS DATE) IN ('2026-01-01', '2026-05-01')
    want: defect
    why: Both days have calls, and none passes.
    fixable: true
    innocent:
      - SELECT lines_busy FROM hourly_load WHERE hour_at = TIMESTAMP '2026-01-01 00:00:00'
  - name: month-spine
    skip_on: [sqlite]
    setup: |
      CREATE TABLE months (month_start DATE PRIMARY KEY);
      INSERT INTO months VALUES ('2026-01-01'), ('2026-02-01');
      CREATE TABLE sales (id INTEGER PRIMARY KEY, sold_at TIMESTAMP, posted_at TIMESTAMP, amount INTEGER);
      INSERT INTO sales VALUES (1,'2026-01-10 09:00','2026-01-10',10), (2,'2026-01-31 16:00','2026-01-31',20),
        (3,'2026-02-05 11:00','2026-02-05',40), (4,'2026-02-28 12:30','2026-02-28',80);
    wrong: |
      SELECT m.month_start, SUM(s.amount) AS revenue
      FROM months m JOIN sales s ON s.sold_at BETWEEN m.month_start AND m.month_start + INTERVAL 1 MONTH - INTERVAL 1 DAY
      GROUP BY m.month_start
    right: |
      SELECT m.month_start, SUM(s.amount) AS revenue
      FROM months m JOIN sales s ON CAST(s.sold_at AS DATE) BETWEEN m.month_start AND m.month_start + INTERVAL 1 MONTH - INTERVAL 1 DAY
      GROUP BY m.month_start
    want: defect
    why: Each month stops at the first instant of its last day, so sales 2 and 4 are in no month.
    fixable: true
    innocent:
      - |
        SELECT m.month_start, SUM(s.amount) AS revenue
        FROM months m JOIN sales s ON s.posted_at BETWEEN m.month_start AND m.month_start + INTERVAL 1 MONTH - INTERVAL 1 DAY
        GROUP BY m.month_start
  - name: joined-to-a-calendar
    setup: &calendar |
      CREATE TABLE days (day DATE, week_end DATE);
      INSERT INTO days VALUES ('2026-03-02','2026-03-08'), ('2026-03-09','2026-03-15');
      CREATE TABLE rides (ride_no INTEGER, left_at TIMESTAMP, fare INTEGER);
      INSERT INTO rides VALUES (1,'2026-03-02 00:00',5), (2,'2026-03-08 18:00',7), (3,'2026-03-09 07:30',11);
    wrong: SELECT d.day, COUNT(r.ride_no) AS n FROM days d LEFT JOIN rides r ON r.left_at = d.day GROUP BY d.day
    right: SELECT d.day, COUNT(r.ride_no) AS n FROM days d LEFT JOIN rides r ON CAST(r.left_at AS DATE) = d.day GROUP BY d.day
    want: defect
    fixable: true
    innocent:
      - SELECT COUNT(*) FROM rides WHERE left_at = CAST(left_at AS DATE)
      - SELECT MAX(left_at) > '2026-03-01' FROM rides WHERE left_at <= '2026-03-09' OR fare > 0
  - name: weeks-of-a-calendar
    setup: *calendar
    wrong: |
      WITH r AS (SELECT left_at AS t, fare FROM rides)
      SELECT day, SUM(fare) AS fares FROM days JOIN r ON t >= day AND t <= week_end GROUP BY day
    right: SELECT day, SUM(fare) AS fares FROM days JOIN rides ON CAST(left_at AS DATE) BETWEEN day AND week_end GROUP BY day
    want: defect
    fixable: true
  - name: any-other-day
    setup: *calendar
    wrong: SELECT SUM(fare) FROM rides WHERE NOT fare = 0 AND '2026-03-08' >= left_at
    right: SELECT SUM(fare) FROM rides WHERE left_at < '2026-03-09'
    want: noted
    innocent:
      - SELECT SUM(fare) FROM rides WHERE left_at <= date_trunc('hour', TIMESTAMP '2026-03-09 09:20') - INTERVAL 1 DAY
      - SELECT MIN(fare) FROM rides WHERE left_at <= '2026-03-08'
  - name: the-day-comes-from-a-subquery
    setup: *calendar
    wrong: SELECT SUM(fare) FROM rides WHERE left_at = (SELECT MAX(day) FROM days)
    right: SELECT SUM(fare) FROM rides WHERE CAST(left_at AS DATE) = (SELECT MAX(day) FROM days)
    want: defect
    fixable: true
