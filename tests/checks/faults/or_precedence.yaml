cases:
  - name: escapes-the-join
    setup: |
      CREATE TABLE customers (id INTEGER PRIMARY KEY, tier VARCHAR);
      INSERT INTO customers VALUES (1, 'gold'), (2, 'silver'), (3, 'basic');
      CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers(id));
      INSERT INTO orders VALUES (10, 1), (11, 2), (12, 3), (13, 3);
    wrong: SELECT o.id, c.tier FROM orders o, customers c WHERE o.customer_id = c.id AND c.tier = 'gold' OR c.tier = 'silver'
    right: SELECT o.id, c.tier FROM orders o, customers c WHERE o.customer_id = c.id AND (c.tier = 'gold' OR c.tier = 'silver')
    want: defect
    fixable: true
    innocent:
      - SELECT o.id, c.tier FROM orders o, customers c WHERE o.customer_id = c.id AND c.tier = 'gold' OR o.customer_id = c.id AND c.tier = 'silver'
  - name: in-on
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: SELECT m.id, v.visit_id FROM members m JOIN visits v ON v.member_id = m.id AND v.fee = 5 OR v.fee = 6
    right: SELECT m.id, v.visit_id FROM members m JOIN visits v ON v.member_id = m.id AND v.fee IN (5, 6)
    want: defect
    fixable: true
  - name: three-alternatives
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT COUNT(*) FROM loans WHERE days > 10 AND branch = 'east' OR branch = 'west' OR branch = 'north'
    right: SELECT COUNT(*) FROM loans WHERE days > 10 AND branch IN ('east', 'west', 'north')
    want: noted
    innocent:
      - SELECT id FROM loans WHERE days > 5 AND days < 20 OR days = 40
      - SELECT id FROM loans WHERE (days > 10 AND branch = 'east') OR branch = 'north'
