cases:
  - name: billed-hours
    setup: |
      CREATE TABLE tasks (id INTEGER PRIMARY KEY, minutes INTEGER, fee DECIMAL(8,2));
      INSERT INTO tasks VALUES (1,20,4.50), (2,25,7.25), (3,15,3.10), (4,80,12.00), (5,25,6.40);
    wrong: SELECT SUM(ROUND(minutes / 60.0)) AS hours FROM tasks
    right: SELECT ROUND(SUM(minutes / 60.0)) AS hours FROM tasks
    want: noted
    why: Nearly three hours come to one; rounding each task may be the rule.
    innocent:
      - SELECT SUM(ROUND(fee, 2)) AS fees FROM tasks
  - name: fractions-of-a-cent
    not_on: [sqlite, bigquery]
    setup: |
      CREATE TABLE api_calls (call_id INTEGER, app TEXT, cost DECIMAL(10,5));
      INSERT INTO api_calls VALUES (1,'a',0.004), (2,'a',0.003), (3,'a',0.004), (4,'b',0.012), (5,'b',0.014);
    wrong: SELECT app, SUM(CAST(cost AS DECIMAL(10,2))) AS cost FROM api_calls GROUP BY app
    right: SELECT app, CAST(SUM(cost) AS DECIMAL(10,2)) AS cost FROM api_calls GROUP BY app
    want: noted
    why: App a seems to cost nothing.
    innocent:
      - SELECT app, SUM(CAST(cost AS DECIMAL(18,6))) AS cost FROM api_calls GROUP BY app
  - name: rounded-in-a-cte
    setup: CREATE TABLE items (net DECIMAL(8,2)); INSERT INTO items VALUES (0.12), (0.12), (0.12), (0.12);
    wrong: WITH t AS (SELECT ROUND(net * 0.2, 2) AS tax FROM items) SELECT SUM(tax) FROM t
    right: SELECT ROUND(SUM(net * 0.2), 2) FROM items
    want: noted
