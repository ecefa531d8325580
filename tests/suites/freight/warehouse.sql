-- A freight and warehousing company. All of it is invented. No constraints: some data is flawed on purpose.
CREATE SCHEMA ops;
CREATE SCHEMA fin;

CREATE TABLE ops.locations AS
SELECT i::INT AS id, 'X' || chr(64 + i::INT) || 'P' AS loc_code, 'Terminal ' || chr(64 + i::INT) AS name,
  ['NL', 'DE', 'GB', 'ES'][1 + i % 4] AS country
FROM range(1, 13) t(i);

CREATE TABLE ops.parties AS
SELECT i::INT AS id, (5000 + 7 * i)::INT AS cust_no, 'Trading House ' || lpad(i::VARCHAR, 2, '0') AS "PartyName",
  ['RETAIL', 'INDUSTRIAL', 'FORWARDER', 'RETAIL', 'PHARMA'][1 + i % 5] AS segment, (1 + i * 5 % 11)::INT AS home_loc,
  (CASE WHEN i BETWEEN 7 AND 20 THEN 1 + i % 4 END)::INT AS parent_id
FROM range(1, 31) t(i);

CREATE TABLE ops."PartyCredit" AS
SELECT id AS party_id, (5000 * (1 + id % 4))::DECIMAL(10, 2) AS "CreditLimit", ['Low', 'Medium', 'High'][1 + id % 3] AS "RiskBand"
FROM ops.parties WHERE id <= 26;

-- One carrier and one SKU are stored twice, under two names.
CREATE TABLE ops.carriers AS
SELECT 'CR' || chr(64 + i::INT) AS scac, 'Line ' || chr(64 + i::INT) AS name, ['Northern', 'Southern'][1 + i % 2] AS alliance
FROM range(1, 6) t(i) UNION ALL SELECT 'CRB', 'Line B (renamed)', 'Northern';

CREATE TABLE ops.skus AS
SELECT 'SKU-' || (100 + i) AS sku, 'Article ' || i AS descr, ['Dry goods', 'Chemicals', 'Machinery'][1 + i % 3] AS commodity
FROM range(1, 16) t(i) UNION ALL SELECT 'SKU-104', 'Article 4 (reloaded)', 'Chemicals';

CREATE TABLE ops.voyages AS
SELECT i::INT AS id, 'CR' || chr(65 + (i % 5)::INT) AS carrier_cd, DATE '2025-01-06' + (6 * i)::INT AS sailed_on,
  (20000 + 2500 * (i % 6))::DECIMAL(10, 2) AS charter_cost
FROM range(1, 21) t(i);

CREATE TABLE ops.voyage_legs AS
SELECT id AS voyage_id, n::INT AS leg_no, (1 + (id + n) % 12)::INT AS from_loc, (1 + (id + n + 1) % 12)::INT AS to_loc,
  (150 + (id * 53 + n * 97) % 700)::INT AS dist_nm, (1000 + 250 * ((id + 3 * n) % 9))::DECIMAL(10, 2) AS fuel_cost
FROM ops.voyages, range(1, 4) t(n);

