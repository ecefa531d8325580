-- An invented grocery chain. pick(i, salt, n) is a repeatable number from 0 to n - 1.
CREATE TEMP MACRO pick(i, salt, n) AS CAST(CAST('0x' || substr(md5(i || salt), 1, 7) AS INTEGER) % n AS INTEGER);
CREATE TEMP MACRO dk(d) AS CAST(strftime(d, '%Y%m%d') AS INTEGER);
CREATE TEMP MACRO nums(n) AS TABLE SELECT CAST(range AS INTEGER) AS i FROM range(1, n + 1);

CREATE TABLE dim_date AS
SELECT dk(d) AS date_key, d AS cal_date, dk(date_trunc('week', d)) AS week_key, CAST(date_trunc('month', d) AS DATE) AS month_start,
  dayname(d) AS day_name, isodow(d) > 5 AS is_weekend, d = last_day(d) AS is_month_end
FROM (SELECT DATE '2025-01-05' + i AS d FROM nums(112));
CREATE TABLE dim_week AS
SELECT week_key, min(cal_date) AS week_start, max(cal_date) AS week_end, 'P0' || (1 + (min(cal_date) - DATE '2025-01-06') // 28) AS fiscal_period
FROM dim_date GROUP BY 1 ORDER BY 1;
CREATE TABLE dim_region AS FROM (VALUES (1, 'Coast'), (2, 'Uplands'), (3, 'Metro')) t(region_key, region_name);
CREATE TABLE dim_store AS FROM (VALUES
  (1, 'S101', 'Harbour', 3, 'Superstore', 2400), (2, 'S102', 'Mill Lane', 1, 'Express', 300), (3, 'S103', 'Old Market', 1, 'Supermarket', 1100),
  (4, 'S104', 'Ridgeway', 2, 'Express', 300), (5, 'S105', 'Canal Side', 3, 'Supermarket', 1250), (6, 'S106', 'Airfield', 2, 'Superstore', 2800)
) t(store_key, store_no, store_name, region_key, store_format, floor_sqm);
CREATE TABLE dim_category AS FROM (VALUES
  (1, 'Dairy', 'Fresh'), (2, 'Bakery', 'Fresh'), (3, 'Fruit & Veg', 'Fresh'), (4, 'Soft Drinks', 'Ambient'), (5, 'Cleaning', 'Household')
) t(category_key, category_name, department);
CREATE TABLE dim_supplier AS FROM (VALUES
  (1, 'Greenfold Farms', 'GB'), (2, 'Polder Foods', 'NL'), (3, 'Solana Growers', 'ES'), (4, 'Brightwell Supply', 'GB')
) t(supplier_key, supplier_name, country);
CREATE TABLE dim_brand AS FROM (VALUES
  ('OWN', 'Own label'), ('MDW', 'Meadow Group'), ('MDW', 'Meadow Group'), ('ZST', 'Zest Holdings'), ('KLN', 'Zest Holdings')
) t(brand_code, brand_owner);
CREATE TABLE dim_product AS
WITH v AS (
  SELECT i AS product_key, 17 - i AS item_no, DATE '2024-01-01' AS in_force_on, CASE WHEN i <= 8 THEN DATE '2025-02-01' + 3 * i END AS superseded_on, 0 AS bump FROM nums(16)
  UNION ALL SELECT 16 + i, 17 - i, DATE '2025-02-01' + 3 * i, NULL, 1 FROM nums(8)
  UNION ALL SELECT 24 + i, 16 + i, DATE '2025-03-01', NULL, 0 FROM nums(2))
SELECT product_key, item_no, 'SKU-' || (1000 + item_no) AS sku, 'Item ' || item_no AS product_name, 1 + item_no % 5 AS category_key,
  1 + item_no % 4 AS supplier_key, ['OWN', 'MDW', 'ZST', 'KLN'][1 + pick(item_no, 'b', 4)] AS brand_code,
  CAST(1.5 + (item_no % 7) * 0.75 + bump * 0.5 AS DECIMAL(8,2)) AS list_price, CAST(0.8 + (item_no % 7) * 0.4 + bump * 0.3 AS DECIMAL(8,2)) AS unit_cost,
  in_force_on, superseded_on, CASE WHEN superseded_on IS NULL THEN 'Y' ELSE 'N' END AS latest_ind FROM v ORDER BY 1;
CREATE TABLE dim_member AS
SELECT i AS member_key, 'LC' || (70000 + i) AS card_no, ['Bronze', 'Silver', 'Gold'][1 + pick(i, 't', 3)] AS tier,
  1 + pick(i, 'h', 5) AS home_store_key, 20 * (1 + pick(i, 'w', 3)) AS welcome_points FROM nums(45);
CREATE TABLE dim_promotion AS
SELECT i AS promo_key, 'Campaign ' || i AS promo_name, ['multibuy', 'price_cut', 'coupon'][1 + i % 3] AS mechanic, 1 + (i + 1) % 5 AS category_key,
  DATE '2025-01-01' + 7 * i AS starts_on, DATE '2025-01-21' + 7 * i AS ends_on, CAST(100 + 50 * (i % 3) AS DECIMAL(10,2)) AS budget FROM nums(10);
CREATE TEMP TABLE visit AS
SELECT 1 + i % 5 AS store_key, 1 + (i - 1) // 5 AS receipt_no, i,
  CASE WHEN i IN (47, 48) THEN DATE '2025-01-31' WHEN i IN (71, 72, 73) THEN DATE '2025-02-14' WHEN i IN (101, 102) THEN DATE '2025-02-28'
    ELSE DATE '2025-01-06' + pick(i, 'd', 84) END AS d FROM nums(170);
CREATE TABLE fact_sales_line AS
WITH l AS (SELECT v.*, n.i AS line_no, v.i * 10 + n.i AS j FROM visit v, nums(4) n WHERE n.i <= 1 + pick(v.i, 'n', 4))
SELECT store_key, receipt_no, line_no, dk(d) AS date_key, product_key, promo_key, 1 + pick(j, 'q', 4) AS qty, list_price AS unit_price,
  CAST(CASE WHEN promo_key IS NULL THEN 0 ELSE qty * list_price * 0.2 END AS DECIMAL(10,2)) AS discount_amount,
  CAST(qty * list_price - discount_amount AS DECIMAL(10,2)) AS net_amount
FROM l JOIN dim_product p ON p.item_no = 1 + pick(j, 'p', 16) AND d >= in_force_on AND d < coalesce(superseded_on, DATE '9999-12-31')
LEFT JOIN dim_promotion m ON m.category_key = p.category_key AND d BETWEEN starts_on AND ends_on AND promo_key <> 7 ORDER BY 1, 2, 3;
CREATE TABLE fact_receipt AS
SELECT store_key, receipt_no, dk(d) AS date_key, d + to_minutes(480 + pick(i, 'm', 780)) AS rung_at,
  CASE WHEN pick(i, 'g', 4) > 0 THEN 1 + pick(i, 'c', 38) END AS member_key, ['till', 'self_scan', 'click_collect'][1 + pick(i, 'ch', 3)] AS channel,
  CAST(total AS DECIMAL(10,2)) AS receipt_total, CAST(0.25 * pick(i, 'f', 4) AS DECIMAL(6,2)) AS bag_fee
FROM visit JOIN (SELECT store_key, receipt_no, sum(net_amount) AS total FROM fact_sales_line GROUP BY ALL) USING (store_key, receipt_no) ORDER BY 1, 2;
CREATE TABLE fact_tender AS
SELECT store_key, receipt_no, i AS tender_seq, CASE WHEN i = 2 THEN 'VOUCHER' WHEN pick(receipt_no * 9 + store_key, 'k', 3) = 0 THEN 'CASH' ELSE 'CARD' END AS tender_type,
  CAST(CASE WHEN i = 2 THEN 1 WHEN receipt_no % 3 = 0 THEN receipt_total - 1 ELSE receipt_total END AS DECIMAL(10,2)) AS amount
FROM fact_receipt, nums(2) WHERE i = 1 OR receipt_no % 3 = 0 ORDER BY 1, 2, 3;
CREATE TABLE fact_return AS
SELECT CAST(row_number() OVER (ORDER BY store_key, receipt_no, line_no, i) AS INTEGER) AS return_key, store_key, receipt_no, line_no,
  CASE WHEN receipt_no % 4 = 0 THEN 1 + store_key % 5 ELSE store_key END AS return_store_key, dk(cal_date + 2 * i + receipt_no % 5) AS return_date_key, product_key,
  ['damaged', 'expired', 'unwanted', 'recall'][1 + pick(receipt_no * 7 + line_no + i, 'r', 4)] AS reason, 1 AS return_qty, CAST(net_amount / qty AS DECIMAL(10,2)) AS refund_amount
FROM fact_sales_line JOIN dim_date USING (date_key), nums(2)
WHERE pick(store_key * 1000 + receipt_no * 10 + line_no, 'x', 7) = 0 AND (i = 1 OR qty > 2) ORDER BY 1;
CREATE TABLE fact_target AS
SELECT s.i AS store_key, c.i AS category_key, week_key, CAST(5 + 5 * pick(week_key + s.i * 100 + c.i * 1000, 't', 4) AS DECIMAL(10,2)) AS target_amount
FROM nums(5) s, nums(5) c, dim_week WHERE week_key < 20250331 ORDER BY 1, 2, 3;
CREATE TABLE fact_inventory AS
SELECT s.i AS store_key, product_key, date_key, 3 * pick(date_key + s.i * 100000 + item_no * 1000, 'i', 14) AS on_hand_qty, CAST(on_hand_qty * unit_cost AS DECIMAL(10,2)) AS stock_value
FROM nums(3) s, dim_date JOIN dim_product ON cal_date >= in_force_on AND cal_date < coalesce(superseded_on, DATE '9999-12-31')
WHERE item_no BETWEEN 5 AND 12 AND cal_date BETWEEN DATE '2025-02-17' AND DATE '2025-03-08' ORDER BY 1, 2, 3;
CREATE TABLE fact_delivery AS
SELECT i AS delivery_key, 1 + pick(i, 's', 5) AS store_key, supplier_key, product_key, dk(d) AS order_date_key, dk(d + 4) AS due_date_key,
  CASE WHEN i % 11 > 0 THEN dk(d + 2 + pick(i, 'l', 5)) END AS received_date_key, 2 + pick(i, 'c', 9) AS cases, CAST(10 + 5 * pick(i, 'f', 4) AS DECIMAL(8,2)) AS freight
FROM (SELECT i, DATE '2025-01-06' + pick(i, 'o', 80) AS d FROM nums(110))
JOIN dim_product ON item_no = 1 + pick(i, 'dp', 16) AND d >= in_force_on AND d < coalesce(superseded_on, DATE '9999-12-31') ORDER BY 1;
CREATE TABLE app_feedback AS SELECT i AS feedback_key, 'app-' || (300 + i % 12) AS card_no, 1 + pick(i, 's', 5) AS score FROM nums(20);
