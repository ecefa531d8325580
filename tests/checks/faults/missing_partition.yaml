cases:
  - name: meter-usage
    setup: |
      CREATE TABLE readings (meter_id INTEGER, read_on DATE, reading INTEGER, PRIMARY KEY (meter_id, read_on));
      INSERT INTO readings VALUES (1,'2026-01-01',100), (1,'2026-02-01',130), (2,'2026-01-01',900),
        (2,'2026-02-01',960);
    wrong: SELECT meter_id, read_on, reading - LAG(reading) OVER (ORDER BY meter_id, read_on) AS used FROM readings
    right: |
      SELECT meter_id, read_on, reading - LAG(reading) OVER (PARTITION BY meter_id ORDER BY read_on) AS used
        FROM readings
    want: noted
    why: Meter 2's first reading is taken from meter 1's last.
    innocent:
      - |
        SELECT meter_id, read_on, CASE WHEN LAG(meter_id) OVER w = meter_id THEN reading - LAG(reading) OVER w END AS used
        FROM readings WINDOW w AS (ORDER BY meter_id, read_on)
  - name: account-running-totals
    setup: |
      CREATE TABLE account_days (account_id INTEGER, day DATE, sales INTEGER);
      INSERT INTO account_days VALUES (1,'2026-03-01',10), (2,'2026-03-01',200), (1,'2026-03-02',15),
        (2,'2026-03-02',300);
    wrong: SELECT account_id, day, SUM(sales) OVER (ORDER BY day) AS sales_to_date FROM account_days
    right: |
      SELECT account_id, day, SUM(sales) OVER (PARTITION BY account_id ORDER BY day) AS sales_to_date
        FROM account_days
    want: noted
    why: A row is one account's day, and its running total holds every account.
    innocent:
      - SELECT day, SUM(SUM(sales)) OVER (ORDER BY day) AS sales_to_date FROM account_days GROUP BY day
      - SELECT account_id, day, sales / SUM(sales) OVER () AS share FROM account_days
  - name: half-a-partition
    setup: |
      CREATE TABLE sold (shop TEXT, item TEXT, day DATE, units INTEGER);
      INSERT INTO sold VALUES ('e','tea','2026-01-01',1), ('e','jam','2026-01-01',2), ('e','tea','2026-01-02',3), ('e','jam','2026-01-02',4);
    wrong: |
      SELECT shop, item, day, LAG(SUM(units)) OVER (PARTITION BY shop ORDER BY day, item) FROM sold GROUP BY shop, item, day
    right: SELECT shop, item, day, LAG(units) OVER (PARTITION BY shop, item ORDER BY day) FROM sold
    want: noted
    innocent:
      - SELECT shop, day, SUM(SUM(units)) OVER (ORDER BY day) FROM sold GROUP BY shop, day