-- Void shipments have no lines, legs or events.
CREATE TABLE ops.shipments AS
SELECT i::INT AS id, 'BK' || (70000 + i) AS ref_no, (1 + i * 7 % 23)::INT AS shipper_id, (5 + i * 5 % 26)::INT AS consignee_id,
  (CASE WHEN i % 3 > 0 THEN 1 + i % 14 END)::INT AS notify_id, (1 + i % 9)::INT AS orig_loc,
  (1 + (i % 9 + 1 + i % 7) % 12)::INT AS dest_loc, ['FCL', 'LCL', 'REEFER', 'RORO'][1 + i // 3 % 4] AS svc_cd,
  CASE WHEN i % 20 = 0 THEN 'VOID' WHEN i % 7 = 0 THEN 'BOOKED' WHEN i % 5 = 1 THEN 'IN_TRANSIT' ELSE 'DELIVERED' END AS status,
  ['EXW', 'FOB', 'DAP'][1 + i // 5 % 3] AS "Incoterm",
  TIMESTAMP '2025-01-01 06:15:00' + to_days(((i - 1) // 2)::INT) + to_hours(i * 5 % 13) AS booked_at,
  (100 + i * 137 % 2900)::INT AS gross_kg, (200 + 50 * (i * 11 % 19))::DECIMAL(10, 2) AS freight_amt
FROM range(1, 241) t(i);

CREATE TABLE ops.shipment_lines AS
SELECT id AS shipment_id, n::INT AS line_no, 'SKU-' || (101 + (id + 5 * n + n // 3 * 2) % 12) AS sku,
  (1 + (id + 3 * n) % 10)::INT AS qty, (8 + 2.5 * ((id * n) % 13))::DECIMAL(8, 2) AS unit_value
FROM ops.shipments, range(1, 4) t(n) WHERE status <> 'VOID' AND n <= 1 + id // 2 % 3;

CREATE TABLE ops.shipment_legs AS
SELECT id AS shipment_id, (1 + id % 17)::INT AS voyage_id, n::INT AS leg_no, (1 + id % 3)::INT AS teu
FROM ops.shipments, range(1, 4) t(n)
WHERE status IN ('IN_TRANSIT', 'DELIVERED') AND n <= CASE WHEN id % 22 = 1 THEN 3 ELSE 1 + id % 2 END;

CREATE TABLE ops.status_events AS
SELECT id AS shipment_id, ['BKD', 'DEP', 'HLD', 'HLD', 'DLV'][n] AS evt_cd,
  booked_at + to_hours((n - 1) * (30 + id % 19)) AS evt_ts,
  'X' || chr(64 + CASE WHEN n <= 2 THEN orig_loc ELSE dest_loc END) || 'P' AS loc_cd
FROM ops.shipments, range(1, 6) t(n)
WHERE status <> 'VOID' AND (n = 1 OR status <> 'BOOKED'
  AND (n = 2 OR n = 3 AND id % 4 = 1 OR n = 4 AND id % 8 = 1 OR n = 5 AND status = 'DELIVERED'));

-- Depot 5 has no bins yet.
CREATE TABLE ops.depots AS
SELECT i::INT AS id, 'DEP-' || chr(64 + i::INT) AS depot_cd, (2 * i + 1)::INT AS loc_id, (4000 + 1500 * (i % 3))::INT AS floor_m2
FROM range(1, 6) t(i);

CREATE TABLE ops.bins AS
SELECT id AS depot_id, n::INT AS bin_no, ['AMBIENT', 'CHILLED', 'BONDED'][1 + (id + n) % 3] AS zone,
  (40 + 10 * ((id * n) % 4))::INT AS cap_pallets
FROM ops.depots, range(1, 7) t(n) WHERE id < 5;

CREATE TABLE ops.stock_daily AS
SELECT DATE '2025-03-01' + d::INT AS snap_dt, depot_id, bin_no, 'SKU-' || (101 + (depot_id * 5 + bin_no) % 14) AS sku,
  (3 + (d * 3 + depot_id * 7 + bin_no * 11) % 37)::INT AS pallets_on_hand, ((d + bin_no * depot_id) % 5)::INT AS pallets_in
FROM ops.bins, range(61) t(d);

CREATE TABLE fin.tariffs AS
SELECT ['FCL', 'LCL', 'REEFER', 'RORO'][s] AS svc_cd, [DATE '2024-07-01', DATE '2025-03-01'][p] AS valid_from,
  [DATE '2025-03-01', DATE '9999-12-31'][p] AS valid_to, [0, 500, 1500][b] AS min_kg, [500, 1500, 100000][b] AS max_kg,
  (0.50 + 0.11 * s + 0.04 * p - 0.09 * b)::DECIMAL(6, 3) AS rate_per_kg
FROM range(1, 5) x(s), range(1, 3) y(p), range(1, 4) z(b);

CREATE TABLE fin.acct_terms AS
SELECT cust_no, [DATE '2024-01-01', DATE '2025-02-01', DATE '2025-04-01'][n] AS valid_from,
  CASE WHEN n <= id % 3 THEN [DATE '2025-02-01', DATE '2025-04-01'][n] END AS valid_to,
  ['STD', 'SILVER', 'GOLD'][1 + (id // 3 + n) % 3] AS tier, (0.02 * (1 + (id + n) % 4))::DECIMAL(4, 3) AS rebate_rate,
  n = 1 + id % 3 AS is_current
FROM ops.parties, range(1, 4) t(n) WHERE n <= 1 + id % 3;

-- Storage invoices name no shipment. Some shipments are invoiced more than once. Voided invoices have no payments.
CREATE TABLE fin.invoices AS
SELECT i::INT AS id, (5000 + 7 * s.shipper_id)::INT AS cust_no, CASE WHEN i % 25 > 0 THEN s.id END AS shipment_id,
  s.booked_at::DATE + 3 AS issued_on, (300 + 60 * (i * 7 % 16))::DECIMAL(10, 2) AS total_amt,
  s.status = 'VOID' OR i % 31 = 0 AS voided
FROM range(1, 221) t(i) JOIN ops.shipments s ON s.id = 1 + (i + 9) % 190 - CASE WHEN i BETWEEN 171 AND 180 THEN 150 ELSE 0 END;

-- Unapplied receipts name no invoice.
CREATE TABLE fin.payments AS
SELECT (row_number() OVER (ORDER BY id, n))::INT AS id, CASE WHEN id % 37 > 0 THEN id END AS invoice_id,
  issued_on + to_days((7 * n + id % 6)::INT) + to_hours(8 + id % 9) AS paid_at, (total_amt / 2)::DECIMAL(10, 2) AS amt,
  ['Wire', 'Card', 'Direct Debit'][1 + (id + n) % 3] AS method
FROM fin.invoices, range(1, 3) t(n) WHERE NOT voided AND id % 5 > 0 AND (n = 1 OR id % 3 > 0);

CREATE TABLE fin.settings AS
SELECT 'EUR' AS base_ccy, 0.085::DECIMAL(4, 3) AS fuel_surcharge, DATE '2025-04-30' AS as_of_dt;
