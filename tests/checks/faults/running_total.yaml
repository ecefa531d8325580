cases:
  - name: statement-lines
    setup: |
      CREATE TABLE entries (id INTEGER PRIMARY KEY, booked_on DATE, amount INTEGER);
      INSERT INTO entries VALUES (1,'2026-03-01',100), (2,'2026-03-02',-30), (3,'2026-03-02',-20),
        (4,'2026-03-03',50);
    wrong: SELECT id, amount, SUM(amount) OVER (ORDER BY booked_on) AS balance FROM entries
    right: SELECT id, amount, SUM(amount) OVER (ORDER BY booked_on, id) AS balance FROM entries
    want: noted
    why: Entries 2 and 3 both show the day's closing balance, which may be meant.
    innocent:
      - SELECT DISTINCT booked_on, SUM(amount) OVER (ORDER BY booked_on) AS closing FROM entries
      - SELECT booked_on, SUM(SUM(amount)) OVER (ORDER BY booked_on) AS closing FROM entries GROUP BY booked_on
  - name: within-budget
    setup: |
      CREATE TABLE requests (request_id INTEGER, priority INTEGER, cost INTEGER);
      INSERT INTO requests VALUES (1,1,40), (2,2,30), (3,2,50), (4,3,10);
    wrong: SELECT request_id FROM requests QUALIFY SUM(cost) OVER (ORDER BY priority) <= 100
    right: SELECT request_id FROM requests QUALIFY SUM(cost) OVER (ORDER BY priority, request_id) <= 100
    want: noted
    why: Request 2 fits the budget, but is charged for request 3 as well.
    innocent:
      - |
        SELECT request_id, COUNT(*) OVER (ORDER BY priority RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS at_or_ahead FROM requests
  - name: within-each-purse
    setup: |
      CREATE TABLE spends (purse TEXT, day DATE, cost INTEGER);
      INSERT INTO spends VALUES ('a','2026-01-01',5), ('a','2026-01-01',7), ('b','2026-01-01',1);
    wrong: WITH s AS (SELECT *, SUM(cost) OVER w AS run FROM spends WINDOW w AS (PARTITION BY purse ORDER BY day)) SELECT cost, run FROM s
    right: WITH s AS (SELECT *, SUM(cost) OVER (PARTITION BY purse ORDER BY day) AS run FROM spends) SELECT purse, day, MAX(run) FROM s GROUP BY 1, 2
    want: noted
