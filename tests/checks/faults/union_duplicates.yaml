cases:
  - name: two-channels
    setup: |
      CREATE TABLE till_sales (id INTEGER PRIMARY KEY, sold_on DATE, amount INTEGER);
      INSERT INTO till_sales VALUES (1,'2026-03-02',20), (2,'2026-03-02',20), (3,'2026-03-03',35);
      CREATE TABLE web_sales (id INTEGER PRIMARY KEY, sold_on DATE, amount INTEGER);
      INSERT INTO web_sales VALUES (101,'2026-03-02',50), (102,'2026-03-04',15);
      CREATE TABLE web_sales_resent (id INTEGER PRIMARY KEY, sold_on DATE, amount INTEGER);
      INSERT INTO web_sales_resent VALUES (102,'2026-03-04',15), (103,'2026-03-05',40);
    wrong: |
      SELECT SUM(amount) AS takings
      FROM (SELECT sold_on, amount FROM till_sales UNION SELECT sold_on, amount FROM web_sales) s
    right: |
      SELECT SUM(amount) AS takings
      FROM (SELECT sold_on, amount FROM till_sales UNION ALL SELECT sold_on, amount FROM web_sales) s
    want: defect
    why: Sales 1 and 2 are different sales of 20, and only one is added.
    fixable: true
    innocent:
      - |
        SELECT COUNT(*) AS trading_days FROM (SELECT sold_on FROM till_sales UNION SELECT sold_on FROM web_sales) d
      - SELECT SUM(amount) AS takings FROM (SELECT * FROM web_sales UNION SELECT * FROM web_sales_resent) s
  - name: wallet-balances
    setup: |
      CREATE TABLE transfers (transfer_id INTEGER, from_wallet TEXT, to_wallet TEXT, amount INTEGER);
      INSERT INTO transfers VALUES (1,'w1','w2',10), (2,'w3','w2',10), (3,'w2','w1',4), (4,'w1','w3',7);
    wrong: |
      WITH moves AS (
        SELECT to_wallet AS wallet, amount FROM transfers
        UNION
        SELECT from_wallet, -amount FROM transfers
      )
      SELECT wallet, SUM(amount) AS balance FROM moves GROUP BY wallet
    right: |
      WITH moves AS (
        SELECT to_wallet AS wallet, amount FROM transfers
        UNION ALL
        SELECT from_wallet, -amount FROM transfers
      )
      SELECT wallet, SUM(amount) AS balance FROM moves GROUP BY wallet
    want: defect
    why: Wallet w2 received 10 twice and is credited once, so the balances no longer add up to 0.
    fixable: true
    innocent:
      - |
        SELECT COUNT(*) AS wallets FROM (SELECT to_wallet FROM transfers UNION SELECT from_wallet FROM transfers) w
      - SELECT MAX(amount) AS largest FROM (SELECT amount FROM transfers UNION SELECT -amount FROM transfers) m
  - name: three-branches-through-ctes
    setup: |
      CREATE TABLE games (game_id INTEGER, home TEXT, away TEXT, home_goals INTEGER, away_goals INTEGER);
      INSERT INTO games VALUES (1,'a','b',2,1), (2,'b','a',0,2), (3,'a','c',3,3);
    wrong: |
      WITH g AS (SELECT * FROM games), sides AS (
        SELECT home AS team, home_goals AS goals FROM g union select away, away_goals FROM g UNION DISTINCT SELECT 'z', 0 FROM g WHERE game_id = 1)
      SELECT team, SUM(goals) FROM (SELECT * FROM sides) s GROUP BY team HAVING SUM(goals) > 0
    right: SELECT team, SUM(goals) FROM (SELECT home AS team, home_goals AS goals FROM games UNION ALL SELECT away, away_goals FROM games) s GROUP BY team
    want: defect
    fixable: true
    innocent:
      - SELECT SUM(home_goals) FROM (SELECT game_id, home_goals FROM games WHERE home = 'a' UNION SELECT game_id, home_goals FROM games WHERE away = 'c') s
  - name: no-keys-at-all
    setup: &tips |
      CREATE TABLE tips (waiter TEXT, day DATE, tip INTEGER);
      INSERT INTO tips VALUES ('a','2026-01-01',5), ('a','2026-01-02',5), ('b','2026-01-02',1), ('b','2026-01-02',1),
        ('b','2026-01-03',2);
      CREATE TABLE bonuses (waiter TEXT, day DATE, bonus INTEGER); INSERT INTO bonuses VALUES ('a','2026-01-09',20);
    wrong: SELECT SUM(tip) FROM (SELECT waiter, tip FROM tips UNION SELECT waiter, bonus FROM bonuses) u
    right: SELECT SUM(tip) FROM (SELECT waiter, tip FROM tips UNION ALL SELECT waiter, bonus FROM bonuses) u
    want: defect
    fixable: true
  - name: whole-rows-that-may-be-copies
    setup: *tips
    wrong: SELECT SUM(tip) FROM (SELECT * FROM tips UNION SELECT * FROM bonuses) u
    right: SELECT SUM(tip) FROM (SELECT * FROM tips UNION ALL SELECT * FROM bonuses) u
    want: noted
