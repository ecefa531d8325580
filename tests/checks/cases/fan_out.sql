-- a total over a one-to-many join
-- query_defect fan_out:SUM(o.total)
-- confirmed fan_out:SUM(i.quantity)
-- confirmed fan_out:MAX(o.total)
-- confirmed fan_out:COUNT(*)
SELECT SUM(o.total), SUM(i.quantity), MAX(o.total), COUNT(*) FROM orders o JOIN items i ON i.order_id = o.id

-- a count over a chasm
-- query_defect fan_out:COUNT(*)
SELECT COUNT(*) FROM customers c JOIN orders o ON o.customer_id = c.id JOIN tickets t ON t.customer_id = c.id

-- each group sees an order once
-- confirmed fan_out:SUM(o.total)
SELECT i.product_id, SUM(o.total) FROM orders o JOIN items i ON i.order_id = o.id GROUP BY ALL

-- the total line of a ROLLUP sees it twice
-- query_defect fan_out:SUM(o.total)
SELECT i.product_id, SUM(o.total) FROM orders o JOIN items i ON i.order_id = o.id GROUP BY ROLLUP (i.product_id)

-- CASE keeps one line of each order
-- confirmed fan_out:SUM(CASE WHEN i.line = 1 THEN o.total ELSE 0 END)
-- confirmed fan_out:SUM(o.total) FILTER(WHERE i.line = 1)
SELECT SUM(CASE WHEN i.line = 1 THEN o.total ELSE 0 END), SUM(o.total) FILTER (WHERE i.line = 1)
FROM orders o JOIN items i ON i.order_id = o.id

-- a value of two tables, one at the grain
-- confirmed fan_out:SUM(i.quantity * p.list_price)
SELECT SUM(i.quantity * p.list_price) FROM items i JOIN products p ON p.id = i.product_id

-- a window
-- query_defect fan_out:SUM(o.total) OVER (PARTITION BY o.customer_id)
SELECT SUM(o.total) OVER (PARTITION BY o.customer_id) FROM orders o JOIN items i ON i.order_id = o.id

-- a named window that sees each order once
-- confirmed fan_out:SUM(o.total) OVER w
SELECT SUM(o.total) OVER w FROM orders o JOIN items i ON i.order_id = o.id WINDOW w AS (PARTITION BY i.line)

-- nested CTEs that shadow tables and one another
-- query_defect fan_out:SUM(total)
WITH orders AS (WITH orders AS (SELECT * FROM orders) SELECT orders.total FROM orders JOIN items ON items.order_id = orders.id)
SELECT SUM(total) FROM orders

-- one arm of a UNION ALL, the third
-- query_defect fan_out:SUM(amount)
WITH money AS (
  SELECT credit AS amount FROM customers UNION ALL SELECT SUM(minutes) FROM tickets
  UNION ALL SELECT o.total FROM orders o JOIN items i ON i.order_id = o.id)
SELECT SUM(amount) FROM money

-- DISTINCT that keeps a column of the many side
-- query_defect fan_out:SUM(total)
SELECT SUM(total) FROM (SELECT DISTINCT o.id, o.total, i.product_id FROM orders o JOIN items i ON i.order_id = o.id) AS once

-- GROUP BY at a finer grain than the value
-- query_defect fan_out:SUM(total)
WITH base AS (SELECT o.id, o.total, i.line FROM orders o JOIN items i ON i.order_id = o.id),
grouped AS (SELECT id, line, MAX(total) AS total FROM base GROUP BY id, line)
SELECT SUM(total) FROM grouped

-- GROUP BY that restores the grain
-- confirmed fan_out:SUM(total)
SELECT SUM(total) FROM (SELECT o.id, MAX(o.total) AS total FROM orders o JOIN items i ON i.order_id = o.id GROUP BY o.id) AS once

-- QUALIFY keeps one row
-- confirmed fan_out:SUM(c.credit)
WITH latest AS (SELECT * FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY placed_at DESC) = 1)
SELECT SUM(c.credit) FROM customers c JOIN latest l ON l.customer_id = c.id

