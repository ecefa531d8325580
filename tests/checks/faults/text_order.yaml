cases:
  - name: since-new-year
    engine: sqlite
    setup: |
      CREATE TABLE signups (id INTEGER, joined TEXT, batch TEXT);
      INSERT INTO signups VALUES (1, '11/20/2025', '20251120'), (2, '01/15/2026', '20260115'), (3, '02/03/2026', '20260203');
    wrong: SELECT COUNT(*) AS this_year FROM signups WHERE joined >= '01/01/2026'
    right: SELECT COUNT(*) AS this_year FROM signups WHERE substr(joined, 7, 4) || '-' || substr(joined, 1, 2) || '-' || substr(joined, 4, 2) >= '2026-01-01'
    want: defect
    fixable: true
    innocent:
      - SELECT COUNT(*) AS this_year FROM signups WHERE batch >= '20260101'
      - SELECT COUNT(*) AS this_year FROM signups WHERE substr(joined, 7, 4) >= '2026'
  - name: latest-invoice
    setup: |
      CREATE TABLE invoices (id INTEGER PRIMARY KEY, issued VARCHAR, due VARCHAR);
      INSERT INTO invoices VALUES (1, '28/11/2025', '2025-12-28'), (2, '03/02/2026', '2026-03-03'), (3, '15/01/2026', '2026-02-15');
    wrong: SELECT id FROM invoices ORDER BY issued DESC LIMIT 1
    right: SELECT id FROM invoices ORDER BY strptime(issued, '%d/%m/%Y') DESC LIMIT 1
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM invoices ORDER BY due DESC LIMIT 1
      - SELECT id FROM invoices WHERE issued = '15/01/2026'
  - name: large-orders
    engine: sqlite
    setup: |
      CREATE TABLE orders (id INTEGER, quantity TEXT, ledger_code TEXT);
      INSERT INTO orders VALUES (1, '8', '1'), (2, '120', '11'), (3, '64', '2'), (4, '12', '110');
    wrong: SELECT id FROM orders WHERE quantity > 50
    right: SELECT id FROM orders WHERE CAST(quantity AS INTEGER) > 50
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM orders WHERE quantity = 64
  - name: equal-to-the-most
    setup: |
      CREATE TABLE cars (id INTEGER, maker VARCHAR, power VARCHAR, price VARCHAR, sold VARCHAR, plate_no VARCHAR, built VARCHAR);
      INSERT INTO cars VALUES (1, 'a', '95', '$9,500', '3/14/2025', '9', '2019-03-01'), (2, 'a', '150', '$12,000.50', '11/2/2024', '10', '2020-11-01'), (3, 'b', 'n/a', '$800', '1/5/2026', '11', '2021-05-01'), (4, 'b', '70', '$31,000', '10/30/2025', '120', '2018-01-01');
    wrong: WITH c AS (SELECT id, power AS hp FROM cars) SELECT id FROM c WHERE hp = (SELECT MAX(hp) FROM c)
    right: SELECT 2
    want: defect
    fixable: true
    innocent:
      - SELECT MAX(built), MIN(maker) FROM cars
      - SELECT id FROM cars WHERE built >= '2020-01-01'
  - name: dearest
    setup: |
      CREATE TABLE cars (id INTEGER, maker VARCHAR, power VARCHAR, price VARCHAR, sold VARCHAR, plate_no VARCHAR, built VARCHAR);
      INSERT INTO cars VALUES (1, 'a', '95', '$9,500', '3/14/2025', '9', '2019-03-01'), (2, 'a', '150', '$12,000.50', '11/2/2024', '10', '2020-11-01'), (3, 'b', 'n/a', '$800', '1/5/2026', '11', '2021-05-01'), (4, 'b', '70', '$31,000', '10/30/2025', '120', '2018-01-01');
    wrong: SELECT id, price AS asked FROM cars ORDER BY asked DESC LIMIT 1
    right: SELECT id, price FROM cars WHERE id = 4
    want: defect
    fixable: true
  - name: unpadded-dates
    setup: |
      CREATE TABLE cars (id INTEGER, maker VARCHAR, power VARCHAR, price VARCHAR, sold VARCHAR, plate_no VARCHAR, built VARCHAR);
      INSERT INTO cars VALUES (1, 'a', '95', '$9,500', '3/14/2025', '9', '2019-03-01'), (2, 'a', '150', '$12,000.50', '11/2/2024', '10', '2020-11-01'), (3, 'b', 'n/a', '$800', '1/5/2026', '11', '2021-05-01'), (4, 'b', '70', '$31,000', '10/30/2025', '120', '2018-01-01');
    wrong: SELECT id FROM cars WHERE sold BETWEEN '1/1/2025' AND '12/31/2025'
    right: SELECT id FROM cars WHERE id IN (1, 4)
    want: defect
    fixable: true
    innocent:
      - SELECT MAX(sold) FROM cars WHERE maker = 'a'
  - name: latest-by-rank
    setup: |
      CREATE TABLE cars (id INTEGER, maker VARCHAR, power VARCHAR, price VARCHAR, sold VARCHAR, plate_no VARCHAR, built VARCHAR);
      INSERT INTO cars VALUES (1, 'a', '95', '$9,500', '3/14/2025', '9', '2019-03-01'), (2, 'a', '150', '$12,000.50', '11/2/2024', '10', '2020-11-01'), (3, 'b', 'n/a', '$800', '1/5/2026', '11', '2021-05-01'), (4, 'b', '70', '$31,000', '10/30/2025', '120', '2018-01-01');
    wrong: SELECT id FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY maker ORDER BY sold DESC) AS n FROM cars) t WHERE n = 1
    right: SELECT id FROM cars WHERE id IN (1, 3)
    want: defect
    fixable: true
  - name: in-having
    engine: sqlite
    setup: |
      CREATE TABLE cars (id INTEGER, maker TEXT, power TEXT, price TEXT, sold TEXT, plate_no TEXT, built TEXT);
      INSERT INTO cars VALUES (1, 'a', '95', '$9,500', '3/14/2025', '9', '2019-03-01'), (2, 'a', '150', '$12,000.50', '11/2/2024', '10', '2020-11-01'), (3, 'b', 'n/a', '$800', '1/5/2026', '11', '2021-05-01'), (4, 'b', '70', '$31,000', '10/30/2025', '120', '2018-01-01');
    wrong: SELECT maker FROM cars GROUP BY maker HAVING MAX(power) > 100
    right: SELECT 'a'
    want: defect
    fixable: true
  - name: any-one-identifier
    setup: |
      CREATE TABLE cars (id INTEGER, maker VARCHAR, power VARCHAR, price VARCHAR, sold VARCHAR, plate_no VARCHAR, built VARCHAR);
      INSERT INTO cars VALUES (1, 'a', '95', '$9,500', '3/14/2025', '9', '2019-03-01'), (2, 'a', '150', '$12,000.50', '11/2/2024', '10', '2020-11-01'), (3, 'b', 'n/a', '$800', '1/5/2026', '11', '2021-05-01'), (4, 'b', '70', '$31,000', '10/30/2025', '120', '2018-01-01');
    wrong: SELECT maker, MIN(plate_no) FROM cars GROUP BY maker
    right: SELECT maker, MIN(CAST(plate_no AS INTEGER)) FROM cars GROUP BY maker
    want: noted
