cases:
  - name: settled-invoices
    setup: |
      CREATE TABLE invoices (id INTEGER PRIMARY KEY, net DOUBLE, tax DOUBLE, gross DOUBLE);
      INSERT INTO invoices VALUES (1, 10.10, 20.20, 30.30), (2, 50.00, 10.00, 60.00), (3, 8.00, 1.60, 9.90);
    wrong: SELECT id FROM invoices WHERE net + tax <> gross
    right: SELECT id FROM invoices WHERE ROUND(net + tax, 2) <> ROUND(gross, 2)
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM invoices WHERE gross = (SELECT MAX(gross) FROM invoices)
      - SELECT id FROM invoices WHERE ABS(net + tax - gross) > 0.005
  - name: shares-add-to-one
    setup: |
      CREATE TABLE shares (fund INTEGER, part DOUBLE);
      INSERT INTO shares VALUES (1, 0.7), (1, 0.2), (1, 0.1), (2, 0.5), (2, 0.4);
    wrong: WITH f AS (SELECT fund, SUM(part) AS whole FROM shares GROUP BY fund) SELECT fund FROM f WHERE whole != 1
    right: SELECT 2
    want: defect
    fixable: true
    innocent:
      - SELECT fund FROM shares WHERE part = 0.5
      - SELECT fund FROM shares WHERE part * 2 = 1
