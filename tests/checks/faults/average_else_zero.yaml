cases:
  - name: web-basket
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, channel TEXT, total INTEGER);
      INSERT INTO orders VALUES (1,'web',40), (2,'web',60), (3,'shop',10), (4,'shop',30);
    wrong: SELECT AVG(CASE WHEN channel = 'web' THEN total ELSE 0 END) AS web_basket FROM orders
    right: SELECT AVG(CASE WHEN channel = 'web' THEN total END) AS web_basket FROM orders
    want: noted
    why: Web orders average 50 and it gives 25; web revenue for each order of any kind may be meant.
    innocent:
      - SELECT AVG(CASE WHEN channel = 'web' THEN 1 ELSE 0 END) AS web_share FROM orders
      - SELECT SUM(CASE WHEN channel = 'web' THEN total ELSE 0 END) AS web_revenue FROM orders
  - name: days-to-close
    setup: |
      CREATE TABLE tickets (ticket_id INTEGER, team TEXT, state TEXT, days_open INTEGER, days_over INTEGER);
      INSERT INTO tickets VALUES (1,'amber','closed',4,-1), (2,'amber','open',30,25), (3,'teal','closed',6,1),
        (4,'teal','closed',2,-3);
    wrong: SELECT team, AVG(IF(state = 'closed', days_open, 0)) AS days_to_close FROM tickets GROUP BY team
    right: SELECT team, AVG(IF(state = 'closed', days_open, NULL)) AS days_to_close FROM tickets GROUP BY team
    want: noted
    why: An open ticket counts as closed in no time.
    innocent:
      - SELECT team, AVG(IF(days_over > 0, days_over, 0)) AS lateness FROM tickets GROUP BY team
  - name: chosen-in-a-subquery
    setup: CREATE TABLE stays (kind TEXT, nights INTEGER); INSERT INTO stays VALUES ('suite',4), ('room',2);
    wrong: SELECT AVG(n) FROM (SELECT CASE kind WHEN 'suite' THEN nights ELSE 0.0 END AS n FROM stays) s
    right: SELECT AVG(nights) FROM stays WHERE kind = 'suite'
    want: noted
