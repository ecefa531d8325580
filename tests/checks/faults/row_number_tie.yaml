cases:
  - name: latest-status
    setup: |
      CREATE TABLE status_log (id INTEGER PRIMARY KEY, order_id INTEGER, changed_on DATE, status TEXT);
      INSERT INTO status_log VALUES (1,1,'2026-03-02','packed'), (2,1,'2026-03-02','shipped'),
        (3,2,'2026-03-01','packed'), (4,2,'2026-03-04','shipped');
    wrong: |
      SELECT order_id, status
      FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY changed_on DESC) AS rn FROM status_log) s
      WHERE rn = 1
    right: |
      SELECT order_id, status
      FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY changed_on DESC, id DESC) AS rn
        FROM status_log) s
      WHERE rn = 1
    want: noted
    why: Order 1 has two statuses on its last day; any one of them may be enough.
    innocent:
      - |
        SELECT order_id, changed_on
        FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY changed_on DESC) AS rn FROM status_log) s
        WHERE rn = 1
  - name: ordered-by-its-own-partition
    setup: |
      CREATE TABLE quotes (part_id INTEGER, quoted_on DATE, price INTEGER);
      INSERT INTO quotes VALUES (1,'2026-01-05',10), (1,'2026-02-05',14), (2,'2026-01-07',30);
      CREATE TABLE parts_loaded (part_id INTEGER, weight INTEGER);
      INSERT INTO parts_loaded VALUES (1,5), (1,5), (2,8);
    wrong: SELECT part_id, price FROM quotes QUALIFY ROW_NUMBER() OVER (PARTITION BY part_id ORDER BY part_id) = 1
    right: |
      SELECT part_id, price FROM quotes QUALIFY ROW_NUMBER() OVER (PARTITION BY part_id ORDER BY quoted_on DESC) = 1
    want: noted
    why: The order is the same for every row of a part, and the prices differ.
    innocent:
      - |
        SELECT part_id, weight FROM parts_loaded QUALIFY ROW_NUMBER() OVER (PARTITION BY part_id ORDER BY part_id) = 1
  - name: top-two-joined-later
    setup: |
      CREATE TABLE laps (team TEXT, driver TEXT, secs INTEGER);
      INSERT INTO laps VALUES ('x','a',60), ('x','b',61), ('x','c',61), ('y','d',50), ('y','e',50), ('y','f',70);
    wrong: |
      WITH r AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY team ORDER BY secs) AS place FROM laps), s AS (SELECT * FROM r)
      SELECT team, driver FROM s WHERE place < 3
    right: WITH r AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY team ORDER BY secs) AS place FROM laps) SELECT team, driver FROM r WHERE place <= 3
    want: noted
    innocent:
      - WITH r AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY team ORDER BY secs) AS place FROM laps) SELECT SUM(secs) FROM r WHERE place <= 2
