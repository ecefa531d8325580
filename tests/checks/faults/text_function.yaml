cases:
  - name: evening-calls
    engine: sqlite
    setup: |
      CREATE TABLE calls (id INTEGER, started_at TEXT);
      INSERT INTO calls VALUES (1, '2026-02-01 09:10:00'), (2, '2026-02-01 19:30:00'), (3, '2026-02-02 07:55:00');
    wrong: SELECT id FROM calls WHERE strftime('%H', started_at) >= 18
    right: SELECT id FROM calls WHERE strftime('%H', started_at) >= '18'
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM calls WHERE strftime('%H', started_at) + 0 >= 18
  - name: through-a-cte
    engine: sqlite
    setup: |
      CREATE TABLE cars (id INTEGER, maker TEXT, power TEXT, price TEXT, sold TEXT, plate_no TEXT, built TEXT);
      INSERT INTO cars VALUES (1, 'a', '95', '$9,500', '3/14/2025', '9', '2019-03-01'), (2, 'a', '150', '$12,000.50', '11/2/2024', '10', '2020-11-01'), (3, 'b', 'n/a', '$800', '1/5/2026', '11', '2021-05-01'), (4, 'b', '70', '$31,000', '10/30/2025', '120', '2018-01-01');
    wrong: WITH c AS (SELECT id, strftime('%Y', built) AS year FROM cars) SELECT id FROM c WHERE year IN (2019, 2020)
    right: SELECT id FROM cars WHERE id < 3
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM cars WHERE strftime('%w', built) = '5'
      - SELECT id FROM cars WHERE substr(built, 1, 4) = '2019'
  - name: one-digit
    engine: sqlite
    setup: |
      CREATE TABLE cars (id INTEGER, maker TEXT, power TEXT, price TEXT, sold TEXT, plate_no TEXT, built TEXT);
      INSERT INTO cars VALUES (1, 'a', '95', '$9,500', '3/14/2025', '9', '2019-03-01'), (2, 'a', '150', '$12,000.50', '11/2/2024', '10', '2020-11-01'), (3, 'b', 'n/a', '$800', '1/5/2026', '11', '2021-05-01'), (4, 'b', '70', '$31,000', '10/30/2025', '120', '2018-01-01');
    wrong: SELECT id FROM cars WHERE strftime('%m', built) = '3'
    right: SELECT 1
    want: defect
    fixable: true
