cases:
  - name: open-end-in-a-cte
    setup: &rates |
      CREATE TABLE rates (ccy TEXT, rate INTEGER, von DATE, bis DATE);
      INSERT INTO rates VALUES ('usd',2,'2026-01-01','2026-02-01'), ('usd',3,'2026-02-01',NULL), ('gbp',5,'2026-01-01',NULL);
      CREATE TABLE fees (ccy TEXT, fee INTEGER, von DATE, bis DATE);
      INSERT INTO fees VALUES ('usd',1,'2026-01-01','2026-02-01'), ('usd',4,'2026-02-02','2026-12-31'), ('gbp',1,'2026-01-01','2026-12-31');
      CREATE TABLE wires (wire_id INTEGER, ccy TEXT, sent DATE, landed DATE, amount INTEGER);
      INSERT INTO wires VALUES (1,'usd','2026-02-01','2026-02-03',10), (2,'usd','2026-01-05','2026-02-02',20), (3,'gbp','2026-02-01','2026-02-01',30);
    wrong: |
      WITH r AS (SELECT ccy, rate, von AS starts, bis AS ends FROM rates)
      SELECT SUM(w.amount * r.rate) AS total FROM wires w
      JOIN r ON r.ccy = w.ccy AND w.sent BETWEEN r.starts AND COALESCE(r.ends, DATE '2999-12-31')
    right: |
      SELECT SUM(w.amount * r.rate) AS total FROM wires w
      JOIN rates r ON r.ccy = w.ccy AND w.sent >= r.von AND w.sent < COALESCE(r.bis, DATE '2999-12-31')
    want: defect
    fixable: true
    innocent:
      - SELECT SUM(w.amount * f.fee) AS fees FROM wires w JOIN fees f ON f.ccy = w.ccy AND w.sent BETWEEN f.von AND f.bis
      - SELECT w.wire_id, f.fee FROM wires w JOIN fees f ON f.ccy = w.ccy AND w.sent <= f.bis AND w.landed >= f.von
  - name: written-backwards-in-where
    setup: *rates
    wrong: |
      SELECT w.wire_id, r.rate FROM wires w, rates r
      WHERE r.ccy = w.ccy AND r.von <= w.sent AND (r.bis >= w.sent OR r.bis IS NULL)
    right: |
      SELECT w.wire_id, r.rate FROM wires w, rates r
      WHERE r.ccy = w.ccy AND r.von <= w.sent AND (r.bis > w.sent OR r.bis IS NULL)
    want: defect
    fixable: true
