cases:
  - name: distinct-names
    setup: |
      CREATE TABLE sales (product_id INTEGER, product_name VARCHAR, units INTEGER);
      INSERT INTO sales VALUES (1, 'Mug', 2), (2, 'Mug', 1), (3, 'Tray', 4), (1, 'Mug', 3), (4, 'Bowl', 1);
    wrong: SELECT COUNT(DISTINCT product_name) AS products_sold FROM sales
    right: SELECT COUNT(DISTINCT product_id) AS products_sold FROM sales
    want: noted
    innocent:
      - SELECT product_name FROM sales GROUP BY product_name HAVING COUNT(DISTINCT product_id) > 1
  - name: through-a-cte
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: WITH j AS (SELECT m.id, m.name, v.fee FROM members m JOIN visits v ON v.member_id = m.id) SELECT name, SUM(fee) FROM j GROUP BY 1
    right: SELECT m.name, SUM(v.fee) FROM members m JOIN visits v ON v.member_id = m.id GROUP BY m.id, m.name
    want: noted
    innocent:
      - SELECT name, COUNT(*) FROM members GROUP BY name
