-- A white-label streaming platform with three tenants, over 2024. All of it is invented.
-- No constraints: dim_studio repeats a key, and ticket CRM references match no account code.
CREATE MACRO dk(d) AS (year(d) * 10000 + month(d) * 100 + day(d))::INT;
CREATE MACRO dy(n) AS DATE '2024-01-01' + n::INT;
CREATE MACRO ids(n) AS TABLE SELECT range::INT AS i FROM range(1, n + 1);

CREATE TABLE dim_tenant AS FROM (VALUES (1, 'Northlight', 'EMEA', 'EUR'), (2, 'Reelhouse', 'AMER', 'USD'),
  (3, 'Tidecast', 'EMEA', 'GBP')) t(tenant_id, tenant_name, region, billing_currency);
CREATE TABLE dim_date AS SELECT dk(d) AS date_key, d AS date_day, date_trunc('month', d)::DATE AS month_start,
  year(d)::INT AS calendar_year, quarter(d)::INT AS quarter_number, dayname(d) AS day_name,
  d = last_day(d) AS is_month_end, isodow(d) > 5 AS is_weekend FROM (SELECT dy(i - 1) AS d FROM ids(366));
CREATE TABLE dim_account AS SELECT i AS account_sk, (i - 1) // 40 + 1 AS tenant_id, (i - 1) % 40 + 1 AS account_no,
  'ACC-' || lpad(i::VARCHAR, 4, '0') AS account_code,
  ['consumer', 'consumer', 'family', 'student', 'small_business', 'family', 'consumer'][i % 7 + 1] AS segment,
  ['DE', 'US', 'GB', 'FR', 'CA', 'US'][i * i % 11 % 6 + 1] AS country_code, dk(dy(i * 7 % 58)) AS signup_date_key,
  CASE WHEN (i - 1) % 40 > 9 AND i % 3 = 0 THEN (i - 1) // 40 * 40 + i % 7 + 1 END AS referred_by_account_sk FROM ids(120);
