cases:
  - name: new-or-repeat
    setup: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, placed_on DATE, total INTEGER);
      INSERT INTO orders VALUES (1,1,'2026-01-10',20), (2,1,'2026-03-05',35), (3,2,'2026-03-07',50),
        (4,2,'2026-03-20',15);
    wrong: |
      SELECT id, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY placed_on) = 1 AS is_first_order
      FROM orders WHERE placed_on >= DATE '2026-03-01'
    right: |
      SELECT id, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY placed_on) = 1 AS is_first_order
      FROM orders QUALIFY placed_on >= DATE '2026-03-01'
    want: noted
    why: Order 2 is called a first order, though its customer ordered in January; the first of March may be meant.
    innocent:
      - |
        SELECT id, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY placed_on DESC) = 1 AS is_latest_order
        FROM orders WHERE placed_on >= DATE '2026-03-01'
  - name: balance-since-march
    setup: |
      CREATE TABLE movements (movement_id INTEGER, moved_on DATE, amount INTEGER);
      INSERT INTO movements VALUES (1,'2026-02-10',500), (2,'2026-03-03',-40), (3,'2026-03-09',-60),
        (4,'2026-04-01',25);
    wrong: |
      SELECT moved_on, SUM(amount) OVER (ORDER BY moved_on) AS balance
        FROM movements WHERE moved_on >= DATE '2026-03-01'
    right: |
      SELECT moved_on, SUM(amount) OVER (ORDER BY moved_on) AS balance
        FROM movements QUALIFY moved_on >= DATE '2026-03-01'
    want: noted
    why: The opening 500 is filtered out before the balance is run.
    innocent:
      - |
        SELECT moved_on, SUM(amount) OVER (ORDER BY moved_on) AS balance
          FROM movements WHERE moved_on < DATE '2026-03-01'
  - name: filtered-in-an-earlier-step
    setup: |
      CREATE TABLE dips (tank INTEGER, day DATE, litres INTEGER);
      INSERT INTO dips VALUES (1,'2026-02-27',9), (1,'2026-02-28',8), (1,'2026-03-01',5), (1,'2026-03-02',4);
    wrong: |
      WITH march AS (SELECT * FROM dips WHERE day BETWEEN '2026-03-01' AND '2026-03-31')
      SELECT day, litres - LAG(litres) OVER (PARTITION BY tank ORDER BY day) FROM march
    right: |
      WITH d AS (SELECT day, litres - LAG(litres) OVER (PARTITION BY tank ORDER BY day) AS used FROM dips WHERE day >= '2026-02-28')
      SELECT * FROM d WHERE day >= '2026-03-01'
    want: noted
