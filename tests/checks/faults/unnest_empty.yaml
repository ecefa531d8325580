cases:
  - name: labels-per-issue
    setup: |
      CREATE TABLE issues (id INTEGER PRIMARY KEY, labels TEXT[]);
      INSERT INTO issues VALUES (1,['bug','ui']), (2,[]), (3,['bug']), (4,NULL);
    wrong: SELECT i.id, COUNT(l.label) AS labels FROM issues i, UNNEST(i.labels) AS l(label) GROUP BY i.id
    right: SELECT id, COALESCE(len(labels), 0) AS labels FROM issues
    want: noted
    why: Issues 2 and 4 vanish instead of showing 0.
    innocent:
      - SELECT l.label, COUNT(*) AS issues FROM issues i, UNNEST(i.labels) AS l(label) GROUP BY l.label
  - name: orders-with-coupons
    setup: |
      CREATE TABLE orders (order_id INTEGER, total INTEGER, coupons TEXT[]);
      INSERT INTO orders VALUES (1,30,['SPRING']), (2,45,[]), (3,20,['VIP']), (4,60,[]);
    wrong: |
      SELECT COUNT(DISTINCT order_id) AS orders, COUNT(coupon) AS coupons
        FROM (SELECT order_id, UNNEST(coupons) AS coupon FROM orders) o
    right: SELECT COUNT(*) AS orders, SUM(len(coupons)) AS coupons FROM orders
    want: noted
    why: Half of the orders have no coupon and are not counted.
    innocent:
      - SELECT order_id FROM (SELECT order_id, UNNEST(coupons) AS coupon FROM orders) o WHERE coupon = 'VIP'
  - name: a-line-for-each-author
    setup: CREATE TABLE posts (author TEXT, tags TEXT[]); INSERT INTO posts VALUES ('a',['x']), ('a',[]), ('b',NULL);
    wrong: WITH t AS (SELECT author, UNNEST(tags) AS tag FROM posts) SELECT author, COUNT(DISTINCT tag) FROM t GROUP BY author
    right: SELECT author, COUNT(DISTINCT tag) FROM posts LEFT JOIN UNNEST(tags) AS t(tag) ON TRUE GROUP BY author
    want: noted
    innocent:
      - SELECT author, COUNT(*) FROM posts, UNNEST(tags) AS t(tag) WHERE author = 'a' GROUP BY author
