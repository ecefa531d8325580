cases:
  - name: best-seller
    setup: |
      CREATE TABLE product_sales (shop TEXT, product TEXT, units INTEGER);
      INSERT INTO product_sales VALUES ('east','tea',9), ('east','jam',9), ('east','oil',2), ('west','tea',7),
        ('west','jam',3);
    wrong: SELECT shop, product FROM product_sales QUALIFY RANK() OVER (PARTITION BY shop ORDER BY units DESC) = 1
    right: |
      SELECT shop, product FROM product_sales QUALIFY ROW_NUMBER() OVER (PARTITION BY shop ORDER BY units DESC,
        product) = 1
    want: noted
    why: The eastern shop gets two rows; showing ties may be meant.
    innocent:
      - |
        SELECT DISTINCT shop, units FROM product_sales QUALIFY RANK() OVER (PARTITION BY shop ORDER BY units DESC) = 1
  - name: latest-carrier
    family: fan_out
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, total INTEGER);
      INSERT INTO orders VALUES (1,100), (2,60);
      CREATE TABLE scans (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders(id), scanned_on DATE,
        depot TEXT);
      INSERT INTO scans VALUES (1,1,'2026-03-02','north'), (2,1,'2026-03-02','south'), (3,2,'2026-03-01','north'),
        (4,2,'2026-03-03','south');
    wrong: |
      WITH last_scan AS (SELECT *, RANK() OVER (PARTITION BY order_id ORDER BY scanned_on DESC) AS r FROM scans)
      SELECT s.depot, SUM(o.total) AS value_held FROM orders o
        JOIN last_scan s ON s.order_id = o.id AND s.r = 1 GROUP BY s.depot
    right: |
      WITH last_scan AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY scanned_on DESC,
        id DESC) AS r FROM scans)
      SELECT s.depot, SUM(o.total) AS value_held FROM orders o
        JOIN last_scan s ON s.order_id = o.id AND s.r = 1 GROUP BY s.depot
    want: defect
    why: Order 1 has two last scans and is held at two depots at once.
    innocent:
      - |
        SELECT order_id, COUNT(*) AS scans_on_last_day
          FROM (SELECT *, RANK() OVER (PARTITION BY order_id ORDER BY scanned_on DESC) AS r
          FROM scans) s WHERE r = 1 GROUP BY order_id
  - name: a-whole-snapshot
    setup: CREATE TABLE shelves (week INTEGER, day INTEGER, jars INTEGER); INSERT INTO shelves VALUES (1,5,1), (1,5,2), (2,12,3), (2,12,4);
    wrong: SELECT jars FROM (SELECT *, RANK() OVER (PARTITION BY week ORDER BY day DESC) AS r FROM shelves WHERE jars < 4) s WHERE r = 1
    right: SELECT jars FROM (SELECT *, RANK() OVER (PARTITION BY week ORDER BY day DESC) AS r FROM shelves) s WHERE r = 1
    want: noted
  - name: tied-amounts-summed
    setup: CREATE TABLE bids (lot INTEGER, bid INTEGER); INSERT INTO bids VALUES (1,9), (1,9), (1,2), (2,4);
    wrong: SELECT SUM(bid) FROM (SELECT bid, DENSE_RANK() OVER (PARTITION BY lot ORDER BY bid DESC) AS r FROM bids) b WHERE r = 1
    right: SELECT SUM(bid) FROM (SELECT bid, ROW_NUMBER() OVER (PARTITION BY lot ORDER BY bid DESC) AS r FROM bids) b WHERE r = 1
    want: noted
