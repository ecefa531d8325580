cases:
  - name: unpaid-as-paid
    setup: |
      CREATE TABLE invoices (id INTEGER, memo VARCHAR);
      INSERT INTO invoices VALUES (1, 'paid in full'), (2, 'unpaid, chased'), (3, 'draft'), (4, 'still unpaid');
    wrong: SELECT id, CASE WHEN memo LIKE '%paid%' THEN 'settled' WHEN memo LIKE '%unpaid%' THEN 'owing' ELSE 'other' END AS state FROM invoices
    right: SELECT id, CASE WHEN memo LIKE '%unpaid%' THEN 'owing' WHEN memo LIKE '%paid%' THEN 'settled' ELSE 'other' END AS state FROM invoices
    want: defect
    fixable: true
    innocent:
      - SELECT id, CASE WHEN memo LIKE '%unpaid%' THEN 'owing' WHEN memo LIKE '%chased%' THEN 'chased' ELSE 'other' END AS state FROM invoices
  - name: grouped-bands
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT CASE WHEN days >= 7 THEN 'week' WHEN days >= 14 THEN 'fortnight' WHEN days >= 30 THEN 'month' END AS late, COUNT(*) FROM loans GROUP BY 1
    right: SELECT CASE WHEN days >= 30 THEN 'month' WHEN days >= 14 THEN 'fortnight' WHEN days >= 7 THEN 'week' END AS late, COUNT(*) FROM loans GROUP BY 1
    want: defect
    fixable: true
    innocent:
      - SELECT CASE WHEN days < 7 THEN 1 WHEN days < 30 THEN 2 ELSE 3 END FROM loans
  - name: an-extra-condition
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT SUM(CASE WHEN kind = 'book' THEN 1 WHEN kind = 'book' AND days > 14 THEN 5 ELSE 0 END) FROM loans
    right: SELECT SUM(CASE WHEN kind = 'book' AND days > 14 THEN 5 WHEN kind = 'book' THEN 1 ELSE 0 END) FROM loans
    want: defect
    fixable: true
