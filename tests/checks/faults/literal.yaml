about: A value matches no row, and that is a mistake or is not.
cases:
  - name: lower-against-capital
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, status VARCHAR);
      INSERT INTO orders VALUES (1, 'Paid'), (2, 'PAID'), (3, 'Void');
    wrong: SELECT COUNT(*) AS paid FROM orders WHERE LOWER(status) = 'Paid'
    right: SELECT COUNT(*) AS paid FROM orders WHERE LOWER(status) = 'paid'
    want: defect
    not_on: [mariadb]
    why: A lowered value never holds a capital.
    fixable: true
    innocent:
      - SELECT COUNT(*) AS paid FROM orders WHERE LOWER(status) = LOWER('Paid')
      - SELECT COUNT(*) AS paid FROM orders WHERE UPPER(status) = 'PAID'
  - name: both-folded
    setup: |
      CREATE TABLE trucks (id INTEGER, body VARCHAR);
      INSERT INTO trucks VALUES (1, 'flatbed'), (2, 'Flatbed'), (3, 'box van'), (4, 'tanker');
    wrong: SELECT id FROM trucks WHERE LOWER(body) = LOWER('Flat Bed')
    right: SELECT id FROM trucks WHERE LOWER(body) = LOWER('Flatbed')
    want: defect
    why: 'Folding mends the case but not the space: the data says flatbed.'
    fixable: true
    innocent:
      - SELECT id FROM trucks WHERE LOWER(body) = LOWER('Box Van')
      - SELECT id FROM trucks WHERE LOWER(body) = LOWER(REPLACE('Flat Bed', ' ', ''))
  - name: no-wildcard
    setup: |
      CREATE TABLE products (id INTEGER, title VARCHAR);
      INSERT INTO products VALUES (1, 'Cotton shirt'), (2, 'Cotton socks'), (3, 'Wool hat'), (4, 'Belt');
    wrong: SELECT id FROM products WHERE title LIKE 'Cotton'
    right: SELECT id FROM products WHERE title LIKE '%Cotton%'
    want: defect
    why: No title is that word alone, and two contain it.
    fixable: true
    innocent:
      - SELECT id FROM products WHERE title LIKE 'Belt'
      - SELECT id FROM products WHERE title ILIKE 'belt'
  - name: mapping-lists-unused-kinds
    setup: |
      CREATE TABLE vehicles (vehicle_id INTEGER, kind VARCHAR);
      INSERT INTO vehicles VALUES (1, 'van'), (2, 'van'), (3, 'bicycle'), (4, 'lorry'), (5, 'bicycle');
    why: A mapping names every kind there can be, and every row gets its class.
    innocent:
      - |
        SELECT vehicle_id,
          CASE WHEN kind IN ('van', 'lorry', 'tractor') THEN 'goods'
               WHEN kind IN ('bicycle', 'scooter') THEN 'light'
               WHEN kind = 'ferry' THEN 'water' END AS class
        FROM vehicles
  - name: longer-value-is-another-value
    setup: |
      CREATE TABLE entries (entry_id INTEGER, heading VARCHAR, amount INTEGER);
      INSERT INTO entries VALUES (1, 'Rent', 900), (2, 'Rent', 900), (3, 'Wages', 400), (4, 'Wages', 450);
    why: Ground Rent stands in the same list as Rent, so it is no misspelling of it.
    innocent:
      - SELECT SUM(CASE WHEN heading IN ('Rent', 'Ground Rent') THEN amount ELSE 0 END) AS premises FROM entries
  - name: look-alike-with-its-own-branch
    setup: |
      CREATE TABLE moves (move_id INTEGER, kind VARCHAR, units INTEGER);
      INSERT INTO moves VALUES (1, 'restock', 9), (2, 'restock', 4), (3, 'sale', 2), (4, 'sale', 1);
    why: Restock has its own output, so writing it in place of destock would count it twice.
    innocent:
      - |
        SELECT SUM(CASE WHEN kind = 'restock' THEN units ELSE 0 END) AS units_in,
               SUM(CASE WHEN kind IN ('sale', 'destock') THEN units ELSE 0 END) AS units_out
        FROM moves
  - name: one-column-for-each-state
    setup: |
      CREATE TABLE parcels (parcel_id INTEGER, depot VARCHAR, state VARCHAR);
      INSERT INTO parcels VALUES (1, 'north', 'delivered'), (2, 'north', 'sorting'), (3, 'south', 'delivered'), (4, 'south', 'delivered');
    why: No parcel is lost today, and zero is the right count.
    innocent:
      - |
        SELECT depot,
          COUNT(CASE WHEN state = 'delivered' THEN 1 END) AS delivered,
          COUNT(CASE WHEN state = 'sorting' THEN 1 END) AS sorting,
          COUNT(CASE WHEN state = 'lost' THEN 1 END) AS lost
        FROM parcels GROUP BY depot
  - name: value-that-a-view-can-make
    engine: sqlite
    setup: |
      CREATE TABLE raw_readings (reading_id INTEGER, celsius INTEGER);
      INSERT INTO raw_readings VALUES (1, 12), (2, 15), (3, 31), (4, 18);
      CREATE VIEW readings AS SELECT reading_id,
        CASE WHEN celsius < 0 THEN 'frost' WHEN celsius > 30 THEN 'heat' ELSE 'mild' END AS band FROM raw_readings;
    why: The view itself writes frost, for readings that have not yet come.
    innocent:
      - SELECT COUNT(*) AS frosts FROM readings WHERE band = 'frost'
  - name: plain-typo-among-unused-values
    may_note: true
    setup: |
      CREATE TABLE gifts (gift_id INTEGER, method VARCHAR, amount INTEGER);
      INSERT INTO gifts VALUES (1, 'direct_debit', 10), (2, 'direct_debit', 15), (3, 'cash', 5), (4, 'cash', 20);
    wrong: SELECT SUM(CASE WHEN method IN ('directdebit', 'cheque') THEN amount ELSE 0 END) AS banked FROM gifts
    right: SELECT SUM(CASE WHEN method IN ('direct_debit', 'cheque') THEN amount ELSE 0 END) AS banked FROM gifts
    want: defect
    why: One value is misspelt and loses rows; the other has simply not been used.
    fixable: true
  - name: number-for-a-flag
    engine: sqlite
    setup: |
      CREATE TABLE languages (name TEXT, is_official TEXT, is_written BOOL, is_dead BOOL);
      INSERT INTO languages VALUES ('a', 'T', 'T', 0), ('b', 'F', 'F', 0), ('c', 'T', 'T', 0);
    wrong: SELECT name FROM languages WHERE is_official = 1 OR name = 'b'
    right: SELECT name FROM languages WHERE is_official = 'T' OR name = 'b'
    want: defect
    fixable: true
    innocent:
      - SELECT name FROM languages WHERE is_dead = 1 OR is_dead = TRUE
  - name: true-for-a-flag
    engine: sqlite
    setup: |
      CREATE TABLE languages (name TEXT, is_written BOOL);
      INSERT INTO languages VALUES ('a', 'T'), ('b', 'F');
    wrong: SELECT name FROM languages WHERE is_written = TRUE
    right: SELECT name FROM languages WHERE is_written = 'T'
    want: defect
    fixable: true
  - name: through-a-recursive-cte
    setup: |
      CREATE TABLE parts (id INTEGER, parent_id INTEGER, kind VARCHAR);
      INSERT INTO parts VALUES (1, NULL, 'frame'), (2, 1, 'wheel'), (3, 1, 'wheel'), (4, 2, 'spoke');
    wrong: |
      WITH RECURSIVE tree AS (SELECT id, kind FROM parts WHERE parent_id IS NULL
        UNION ALL SELECT p.id, p.kind FROM parts p JOIN tree t ON p.parent_id = t.id)
      SELECT COUNT(*) AS n FROM tree WHERE kind = 'wheels'
    right: SELECT COUNT(*) AS n FROM parts WHERE kind = 'wheel'
    want: defect
    fixable: true
    innocent:
      - |
        WITH RECURSIVE tree AS (SELECT id, kind FROM parts WHERE parent_id IS NULL
          UNION ALL SELECT p.id, 'child' FROM parts p JOIN tree t ON p.parent_id = t.id)
        SELECT COUNT(*) AS n FROM tree WHERE kind = 'child'
  - name: typo-in-a-wide-column-twice
    may_note: true
    setup: |
      CREATE TABLE goods AS SELECT range::INTEGER AS id, 'Steel bracket ' || range AS title FROM range(40);
    model: 'tables: {goods: {columns: [id, title]}}'
    wrong: SELECT id FROM goods WHERE title IN ('Steel bracket 1', 'Steel brakcet 7') OR title = 'Steel brakcet 7'
    right: SELECT id FROM goods WHERE id IN (1, 7)
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM goods WHERE title IN ('Steel bracket 1', 'Steel bracket 77')
  - name: another-ending-in-a-lone-count
    may_note: true
    setup: |
      CREATE TABLE jobs (id INTEGER, outcome VARCHAR);
      INSERT INTO jobs VALUES (1, 'success'), (2, 'success'), (3, 'failure'), (4, 'success');
    wrong: SELECT COUNT(*) AS n, COUNT(CASE WHEN outcome = 'successful' THEN 1 END) AS good FROM jobs
    right: SELECT COUNT(*) AS n, COUNT(CASE WHEN outcome = 'success' THEN 1 END) AS good FROM jobs
    want: defect
    fixable: true
    innocent:
      - SELECT COUNT(*) AS n, COUNT(CASE WHEN outcome = 'skipped' THEN 1 END) AS skipped FROM jobs
  - name: spelt-right-only-in-the-other-role
    setup: |
      CREATE TABLE ports (id INTEGER PRIMARY KEY, land VARCHAR);
      INSERT INTO ports VALUES (1, 'PERU'), (2, 'CHILE');
      CREATE TABLE trips (from_id INTEGER REFERENCES ports, to_id INTEGER REFERENCES ports);
      INSERT INTO trips VALUES (1, 2), (2, 1), (2, 2);
    wrong: SELECT COUNT(*) AS n FROM trips JOIN ports a ON a.id = from_id JOIN ports b ON b.id = to_id WHERE a.land = 'Peru' OR b.land = 'PERU'
    right: SELECT COUNT(*) AS n FROM trips WHERE from_id = 1 OR to_id = 1
    want: defect
    not_on: [mariadb]
    fixable: true
  - name: in-the-column-beside-it
    may_note: true
    setup: |
      CREATE TABLE makers (id INTEGER, code VARCHAR, title VARCHAR);
      INSERT INTO makers VALUES (1, 'nw', 'Northwind'), (2, 'ac', 'Acme');
    wrong: SELECT m.id FROM makers m WHERE m.code = 'Northwind'
    right: SELECT m.id FROM makers m WHERE m.title = 'Northwind'
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM makers WHERE code = 'zz' OR id = 1
      - SELECT id FROM makers WHERE id NOT IN (SELECT id FROM makers WHERE code = 'zz')
      - SELECT id FROM makers WHERE code = 'nw' UNION ALL SELECT id FROM makers WHERE code = 'zz'
