cases:
  - name: january-and-february
    setup: |
      CREATE TABLE payments (id INTEGER PRIMARY KEY, paid_on DATE, amount INTEGER);
      INSERT INTO payments VALUES (1,'2026-01-12',10), (2,'2026-02-01',200), (3,'2026-02-14',30);
    wrong: |
      SELECT SUM(amount) FILTER (WHERE paid_on BETWEEN '2026-01-01' AND '2026-02-01') AS january,
        SUM(amount) FILTER (WHERE paid_on BETWEEN '2026-02-01' AND '2026-03-01') AS february
      FROM payments
    right: |
      SELECT SUM(amount) FILTER (WHERE paid_on BETWEEN '2026-01-01' AND '2026-01-31') AS january,
        SUM(amount) FILTER (WHERE paid_on BETWEEN '2026-02-01' AND '2026-02-28') AS february
      FROM payments
    want: defect
    why: Payment 2 is in both months.
    fixable: true
    innocent:
      - |
        SELECT SUM(amount) FILTER (WHERE paid_on BETWEEN '2026-01-01' AND '2026-01-31') AS january,
          SUM(amount) FILTER (WHERE paid_on BETWEEN '2026-01-01' AND '2026-02-28') AS year_to_date
        FROM payments
      - |
        SELECT CASE WHEN paid_on BETWEEN '2026-02-01' AND '2026-03-01' THEN 'february'
          WHEN paid_on BETWEEN '2026-01-01' AND '2026-02-01' THEN 'january' END AS month, SUM(amount) AS paid
        FROM payments GROUP BY 1
  - name: week-spine
    skip_on: [sqlite]
    setup: |
      CREATE TABLE weeks (week_start DATE);
      INSERT INTO weeks VALUES ('2026-03-02'), ('2026-03-09'), ('2026-03-16');
      CREATE TABLE visits (visit_id INTEGER, visited_on DATE, spend INTEGER);
      INSERT INTO visits VALUES (1,'2026-03-04',5), (2,'2026-03-09',8), (3,'2026-03-16',13), (4,'2026-03-18',21);
    wrong: |
      SELECT w.week_start, SUM(v.spend) AS spend
      FROM weeks w JOIN visits v ON v.visited_on BETWEEN w.week_start AND w.week_start + 7
      GROUP BY w.week_start
    right: |
      SELECT w.week_start, SUM(v.spend) AS spend
      FROM weeks w JOIN visits v ON v.visited_on BETWEEN w.week_start AND w.week_start + 6
      GROUP BY w.week_start
    want: defect
    why: Each week has eight days, and a Monday is in two of them.
    fixable: true
    innocent:
      - |
        SELECT w.week_start, SUM(v.spend) AS last_28_days
        FROM weeks w JOIN visits v ON v.visited_on BETWEEN w.week_start - 21 AND w.week_start + 6
        GROUP BY w.week_start
  - name: a-cte-for-each-quarter
    setup: |
      CREATE TABLE fees (due DATE, fee INTEGER);
      INSERT INTO fees VALUES ('2026-01-20',3), ('2026-04-01',50), ('2026-05-02',7), ('2026-04-02',1);
    wrong: |
      WITH a AS (SELECT SUM(fee) AS f FROM fees WHERE due >= DATE '2026-01-01' AND due <= DATE '2026-04-01'),
        b AS (SELECT SUM(fee) AS f FROM fees WHERE due >= DATE '2026-04-01' AND due <= DATE '2026-07-01')
      SELECT a.f AS q1, b.f AS q2 FROM a, b
    right: SELECT SUM(CASE WHEN due < '2026-04-01' THEN fee END), SUM(CASE WHEN due >= '2026-04-01' THEN fee END) FROM fees
    want: defect
    fixable: true
    innocent:
      - SELECT SUM(fee) FROM fees WHERE due BETWEEN '2026-01-01' AND '2026-04-01' OR due BETWEEN '2026-04-01' AND '2026-07-01'
      - SELECT a.due, SUM(b.fee) FROM fees a JOIN fees b ON b.due BETWEEN a.due - INTERVAL 1 DAY AND a.due GROUP BY a.due
