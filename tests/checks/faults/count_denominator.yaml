cases:
  - name: refund-rate
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, refunded BOOLEAN, rating INTEGER);
      INSERT INTO orders VALUES (1,7,true,2), (2,NULL,true,NULL), (3,NULL,false,5), (4,8,false,4), (5,NULL,true,NULL);
    wrong: SELECT 1.0 * COUNT(*) FILTER (WHERE refunded) / COUNT(customer_id) AS refund_rate FROM orders
    right: SELECT 1.0 * COUNT(*) FILTER (WHERE refunded) / COUNT(*) AS refund_rate FROM orders
    want: noted
    why: Guest orders are in the numerator only, and the rate is 150%.
    innocent:
      - SELECT 1.0 * COUNT(*) FILTER (WHERE rating >= 4) / COUNT(rating) AS happy_rate FROM orders
      - SELECT 1.0 * COUNT(rating) / COUNT(*) AS rated_share FROM orders
  - name: cost-per-parcel
    setup: |
      CREATE TABLE parcels (parcel_id INTEGER, carrier TEXT, tracking_no TEXT, cost INTEGER, insured_for INTEGER);
      INSERT INTO parcels VALUES (1,'swift','T1',6,100), (2,'swift',NULL,4,NULL), (3,'steady','T2',8,NULL),
        (4,'steady','T3',10,300);
    wrong: SELECT carrier, SUM(cost) / COUNT(tracking_no) AS cost_per_parcel FROM parcels GROUP BY carrier
    right: SELECT carrier, SUM(cost) / COUNT(*) AS cost_per_parcel FROM parcels GROUP BY carrier
    want: noted
    why: An untracked parcel adds its cost and is not counted; cost for each tracked parcel may be meant.
    innocent:
      - SELECT carrier, SUM(insured_for) / COUNT(insured_for) AS cover FROM parcels GROUP BY carrier
  - name: divided-in-a-later-step
    setup: CREATE TABLE leads (email TEXT, won INTEGER); INSERT INTO leads VALUES ('x',1), (NULL,1), ('y',0), (NULL,0);
    wrong: WITH n AS (SELECT SUM(CASE WHEN won = 1 THEN 1 ELSE 0 END) AS w, COUNT(email) AS c FROM leads) SELECT 100.0 * w / NULLIF(c, 0) FROM n
    right: SELECT 100.0 * SUM(won) / COUNT(email) FROM leads WHERE email IS NOT NULL
    want: noted
