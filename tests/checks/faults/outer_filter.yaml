cases:
  - name: none-this-year
    setup: |
      CREATE TABLE products (product_id INTEGER);
      INSERT INTO products VALUES (1), (2), (3);
      CREATE TABLE sales (sale_id INTEGER, product_id INTEGER, sold_on DATE);
      INSERT INTO sales VALUES (1, 1, '2026-02-01'), (2, 2, '2025-06-01');
    wrong: SELECT p.product_id FROM products p LEFT JOIN sales s ON s.product_id = p.product_id WHERE s.sold_on >= DATE '2026-01-01' AND s.product_id IS NULL
    right: SELECT p.product_id FROM products p LEFT JOIN sales s ON s.product_id = p.product_id AND s.sold_on >= DATE '2026-01-01' WHERE s.product_id IS NULL
    want: defect
    fixable: true
    innocent:
      - SELECT p.product_id FROM products p LEFT JOIN sales s ON s.product_id = p.product_id WHERE s.sold_on >= DATE '2026-01-01' OR s.product_id IS NULL
  - name: paid-per-customer
    setup: |
      CREATE TABLE customers (id INTEGER PRIMARY KEY);
      INSERT INTO customers VALUES (1), (2), (3);
      CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers(id), status VARCHAR);
      INSERT INTO orders VALUES (1, 1, 'paid'), (2, 1, 'paid'), (3, 2, 'void');
    wrong: SELECT c.id, COUNT(o.id) AS paid_orders FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o.status = 'paid' GROUP BY c.id
    right: SELECT c.id, COUNT(o.id) AS paid_orders FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.status = 'paid' GROUP BY c.id
    want: noted
    innocent:
      - SELECT c.id, COUNT(o.id) AS paid_orders FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o.status = 'paid' OR o.id IS NULL GROUP BY c.id
      - SELECT c.id, COUNT(o.id) AS paid_orders FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.status = 'paid' GROUP BY c.id
  - name: a-count-of-zero
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: SELECT m.id FROM members m LEFT JOIN visits v ON v.member_id = m.id WHERE v.room = 'pool' GROUP BY m.id HAVING COUNT(v.visit_id) = 0
    right: SELECT m.id FROM members m LEFT JOIN visits v ON v.member_id = m.id AND v.room = 'pool' GROUP BY m.id HAVING COUNT(v.visit_id) = 0
    want: defect
    fixable: true
    innocent:
      - SELECT SUM(v.fee) FROM members m LEFT JOIN visits v ON v.member_id = m.id WHERE v.room = 'pool'
  - name: a-later-inner-join
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
      CREATE TABLE rooms (room VARCHAR PRIMARY KEY, floor INTEGER);
      INSERT INTO rooms VALUES ('gym', 1), ('pool', 0);
    wrong: SELECT m.id, r.floor FROM members m LEFT JOIN visits v ON v.member_id = m.id INNER JOIN rooms r ON r.room = v.room
    right: SELECT m.id, r.floor FROM members m LEFT JOIN visits v ON v.member_id = m.id LEFT JOIN rooms r ON r.room = v.room
    want: noted
