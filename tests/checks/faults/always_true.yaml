cases:
  - name: key-against-itself
    setup: |
      CREATE TABLE customers (customer_id INTEGER PRIMARY KEY, region VARCHAR);
      INSERT INTO customers VALUES (1, 'north'), (2, 'south');
      CREATE TABLE orders (order_id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers(customer_id), total INTEGER);
      INSERT INTO orders VALUES (1, 1, 40), (2, 1, 25), (3, 2, 10);
    wrong: SELECT o.order_id, c.region FROM orders o JOIN customers c ON o.customer_id = o.customer_id
    right: SELECT o.order_id, c.region FROM orders o JOIN customers c ON o.customer_id = c.customer_id
    want: defect
    fixable: true
    innocent:
      - SELECT o.order_id, o.total / t.everything AS share FROM orders o JOIN (SELECT SUM(total) AS everything FROM orders) t ON 1 = 1
      - SELECT customer_id FROM customers WHERE region = COALESCE(NULL, region)
  - name: three-exclusions
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT branch, SUM(CASE WHEN days != 7 OR days != 21 OR days != 3 THEN 1 ELSE 0 END) FROM loans GROUP BY branch
    right: SELECT branch, SUM(CASE WHEN days != 7 AND days != 21 AND days != 3 THEN 1 ELSE 0 END) FROM loans GROUP BY branch
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM loans WHERE days < 21 OR days >= 21
      - SELECT id FROM loans WHERE days < 7 OR days > 21
      - SELECT id FROM loans WHERE kind = kind
  - name: a-range-with-or
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT branch FROM loans GROUP BY branch HAVING SUM(days) >= 10 OR SUM(days) <= 50
    right: SELECT branch FROM loans GROUP BY branch HAVING SUM(days) >= 10 AND SUM(days) <= 50
    want: defect
    fixable: true
  - name: own-row-in-a-subquery
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT id FROM loans l WHERE days = (SELECT MAX(days) FROM loans WHERE branch = branch)
    right: SELECT id FROM loans l WHERE days = (SELECT MAX(days) FROM loans WHERE branch = l.branch)
    want: defect
    fixable: true
  - name: two-prefixes
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT id FROM loans WHERE branch NOT LIKE 'ea%' OR branch NOT LIKE 'no%'
    right: SELECT id FROM loans WHERE branch = 'west'
    want: defect
    fixable: true
    innocent:
      - SELECT id FROM loans WHERE branch NOT LIKE 'e%' OR branch NOT LIKE 'ea%'
