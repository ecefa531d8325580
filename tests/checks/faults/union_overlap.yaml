cases:
  - name: invoices-at-risk
    setup: |
      CREATE TABLE invoices (id INTEGER PRIMARY KEY, amount INTEGER, days_late INTEGER, disputed BOOLEAN);
      INSERT INTO invoices VALUES (1,100,45,false), (2,250,60,true), (3,80,0,true), (4,40,5,false);
    wrong: |
      SELECT SUM(amount) AS at_risk FROM (
        SELECT id, amount FROM invoices WHERE days_late > 30
        UNION ALL
        SELECT id, amount FROM invoices WHERE disputed
      ) r
    right: SELECT SUM(amount) AS at_risk FROM invoices WHERE days_late > 30 OR disputed
    want: defect
    why: Invoice 2 is late and disputed, and adds 250 twice to one total.
    fixable: true
    innocent:
      - |
        SELECT reason, SUM(amount) AS at_risk FROM (
          SELECT 'late' AS reason, amount FROM invoices WHERE days_late > 30
          UNION ALL
          SELECT 'disputed', amount FROM invoices WHERE disputed
        ) r GROUP BY reason
      - |
        SELECT SUM(amount) AS undisputed FROM (
          SELECT id, amount FROM invoices
          UNION ALL
          SELECT id, -amount FROM invoices WHERE disputed
        ) r
  - name: live-and-archive
    setup: |
      CREATE TABLE payments (payment_id INTEGER, paid_on DATE, amount INTEGER);
      INSERT INTO payments VALUES (3,'2026-01-30',70), (4,'2026-01-31',15), (5,'2026-02-02',25);
      CREATE TABLE payments_archive (payment_id INTEGER, paid_on DATE, amount INTEGER);
      INSERT INTO payments_archive VALUES (1,'2026-01-05',10), (2,'2026-01-19',45), (3,'2026-01-30',70),
        (4,'2026-01-31',15);
      CREATE TABLE kiosk_payments (payment_id INTEGER, paid_on DATE, amount INTEGER);
      INSERT INTO kiosk_payments VALUES (3,'2026-02-07',6), (4,'2026-02-08',9);
    wrong: SELECT SUM(amount) AS paid FROM (SELECT * FROM payments UNION ALL SELECT * FROM payments_archive) p
    right: SELECT SUM(amount) AS paid FROM (SELECT * FROM payments UNION SELECT * FROM payments_archive) p
    want: defect
    why: Payments 3 and 4 are in both tables, alike in their key and in every other column.
    fixable: true
    innocent:
      - SELECT SUM(amount) AS paid FROM (SELECT * FROM payments UNION ALL SELECT * FROM kiosk_payments) p
  - name: no-key-is-shown
    setup: |
      CREATE TABLE loans (loan_no INTEGER, branch TEXT, owed INTEGER, age INTEGER);
      INSERT INTO loans VALUES (1,'n',10,5), (2,'n',10,30), (3,'s',40,60), (4,'s',7,NULL);
    wrong: |
      WITH u AS (SELECT branch, owed FROM loans WHERE age <= 30 UNION ALL SELECT branch, owed FROM loans WHERE age >= 30 OR age IS NULL)
      SELECT branch, SUM(owed) FROM u GROUP BY branch
    right: SELECT branch, SUM(owed) FROM loans GROUP BY branch
    want: defect
    fixable: true
    innocent:
      - |
        WITH u AS (SELECT branch AS b, owed FROM loans UNION ALL SELECT 'both', owed FROM loans) SELECT b, SUM(owed) FROM u GROUP BY b
      - |
        WITH u AS (SELECT loan_no, owed FROM loans WHERE age <= 30 UNION ALL SELECT loan_no, owed FROM loans WHERE age >= 30)
        SELECT SUM(owed) FROM (SELECT DISTINCT loan_no, owed FROM u) d
