cases:
  - name: dearer-than-tea
    engine: sqlite
    setup: |
      CREATE TABLE products (id INTEGER, kind TEXT, price INTEGER, tax_pct INTEGER);
      INSERT INTO products VALUES (1, 'tea', 3, 5), (2, 'tea', 9, 5), (3, 'jam', 5, 10), (4, 'oil', 12, 20);
    wrong: SELECT id FROM products WHERE price > (SELECT price FROM products WHERE kind = 'tea')
    right: SELECT id FROM products WHERE price > (SELECT MAX(price) FROM products WHERE kind = 'tea')
    want: defect
    innocent:
      - SELECT id FROM products WHERE tax_pct > (SELECT tax_pct FROM products WHERE kind = 'tea')
  - name: not-equal
    engine: sqlite
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: WITH away AS (SELECT id FROM members WHERE town = 'Brent') SELECT SUM(fee) FROM visits WHERE member_id != (SELECT id FROM away)
    right: SELECT SUM(fee) FROM visits WHERE member_id NOT IN (SELECT id FROM members WHERE town = 'Brent')
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM members WHERE id = (SELECT MAX(member_id) FROM visits)
      - SELECT id FROM members WHERE (id) IN (SELECT member_id FROM visits)
  - name: for-each-row
    engine: sqlite
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: SELECT id, (SELECT fee FROM visits WHERE member_id = members.id) FROM members
    right: SELECT id, (SELECT SUM(fee) FROM visits WHERE member_id = members.id) FROM members
    want: defect
    innocent:
      - SELECT visit_id, (SELECT town FROM members WHERE id = member_id) FROM visits
      - SELECT id, (SELECT fee FROM visits WHERE member_id = members.id) FROM members WHERE id > 1
