cases:
  - name: account-balances
    setup: |
      CREATE TABLE account_days (account_id INTEGER, day DATE, balance INTEGER, deposits INTEGER,
        PRIMARY KEY (account_id, day));
      INSERT INTO account_days VALUES (1,'2026-03-01',500,0), (1,'2026-03-02',520,20), (1,'2026-03-03',520,0),
        (2,'2026-03-01',90,0), (2,'2026-03-02',90,0), (2,'2026-03-03',140,50);
    wrong: SELECT SUM(balance) AS held FROM account_days
    right: SELECT SUM(balance) AS held FROM account_days WHERE day = (SELECT MAX(day) FROM account_days)
    want: noted
    why: The same money is added for three days; balance-days, as for interest, may be meant.
    innocent:
      - SELECT SUM(deposits) AS paid_in FROM account_days
      - SELECT SUM(balance) / COUNT(DISTINCT day) AS average_held FROM account_days
  - name: stock-by-month
    setup: |
      CREATE TABLE stock_snapshots (snapshot_date DATE, sku TEXT, on_hand INTEGER);
      INSERT INTO stock_snapshots VALUES ('2026-03-08','A',40), ('2026-03-08','B',12), ('2026-03-15','A',40),
        ('2026-03-15','B',11), ('2026-03-22','A',38), ('2026-03-22','B',11);
    wrong: |
      SELECT date_trunc('month', snapshot_date) AS month, SUM(on_hand) AS stock FROM stock_snapshots GROUP BY 1
    right: |
      SELECT date_trunc('month', snapshot_date) AS month, SUM(on_hand) AS stock
        FROM stock_snapshots WHERE snapshot_date = DATE '2026-03-22' GROUP BY 1
    want: noted
    why: Three counts of the same shelves are added.
    innocent:
      - SELECT snapshot_date, SUM(on_hand) AS stock FROM stock_snapshots GROUP BY 1
  - name: staff-by-month
    engine: sqlite
    setup: |
      CREATE TABLE staffing (id INTEGER PRIMARY KEY, team TEXT, month_end TEXT, headcount INTEGER, hires INTEGER);
      INSERT INTO staffing VALUES (1,'a','2026-01-31',10,1), (2,'a','2026-02-28',11,1), (3,'b','2026-01-31',4,0), (4,'b','2026-02-28',4,0);
    wrong: SELECT team, SUM(headcount) FROM (SELECT * FROM staffing) GROUP BY team
    right: SELECT month_end, SUM(headcount) FROM staffing GROUP BY month_end
    want: noted
    innocent:
      - SELECT SUM(hires) FROM staffing
