-- two tables' own keys
-- query_defect join:customers-orders
SELECT c.name FROM orders o JOIN customers c USING (id)

-- a column that refers elsewhere
-- query_defect join:orders-products
SELECT p.name FROM orders o, products p WHERE p.id = o.customer_id

-- a column named after another table
-- query_defect join:customers-orders
SELECT c.name FROM orders o JOIN customers c ON c.id = o.rep_id

-- a second role
-- model_gap join:customers-orders
-- confirmed join_key:customers-orders
-- confirmed cardinality:customers-orders
SELECT c.name FROM orders o JOIN customers c ON c.id = o.payer_id

-- an undeclared join to a table with no key
-- model_gap join:orders-promos
-- confirmed cardinality:orders-promos
SELECT p.campaign FROM orders o JOIN promos p ON p.code = o.promo

-- keys that never meet
-- query_defect join:orders-promos
-- query_defect join_key:orders-promos
SELECT p.code, COUNT(*) FROM orders o JOIN promos p ON p.campaign = o.promo GROUP BY 1

-- a thin overlap
-- unresolved join:items-tickets
SELECT MAX(t.id) FROM tickets t JOIN items i ON i.quantity = t.minutes

-- two references to one key, collapsed
-- confirmed join:orders-tickets
-- noted cardinality:orders-tickets
SELECT DISTINCT o.id FROM orders o JOIN tickets t ON t.customer_id = o.customer_id

-- two references to one key, listed
-- query_defect cardinality:orders-tickets
SELECT o.id, t.id FROM orders o JOIN tickets t ON t.customer_id = o.customer_id

-- a later filter leaves one partner
-- confirmed cardinality:orders-tiers
WITH wide AS (SELECT o.id, t.tier, t.is_current FROM orders o JOIN tiers t ON t.customer_id = o.customer_id)
SELECT id, tier FROM wide WHERE is_current

-- half a composite key
-- query_defect join:bins-picks
SELECT b.zone, MAX(p.units) FROM picks p JOIN bins b ON b.bin = p.bin GROUP BY 1

-- half a composite key, the rest pinned
-- confirmed join:bins-picks
SELECT b.zone, SUM(p.units) FROM picks p JOIN bins b ON b.bin = p.bin WHERE b.depot = 'east' AND p.depot = 'east' GROUP BY 1

-- NATURAL on the whole key
-- confirmed join:bins-picks
-- noted dropped_rows:bins-picks
SELECT zone, SUM(units) FROM picks NATURAL JOIN bins GROUP BY 1

-- a further equality that empties the join
-- query_defect join:customers-orders
SELECT o.id FROM orders o JOIN customers c ON c.id = o.customer_id AND c.name = o.channel

-- a self-join
-- confirmed join:customers-customers
SELECT c.name, r.name FROM customers c LEFT JOIN customers r ON r.id = c.referred_by

-- the wrong column in an IN subquery
-- query_defect join:items-orders
SELECT id FROM orders WHERE id IN (SELECT product_id FROM items)

-- the wrong column in EXISTS
-- query_defect join:items-orders
SELECT id FROM orders o WHERE EXISTS (SELECT * FROM items i WHERE i.product_id = o.id)

-- no condition
-- query_defect join:customers-orders
SELECT o.id, c.name FROM orders o, customers c

-- no condition, and a filter that filters nothing
-- query_defect join:customers-orders
SELECT SUM(o.total) FROM orders o, customers c WHERE c.name = 'Alder'

-- a table of one row
-- confirmed join:orders-settings
SELECT SUM(o.total * s.vat) FROM orders o CROSS JOIN settings s

-- a spine
-- confirmed join:months-reps
WITH months AS (SELECT * FROM generate_series(DATE '2025-01-01', DATE '2025-03-01', INTERVAL 1 MONTH) AS g(month))
SELECT r.name, m.month FROM reps r CROSS JOIN months m

-- a grid that an outer join fills in
-- confirmed join:products-reps
WITH grid AS (SELECT r.id AS rep, p.id AS product FROM reps r CROSS JOIN products p)
SELECT g.rep, g.product, COUNT(s.day) FROM grid g LEFT JOIN stock s ON s.product_id = g.product GROUP BY 1, 2

-- a timestamp equated with a day
-- query_defect join:days-orders
SELECT days.day, COUNT(o.id) FROM generate_series(DATE '2025-01-01', DATE '2025-03-01', INTERVAL 1 DAY) AS days(day)
LEFT JOIN orders o ON o.placed_at = days.day GROUP BY 1

-- the timestamp's date equated with a day
-- confirmed join:days-orders
SELECT days.day, COUNT(o.id) FROM generate_series(DATE '2025-01-01', DATE '2025-03-01', INTERVAL 1 DAY) AS days(day)
LEFT JOIN orders o ON CAST(o.placed_at AS DATE) = days.day GROUP BY 1

-- two summaries lined up by month
-- confirmed join:sold-stocked
WITH sold AS (SELECT date_trunc('month', placed_at) AS month, SUM(total) AS total FROM orders GROUP BY 1),
stocked AS (SELECT date_trunc('month', day) AS month, MAX(units) AS units FROM stock GROUP BY 1)
SELECT month, total, units FROM sold FULL JOIN stocked USING (month)

-- half a composite key in EXISTS
-- query_defect join:bins-picks
SELECT zone FROM bins b WHERE EXISTS (SELECT 1 FROM picks p WHERE p.bin = b.bin)

-- NATURAL takes in a column that is no part of the key
-- query_defect join:bins-picks
SELECT p.id FROM (SELECT id, depot, bin, units AS n FROM picks) p NATURAL JOIN (SELECT depot, bin, bin AS n FROM bins) b
