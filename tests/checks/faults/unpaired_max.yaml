cases:
  - name: latest-status
    setup: |
      CREATE TABLE order_events (id INTEGER PRIMARY KEY, order_id INTEGER, happened_on DATE, status TEXT, shop TEXT,
        parcels INTEGER);
      INSERT INTO order_events VALUES (1,1,'2026-03-01','shipped','east',3),
        (2,1,'2026-03-04','delivered','east',1), (3,2,'2026-03-02','packed','west',2);
    wrong: |
      SELECT order_id, MAX(happened_on) AS last_seen, MAX(status) AS status FROM order_events GROUP BY order_id
    right: |
      SELECT order_id, MAX(happened_on) AS last_seen, arg_max(status, happened_on) AS status
        FROM order_events GROUP BY order_id
    want: noted
    why: Order 1 is shown as shipped on the day it was delivered.
    innocent:
      - SELECT order_id, MAX(happened_on) AS last_seen, MAX(shop) AS shop FROM order_events GROUP BY order_id
      - |
        SELECT order_id, MAX(happened_on) AS last_seen, MAX(parcels) AS most_parcels FROM order_events GROUP BY order_id
  - name: first-channel
    setup: |
      CREATE TABLE visits (visitor_id INTEGER, visited_at TIMESTAMP, channel TEXT);
      INSERT INTO visits VALUES (1,'2026-01-02 09:00','search'), (1,'2026-01-09 10:00','ads'),
        (2,'2026-01-03 08:00','radio');
    wrong: |
      SELECT visitor_id, MIN(visited_at) AS first_visit, MIN(channel) AS first_channel FROM visits GROUP BY visitor_id
    right: |
      SELECT visitor_id, MIN(visited_at) AS first_visit, arg_min(channel, visited_at) AS first_channel
        FROM visits GROUP BY visitor_id
    want: noted
    why: The channel is the first in the alphabet, not the first in time.
    innocent:
      - |
        SELECT visitor_id, MIN(visited_at) AS first_visit, MAX(visited_at) AS last_visit FROM visits GROUP BY visitor_id
  - name: dates-as-text
    engine: sqlite
    setup: CREATE TABLE plans (user_id INTEGER, start_date TEXT, plan TEXT); INSERT INTO plans VALUES (1,'2026-01-01','pro'), (1,'2026-02-01','basic');
    wrong: WITH l AS (SELECT user_id, MAX(start_date) AS d, MAX(plan) AS p FROM plans GROUP BY user_id) SELECT d, p FROM l
    right: SELECT start_date, plan FROM plans ORDER BY start_date DESC LIMIT 1
    want: noted
