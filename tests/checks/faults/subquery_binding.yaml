cases:
  - name: column-from-outside
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, total INTEGER);
      INSERT INTO orders VALUES (1, 40), (2, 25), (3, 10);
      CREATE TABLE refunds (order_id INTEGER REFERENCES orders(id), amount INTEGER);
      INSERT INTO refunds VALUES (2, 25);
    wrong: SELECT SUM(total) AS refunded FROM orders WHERE id IN (SELECT id FROM refunds)
    right: SELECT SUM(total) AS refunded FROM orders WHERE id IN (SELECT order_id FROM refunds)
    want: defect
    fixable: true
    innocent:
      - SELECT SUM(total) AS refunded FROM orders WHERE EXISTS (SELECT id FROM refunds WHERE order_id = id)
  - name: not-in
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: SELECT name FROM members WHERE active = 1 AND id NOT IN (SELECT id FROM visits WHERE room = 'pool')
    right: SELECT name FROM members WHERE active = 1 AND id NOT IN (SELECT member_id FROM visits WHERE room = 'pool')
    want: defect
    fixable: true
    innocent:
      - SELECT name FROM members WHERE id IN (SELECT id FROM visits WHERE member_id = id)