-- a correlated subquery
-- query_defect fan_out:SUM(o.total)
SELECT c.name, (SELECT SUM(o.total) FROM orders o JOIN items i ON i.order_id = o.id WHERE o.customer_id = c.id) FROM customers c

-- a correlation that pins the line
-- confirmed fan_out:SUM(o.total)
SELECT p.name, (SELECT SUM(o.total) FROM orders o JOIN items i ON i.order_id = o.id WHERE i.product_id = p.id) FROM products p

-- UNNEST repeats the row
-- query_defect fan_out:SUM(o.total)
-- confirmed fan_out:COUNT(*)
SELECT SUM(o.total), COUNT(*) FROM orders o, UNNEST(o.tags) AS t(tag)

-- UNNEST in a select list
-- query_defect fan_out:SUM(total)
-- confirmed fan_out:COUNT(*)
SELECT SUM(total), COUNT(*) FROM (SELECT total, UNNEST(tags) AS tag FROM orders) AS tagged

-- a lateral subquery of one row
-- confirmed fan_out:SUM(o.total)
SELECT SUM(o.total), MAX(top.price) FROM orders o
LEFT JOIN LATERAL (SELECT i.price FROM items i WHERE i.order_id = o.id ORDER BY i.price DESC LIMIT 1) top ON TRUE

-- a semi-join
-- confirmed fan_out:SUM(o.total)
SELECT SUM(o.total) FROM orders o SEMI JOIN items i ON i.order_id = o.id

-- an as-of join
-- confirmed fan_out:SUM(o.total)
SELECT t.tier, SUM(o.total) FROM orders o ASOF JOIN tiers t ON t.customer_id = o.customer_id AND o.placed_at >= t.valid_from GROUP BY 1

-- every version of a history, each in its own group
-- query_defect fan_out:SUM(o.total)
SELECT t.tier, SUM(o.total) FROM orders o JOIN tiers t ON t.customer_id = o.customer_id GROUP BY t.tier

-- the version in force
-- confirmed fan_out:SUM(o.total)
SELECT t.tier, SUM(o.total) FROM orders o JOIN tiers t ON t.customer_id = o.customer_id
AND o.placed_at >= t.valid_from AND o.placed_at < t.valid_to GROUP BY t.tier

-- customers under each tier they have held
-- confirmed fan_out:COUNT(c.id)
SELECT t.tier, COUNT(c.id) FROM customers c JOIN tiers t ON t.customer_id = c.id GROUP BY t.tier

-- counting the group's own key counts joined rows
-- confirmed fan_out:COUNT(o.id)
SELECT o.id, COUNT(o.id) FROM orders o JOIN items i ON i.order_id = o.id GROUP BY o.id

-- an average whose rows all repeat alike
-- confirmed fan_out:AVG(o.total)
SELECT o.id, AVG(o.total) FROM orders o JOIN items i ON i.order_id = o.id GROUP BY o.id

-- an average whose rows do not
-- query_defect fan_out:AVG(o.total)
SELECT AVG(o.total) FROM orders o JOIN items i ON i.order_id = o.id

-- a count of pairs
-- confirmed fan_out:COUNT(*)
SELECT COUNT(*) FROM items a JOIN items b ON a.order_id = b.order_id AND a.line < b.line

-- a share of the total for each line
-- confirmed fan_out:SUM(share)
SELECT SUM(share) FROM (SELECT o.total / COUNT(*) OVER (PARTITION BY o.id) AS share FROM orders o JOIN items i ON i.order_id = o.id) AS shared

-- a share by a count from another scope
-- confirmed fan_out:SUM(o.total / n.parts)
WITH n AS (SELECT order_id, COUNT(*) AS parts FROM items GROUP BY 1)
SELECT SUM(o.total / n.parts) FROM orders o JOIN n ON n.order_id = o.id JOIN items i ON i.order_id = o.id

