cases:
  - name: net-of-refunds
    setup: |
      CREATE TABLE orders (order_id INTEGER, total INTEGER);
      INSERT INTO orders VALUES (1, 40), (2, 25), (3, 10);
      CREATE TABLE refunds (order_id INTEGER, amount INTEGER);
      INSERT INTO refunds VALUES (2, 5);
    wrong: SELECT SUM(o.total - r.amount) AS net FROM orders o LEFT JOIN refunds r ON r.order_id = o.order_id
    right: SELECT SUM(o.total - COALESCE(r.amount, 0)) AS net FROM orders o LEFT JOIN refunds r ON r.order_id = o.order_id
    want: noted
    innocent:
      - SELECT AVG(o.total - r.amount) AS mean_kept_when_refunded FROM orders o LEFT JOIN refunds r ON r.order_id = o.order_id
  - name: totals-by-group
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT branch, SUM(CASE WHEN kind = 'book' THEN days END) - SUM(CASE WHEN kind = 'film' THEN days END) FROM loans GROUP BY branch
    right: SELECT branch, SUM(CASE WHEN kind = 'book' THEN days ELSE 0 END) - SUM(CASE WHEN kind = 'film' THEN days ELSE 0 END) FROM loans GROUP BY branch
    want: noted
    innocent:
      - SELECT id, days - LAG(days) OVER (ORDER BY id) FROM loans
      - SELECT AVG(days + fine) FROM loans
  - name: a-label
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT branch || '/' || kind AS shelf, COUNT(*) FROM loans GROUP BY branch || '/' || kind
    right: SELECT branch || '/' || COALESCE(kind, '') AS shelf, COUNT(*) FROM loans GROUP BY 1
    want: noted
    not_on: [trino]  # the translation wraps each part in a cast
  - name: a-discount
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT COALESCE(SUM(days * (1 - fine / 100)), 0) FROM loans
    right: SELECT SUM(days * (1 - COALESCE(fine, 0) / 100)) FROM loans
    want: noted
