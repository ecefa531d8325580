-- NOT IN over a NULL
-- query_defect not_in:customers.id
SELECT name FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)

-- <> ALL over a NULL in a CTE
-- query_defect not_in:customers.id
WITH buyers AS (SELECT DISTINCT customer_id FROM orders) SELECT name FROM customers WHERE id <> ALL (SELECT customer_id FROM buyers)

-- NOT IN a list with NULL in it
-- query_defect not_in:orders.promo
SELECT id FROM orders WHERE promo NOT IN ('SPRING', NULL)

-- IN over a NULL
-- absent not_in:customers.id
SELECT name FROM customers WHERE id IN (SELECT customer_id FROM orders)

-- NOT IN over no NULL
-- absent not_in:products.id
SELECT name FROM products WHERE id NOT IN (SELECT product_id FROM items)

-- the last day of a month
-- query_defect date_bound:orders.placed_at
SELECT SUM(total) FROM orders WHERE placed_at BETWEEN DATE '2025-01-01' AND DATE '2025-01-31'

-- the last day of a month, in CASE
-- query_defect date_bound:orders.placed_at
SELECT SUM(CASE WHEN '2025-01-31' >= placed_at THEN total END) FROM orders

-- the last day of a month, in the ON of an outer join
-- query_defect date_bound:orders.placed_at
SELECT c.id, COUNT(o.id) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.placed_at <= '2025-01-31' GROUP BY 1

-- the last day of a month, from a CTE of parameters
-- query_defect date_bound:orders.placed_at
WITH period AS (SELECT DATE '2025-01-31' AS last_day) SELECT SUM(total) FROM orders JOIN period ON placed_at <= last_day

-- one day by equality
-- query_defect date_bound:orders.placed_at
SELECT id FROM orders WHERE placed_at = '2025-02-14'

-- another day
-- noted date_bound:orders.placed_at
SELECT id FROM orders WHERE placed_at <= '2025-02-14'

-- the statement's other filters leave no such row
-- absent date_bound:orders.placed_at
SELECT id FROM orders WHERE placed_at <= '2025-01-31' AND channel = 'web'

-- a ratio cut before it is scaled, a scope later
-- query_defect division:n.paid // n.placed
WITH n AS (SELECT COUNT(*) FILTER (WHERE status = 'paid') AS paid, COUNT(*) AS placed FROM orders)
SELECT paid // placed * 100 FROM n

-- whole units
-- noted division:SUM(items.price) // COUNT(*)
SELECT SUM(price) // COUNT(*) FROM items

-- a ratio that divides evenly
-- absent division:SUM(orders.total) // COUNT(*)
SELECT ROUND(SUM(total) // COUNT(*), 2) FROM orders

-- WHERE undoes an outer join
-- noted outer_filter:customers-orders
SELECT c.name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o.total > 10

-- WHERE lets the unmatched rows through
-- absent outer_filter:customers-orders
SELECT c.name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o.total > 10 OR o.id IS NULL

-- LIMIT cuts a tie
-- noted limit_tie
SELECT id, total AS amount FROM orders ORDER BY amount DESC LIMIT 3

-- LIMIT cuts no tie
-- absent limit_tie
SELECT id FROM orders ORDER BY total DESC LIMIT 2

-- a correlated NOT IN over a NULL
-- query_defect not_in:customers.id
SELECT name FROM customers c WHERE id NOT IN (SELECT customer_id FROM orders o WHERE o.total > c.credit)

-- the last day of a month, computed
-- query_defect date_bound:orders.placed_at
SELECT id FROM orders WHERE placed_at <= LAST_DAY(DATE '2025-01-01')

-- NOT IN with its unknown answer settled
SELECT id FROM customers WHERE COALESCE(id NOT IN (SELECT customer_id FROM orders), TRUE)

-- a bound whose last day another arm lets in
-- absent date_bound:orders.placed_at
SELECT id FROM orders WHERE placed_at <= '2025-01-31' OR placed_at BETWEEN '2025-01-31 00:00:00' AND '2025-01-31 23:59:59'