-- a recursive CTE
-- query_defect fan_out:SUM(c.credit)
WITH RECURSIVE chain(id, ancestor) AS (
  SELECT id, id FROM customers UNION ALL
  SELECT chain.id, c.referred_by FROM chain JOIN customers c ON c.id = chain.ancestor WHERE c.referred_by IS NOT NULL)
SELECT SUM(c.credit) FROM customers c JOIN chain ON chain.id = c.id

-- a schema and quoted names
-- query_defect fan_out:SUM(o.total)
-- confirmed join:orders-site-visits
SELECT SUM(o.total), SUM(v."Miles") FROM main.orders o JOIN "Field Ops"."Site-Visits" v ON v."Order" = o.id

-- a parenthesised join and renamed columns
-- query_defect fan_out:SUM(r.credit)
SELECT SUM(r.credit) FROM (customers AS r(who) JOIN orders o ON o.customer_id = r.who) LEFT JOIN reps ON reps.id = o.rep_id

-- RIGHT JOIN
-- query_defect fan_out:SUM(c.credit)
SELECT SUM(c.credit) FROM orders o RIGHT JOIN customers c ON c.id = o.customer_id

-- a CTE that nothing reads
-- absent fan_out:SUM(o.total)
WITH unused AS (SELECT SUM(o.total) FROM orders o JOIN items i ON i.order_id = o.id) SELECT COUNT(*) FROM orders

-- a filter that leaves no row today hides nothing
-- unresolved fan_out:SUM(o.total)
SELECT SUM(o.total) FROM orders o JOIN items i ON i.order_id = o.id WHERE o.placed_at >= DATE '2031-01-01'

-- no row today, and none would repeat
-- confirmed fan_out:SUM(o.total)
SELECT SUM(o.total) FROM orders o JOIN promos p ON p.code = o.promo WHERE o.total > 1000

-- a weighted average of a looked-up value
-- confirmed fan_out:SUM(i.price * p.list_price)
-- confirmed fan_out:SUM(p.list_price)
SELECT SUM(i.price * p.list_price) / SUM(p.list_price) FROM items i JOIN products p ON p.id = i.product_id

-- a row posted once to each side
-- confirmed fan_out:SUM(CASE WHEN c.id = o.payer_id THEN o.total ELSE -o.total END)
SELECT SUM(CASE WHEN c.id = o.payer_id THEN o.total ELSE -o.total END) FROM orders o JOIN customers c ON c.id IN (o.customer_id, o.payer_id)

-- versions counted for each day of a spine, which may be meant
-- noted fan_out:COUNT(*)
SELECT COUNT(*) FROM generate_series(DATE '2025-01-01', DATE '2025-01-09', INTERVAL 1 DAY) AS d(day)
JOIN tiers t ON d.day >= t.valid_from AND d.day < t.valid_to

-- a rank with ties, each in its own group
-- query_defect fan_out:SUM(o.total)
WITH most AS (SELECT * FROM items QUALIFY RANK() OVER (PARTITION BY order_id ORDER BY quantity DESC) = 1)
SELECT m.product_id, SUM(o.total) FROM orders o JOIN most m ON m.order_id = o.id GROUP BY 1

-- a count over a chasm that only today's groups keep apart
-- unresolved fan_out:COUNT(*)
SELECT o.channel, COUNT(*) FROM orders o JOIN tickets t ON t.customer_id = o.customer_id GROUP BY 1

-- a repeated total divided by its repeats
-- confirmed fan_out:SUM(o.total)
SELECT o.id, SUM(o.total) / COUNT(*) FROM orders o JOIN items i ON i.order_id = o.id GROUP BY o.id

-- a union that is sorted and cut before the join
-- query_defect fan_out:SUM(x)
SELECT SUM(x) FROM (SELECT id, total AS x FROM orders UNION ALL SELECT id, 0 FROM orders ORDER BY 2 DESC LIMIT 4) u JOIN items ON order_id = id