-- Type 2, half-open ranges; the current version has no end.
CREATE TABLE dim_account_history AS SELECT account_sk * 3 + v.i - 3 AS account_version_sk, tenant_id, account_no,
  ['bronze', 'silver', 'gold'][(account_sk // 3 + v.i) % 3 + 1] AS loyalty_tier,
  CASE WHEN v.i = 1 THEN dy(0) ELSE dy((v.i - 1) * 70 + account_sk % 29) END AS valid_from,
  CASE WHEN v.i <= account_sk % 3 THEN dy(v.i * 70 + account_sk % 29) END AS valid_to,
  v.i = account_sk % 3 + 1 AS is_current FROM dim_account, ids(3) v WHERE v.i <= account_sk % 3 + 1;
CREATE TABLE dim_plan AS SELECT i AS plan_sk, (i - 1) // 4 + 1 AS tenant_id,
  ['basic', 'standard', 'premium', 'ultra'][(i - 1) % 4 + 1] AS plan_code, (i - 1) % 4 + 1 AS max_streams,
  (5 + (i - 1) % 4 * 5 + (i - 1) // 4)::DECIMAL(8,2) AS list_price_usd FROM ids(12);
-- Type 2, half-open ranges; the current version ends in 9999.
CREATE TABLE dim_plan_price_history AS SELECT plan_sk, [dy(0), dy(60), dy(152)][i] AS valid_from,
  [dy(60), dy(152), DATE '9999-12-31'][i] AS valid_to, i = 3 AS is_current,
  (list_price_usd - 3 + i)::DECIMAL(8,2) AS seat_price_usd FROM dim_plan, ids(3);
CREATE TABLE dim_price_band AS FROM (VALUES (1, 'entry', 0, 10), (2, 'core', 10, 20), (3, 'plus', 20, 40),
  (4, 'top', 40, 100000)) t(band_id, band_name, min_usd, max_usd);
CREATE TABLE dim_studio AS FROM (VALUES ('S1', 'Lantern', 'GB'), ('S2', 'Quarry', 'US'), ('S2', 'Quarry', 'US'),
  ('S3', 'Meridian', 'FR'), ('S4', 'Foghorn', 'US'), ('S5', 'Kiln', 'DE')) t(studio_code, studio_name, studio_country);
CREATE TABLE dim_title AS SELECT i AS title_sk, 'TT' || (700 + i) AS title_code, 'Title ' || i AS title_name,
  ['film', 'series', 'documentary', 'live_event'][i % 4 + 1] AS content_type, 'S' || (i % 5 + 1) AS studio_code,
  2015 + i % 9 AS release_year, (1000 + i % 6 * 750)::DECIMAL(10,2) AS licence_cost_usd FROM ids(48);
CREATE TABLE dim_genre AS FROM (VALUES (1, 'Fiction', NULL), (2, 'Factual', NULL), (3, 'Drama', 1), (4, 'Comedy', 1),
  (5, 'Nature', 2), (6, 'Sport', 2), (7, 'Crime Drama', 3), (8, 'Period Drama', 3), (9, 'Sitcom', 4),
  (10, 'Motor Sport', 6)) t(genre_sk, genre_name, parent_genre_sk);
CREATE TABLE bridge_title_genre AS SELECT title_sk, (title_sk + i) % 6 + 5 - (title_sk % 7 = 0)::INT * 2 AS genre_sk,
  [[1.0], [0.6, 0.4], [0.5, 0.3, 0.2]][title_sk % 3 + 1][i]::DECIMAL(3,2) AS weight, i = 1 AS is_primary
  FROM dim_title, ids(3) WHERE i <= title_sk % 3 + 1;
CREATE TABLE fct_exchange_rate AS SELECT c AS currency_code, dy(i - 1) AS rate_date,
  (b + CASE WHEN c = 'USD' THEN 0 ELSE i * 7 % 31 * 0.001 END)::DECIMAL(8,4) AS usd_rate
  FROM ids(366), (VALUES ('USD', 1.00), ('EUR', 1.07), ('GBP', 1.25)) t(c, b);
CREATE TABLE fct_subscription AS SELECT i AS subscription_sk, a AS account_sk, (a - 1) // 40 * 4 + i % 7 % 4 + 1 AS plan_sk,
  dk(dy(58 + i * 11 % 70)) AS start_date_key, CASE WHEN i % 4 = 0 THEN dk(dy(140 + i % 40)) END AS end_date_key,
  CASE WHEN i % 4 = 0 THEN 'cancelled' WHEN i % 11 = 0 THEN 'past_due' ELSE 'active' END AS status,
  ['web', 'app_store', 'partner'][i % 3 + 1] AS channel, i % 5 + 1 AS seats, (i % 6 * 5 + 5)::DECIMAL(8,2) AS setup_fee_usd
  FROM (SELECT i, i * 7 % 109 + 1 AS a FROM ids(160));
CREATE TABLE fct_mrr_daily AS SELECT subscription_sk, date_day AS snapshot_date, p.tenant_id,
  (seats * seat_price_usd)::DECIMAL(10,2) AS mrr_usd, seats AS active_seats
  FROM fct_subscription s JOIN dim_plan p USING (plan_sk)
  JOIN dim_date ON date_key >= start_date_key AND date_key < coalesce(end_date_key, 20240701)
  JOIN dim_plan_price_history h ON h.plan_sk = s.plan_sk AND date_day >= valid_from AND date_day < valid_to;
-- Invoice numbers restart in each tenant. Amounts are in the tenant's billing currency.
CREATE TEMP TABLE inv AS SELECT *, 5000 + row_number() OVER (PARTITION BY tenant_id ORDER BY d, subscription_sk)::INT AS invoice_no
  FROM (SELECT subscription_sk, tenant_id, account_no, billing_currency, subscription_sk * 3 + i AS n,
    dy(58 + subscription_sk * 11 % 70 + (i - 1) * 30) AS d, end_date_key
    FROM fct_subscription JOIN dim_account USING (account_sk) JOIN dim_tenant USING (tenant_id), ids(3))
  WHERE dk(d) < coalesce(end_date_key, 20240701);
CREATE TABLE fct_invoice_line AS SELECT tenant_id, invoice_no, i AS line_no, ['plan', 'add_on', 'rental', 'rental'][i] AS line_type,
  CASE WHEN i > 2 THEN (n * 5 + i) % 37 + 1 END AS title_sk, (n + i) % 3 + 1 AS quantity,
  (4 + n * i % 9)::DECIMAL(8,2) AS unit_price, (quantity * unit_price)::DECIMAL(10,2) AS line_amount
  FROM inv, ids(4) WHERE i <= n % 4 + 1;
CREATE TABLE fct_invoice AS SELECT tenant_id, invoice_no, account_no, subscription_sk, d AS issued_on, dk(d) AS issued_date_key,
  dk(d + 14) AS due_date_key, CASE WHEN n % 13 <> 0 AND n % 7 <> 0 THEN dk(d + n % 19 + 2) END AS paid_date_key,
  billing_currency AS currency_code, CASE WHEN n % 13 = 0 THEN 'void' WHEN n % 7 = 0 THEN 'open' ELSE 'paid' END AS status,
  total_amount, (0.05 * (n % 4 + 1))::DECIMAL(4,2) AS tax_rate FROM inv JOIN (SELECT tenant_id, invoice_no,
  sum(line_amount)::DECIMAL(10,2) AS total_amount FROM fct_invoice_line GROUP BY ALL) USING (tenant_id, invoice_no);
-- A paid invoice has one or two settled payments; some invoices also have a failed attempt.
CREATE TABLE fct_payment AS SELECT row_number() OVER (ORDER BY tenant_id, invoice_no, i)::INT AS payment_sk, tenant_id, invoice_no,
  (d + CASE WHEN i = 1 THEN 0 ELSE n % 19 + 2 END)::TIMESTAMP + to_hours(n % 17 + i) AS attempted_at,
  ['card', 'direct_debit', 'card', 'wallet', 'voucher'][(n + i) % 5 + 1] AS method,
  CASE WHEN i = 1 THEN 'failed' ELSE 'settled' END AS status,
  (total_amount * CASE WHEN i > 1 AND n % 3 = 0 THEN 0.5 ELSE 1 END)::DECIMAL(10,2) AS amount
  FROM inv JOIN fct_invoice f USING (tenant_id, invoice_no), ids(3)
  WHERE (i = 1 AND n % 5 < 2 AND f.status <> 'void') OR (f.status = 'paid' AND (i = 2 OR (i = 3 AND n % 3 = 0)));
CREATE TABLE fct_stream AS SELECT i AS stream_sk, (i * i + i // 7) % 103 + 1 AS account_sk, (i * 5 + i // 11) % 43 + 1 AS title_sk,
  dy(60 + i * 13 % 122)::TIMESTAMP + to_minutes(i * 37 % 1439 + 1) AS started_at, dk(started_at) AS date_key,
  ['smart_tv', 'mobile', 'web', 'smart_tv', 'console'][i % 5 + 1] AS device, 5 + i * 17 % 97 AS watch_minutes,
  i % 7 < 3 AS is_completed FROM ids(1500);
CREATE TABLE fct_support_ticket AS SELECT i AS ticket_sk, CASE WHEN i % 17 <> 0 THEN i * 11 % 83 + 1 END AS account_sk,
  CASE WHEN i % 3 = 0 THEN i % 29 + 1 END AS title_sk, 'crm:' || (i * 11 % 83 + 1) AS crm_ref,
  dy(60 + i * 7 % 122)::TIMESTAMP + to_hours(i % 11 + 8) AS opened_at, ['low', 'normal', 'high', 'urgent'][i % 4 + 1] AS priority,
  5 + i % 9 * 5 AS handle_minutes, i * 3 % 5 + 1 AS csat_score, i % 19 = 0 AS is_spam FROM ids(220);

DROP TABLE inv; DROP MACRO dk; DROP MACRO dy; DROP MACRO TABLE ids;
