cases:
  - name: basket-by-shop
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, shop TEXT, weekday TEXT, total INTEGER);
      INSERT INTO orders VALUES (1,'east','mon',10), (2,'east','mon',20), (3,'east','tue',30), (4,'west','tue',200);
    wrong: SELECT AVG(basket) AS basket FROM (SELECT shop, AVG(total) AS basket FROM orders GROUP BY shop) s
    right: SELECT AVG(total) AS basket FROM orders
    want: noted
    why: It gives 110 where the orders average 65; one vote for each shop may be meant.
    innocent:
      - SELECT AVG(basket) AS basket FROM (SELECT weekday, AVG(total) AS basket FROM orders GROUP BY weekday) s
      - |
        SELECT AVG(shop_takings) AS shop_takings FROM (SELECT shop, SUM(total) AS shop_takings
          FROM orders GROUP BY shop) s
  - name: click-rate
    setup: |
      CREATE TABLE ad_days (ad_id INTEGER, day DATE, shown INTEGER, clicks INTEGER);
      INSERT INTO ad_days VALUES (1,'2026-03-01',10,5), (1,'2026-03-02',1000,10), (2,'2026-03-01',500,20);
    wrong: SELECT AVG(1.0 * clicks / shown) AS click_rate FROM ad_days
    right: SELECT 1.0 * SUM(clicks) / SUM(shown) AS click_rate FROM ad_days
    want: noted
    why: A day of 10 showings weighs as much as one of 1,000.
    innocent:
      - SELECT AVG(shown / 1000) AS thousands_a_day FROM ad_days
  - name: rates-of-groups
    setup: CREATE TABLE kicks (player TEXT, scored INTEGER); INSERT INTO kicks VALUES ('a',1), ('b',0), ('b',0), ('b',1);
    wrong: |
      WITH p AS (SELECT player, ROUND(100.0 * SUM(scored) / COUNT(*), 1) AS rate FROM kicks GROUP BY player), q AS (SELECT * FROM p)
      SELECT AVG(rate) FROM q
    right: SELECT 100.0 * AVG(scored) FROM kicks
    want: noted
