-- a sum of rates and an average of ids
-- query_defect aggregation:SUM(rate)
-- query_defect aggregation:AVG(customer_id)
-- confirmed aggregation:AVG(rate)
-- confirmed aggregation:SUM(total * rate)
SELECT SUM(rate), AVG(customer_id), AVG(rate), SUM(total * rate) FROM orders

-- a sum of prices under another name
-- query_defect aggregation:SUM(cost)
WITH lines AS (SELECT COALESCE(price, 0) AS cost FROM items) SELECT SUM(cost) FROM lines

-- a sum over a count is an average
-- confirmed aggregation:SUM(price)
SELECT SUM(price) / COUNT(*) FROM items

-- a balance across days
-- query_defect aggregation:SUM(units)
SELECT product_id, SUM(units) FROM stock GROUP BY 1

-- a balance for each day
-- confirmed aggregation:SUM(units)
SELECT day, SUM(units) FROM stock GROUP BY 1

-- daily balances summed again
-- query_defect aggregation:SUM(held)
-- confirmed aggregation:AVG(held)
WITH daily AS (SELECT day, SUM(units) AS held FROM stock GROUP BY 1) SELECT SUM(held), AVG(held) FROM daily

-- each product's latest balance
-- confirmed aggregation:SUM(units)
SELECT SUM(units) FROM (SELECT units, ROW_NUMBER() OVER (PARTITION BY product_id ORDER BY day DESC) AS n FROM stock) AS s WHERE n = 1

-- one day chosen by CASE
-- confirmed aggregation:SUM(CASE WHEN day = '2025-01-02' THEN units ELSE 0 END)
SELECT SUM(CASE WHEN day = '2025-01-02' THEN units ELSE 0 END) FROM stock

-- DISTINCT merges two orders of 30
-- query_defect aggregation:SUM(DISTINCT o.total)
-- confirmed fan_out:SUM(DISTINCT o.total)
SELECT SUM(DISTINCT o.total) FROM orders o JOIN items i ON i.order_id = o.id

-- DISTINCT merges nothing within a group
-- confirmed aggregation:SUM(DISTINCT o.total)
SELECT o.channel, SUM(DISTINCT o.total) FROM orders o JOIN items i ON i.order_id = o.id GROUP BY 1

-- the distinct prices
-- confirmed aggregation:AVG(DISTINCT price)
SELECT AVG(DISTINCT price) FROM items

-- COUNT(*) over an outer join in a CTE
-- query_defect aggregation:COUNT(*)
WITH base AS (SELECT c.name, o.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id)
SELECT name, COUNT(*) FROM base GROUP BY name

-- HAVING removes the customers with no order
-- confirmed aggregation:COUNT(*)
SELECT c.id, COUNT(*) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id HAVING COUNT(*) > 1

-- counting the rows that found no partner
-- confirmed aggregation:COUNT(*)
SELECT c.country, COUNT(*) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o.id IS NULL GROUP BY 1

-- an outer join that only looks up
-- confirmed aggregation:COUNT(*)
SELECT c.country, COUNT(*) FROM orders o LEFT JOIN customers c ON c.id = o.customer_id GROUP BY 1

-- COUNT of a CASE that gives 0
-- query_defect aggregation:COUNT(CASE WHEN total > 40 THEN 1 ELSE 0 END)
-- confirmed aggregation:COUNT(CASE WHEN total > 40 THEN 1 END)
SELECT COUNT(CASE WHEN total > 40 THEN 1 ELSE 0 END), COUNT(CASE WHEN total > 40 THEN 1 END) FROM orders

-- an average made by hand, a scope later
-- confirmed aggregation:SUM(price)
WITH t AS (SELECT SUM(price) AS prices, COUNT(price) AS n FROM items) SELECT 1.0 * prices / n FROM t

-- a balance under a ROLLUP whose total is kept out
SELECT day, SUM(units) FROM stock GROUP BY ROLLUP(day) HAVING GROUPING(day) = 0
