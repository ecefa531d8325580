cases:
  - name: currency-sign
    engine: sqlite
    setup: |
      CREATE TABLE expenses (id INTEGER, cost TEXT, distance TEXT);
      INSERT INTO expenses VALUES (1, '$40.00', '12 km'), (2, '$7.50', '3.5 km'), (3, '$12.50', '8 km');
    wrong: SELECT AVG(cost) AS mean_cost FROM expenses
    right: SELECT AVG(CAST(REPLACE(cost, '$', '') AS REAL)) AS mean_cost FROM expenses
    want: defect
    fixable: true
    innocent:
      - SELECT AVG(distance) AS mean_km FROM expenses
  - name: in-arithmetic
    engine: sqlite
    setup: |
      CREATE TABLE cars (id INTEGER, maker TEXT, power TEXT, price TEXT, sold TEXT, plate_no TEXT, built TEXT);
      INSERT INTO cars VALUES (1, 'a', '95', '$9,500', '3/14/2025', '9', '2019-03-01'), (2, 'a', '150', '$12,000.50', '11/2/2024', '10', '2020-11-01'), (3, 'b', 'n/a', '$800', '1/5/2026', '11', '2021-05-01'), (4, 'b', '70', '$31,000', '10/30/2025', '120', '2018-01-01');
    wrong: SELECT maker, SUM(price * 2) FROM cars GROUP BY maker
    right: SELECT maker, SUM(REPLACE(REPLACE(price, '$', ''), ',', '') * 2) FROM cars GROUP BY maker
    want: defect
    fixable: true
    innocent:
      - SELECT SUM(power) FROM cars
  - name: missing-as-zero
    engine: sqlite
    setup: |
      CREATE TABLE cars (id INTEGER, maker TEXT, power TEXT, price TEXT, sold TEXT, plate_no TEXT, built TEXT);
      INSERT INTO cars VALUES (1, 'a', '95', '$9,500', '3/14/2025', '9', '2019-03-01'), (2, 'a', '150', '$12,000.50', '11/2/2024', '10', '2020-11-01'), (3, 'b', 'n/a', '$800', '1/5/2026', '11', '2021-05-01'), (4, 'b', '70', '$31,000', '10/30/2025', '120', '2018-01-01');
    wrong: SELECT AVG(CAST(power AS REAL)) FROM cars
    right: SELECT AVG(NULLIF(power, 'n/a')) FROM cars
    want: defect
    fixable: true
  - name: decimal-commas
    setup: |
      CREATE TABLE bills (amount VARCHAR);
      INSERT INTO bills VALUES ('12,50'), ('1.200,00'), ('7');
    wrong: WITH b AS (SELECT TRY_CAST(amount AS DOUBLE) AS due FROM bills) SELECT SUM(due) FROM b
    right: SELECT 1219.5
    want: defect
    fixable: true
    not_on:
      - postgres
    innocent:
      - WITH b AS (SELECT amount, TRY_CAST(amount AS DOUBLE) AS due FROM bills) SELECT amount FROM b WHERE due IS NULL
  - name: whole-fines
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT SUM(CAST(fine AS INTEGER)) FROM loans WHERE branch = 'west'
    right: SELECT SUM(fine) FROM loans WHERE branch = 'west'
    want: noted
