-- a default filter left out
-- model_gap default_filter:tickets:t.state <> 'spam'
SELECT SUM(t.minutes) FROM tickets t

-- applied in a later scope
-- confirmed default_filter:tickets:tickets.state <> 'spam'
WITH t AS (SELECT * FROM tickets) SELECT SUM(minutes) FROM t WHERE 'spam' <> state

-- implied by a narrower filter
-- confirmed default_filter:tickets:tickets.state <> 'spam'
SELECT id FROM tickets WHERE state IN ('open', 'closed')

-- shown to hold by counting
-- confirmed default_filter:tickets:tickets.state <> 'spam'
SELECT id FROM tickets WHERE state LIKE '%e%'

-- shown to be broken by counting
-- model_gap default_filter:tickets:tickets.state <> 'spam'
SELECT id FROM tickets WHERE state <> 'open'

-- applied for one reader of a CTE and not the other
-- model_gap default_filter:tickets:tickets.state <> 'spam'
WITH t AS (SELECT * FROM tickets), kept AS (SELECT COUNT(*) AS n FROM t WHERE state <> 'spam')
SELECT n FROM kept UNION ALL SELECT COUNT(*) FROM t

-- an ON condition does not filter the side that is kept
-- model_gap default_filter:tickets:t.state <> 'spam'
SELECT t.id FROM tickets t LEFT JOIN customers c ON c.id = t.customer_id AND t.state <> 'spam'

-- metrics behind rounding, operand order and CTEs
-- confirmed metric:Sold
-- model_gap metric:most
-- absent metric:order_id
WITH lines AS (SELECT order_id, price * quantity AS amount, quantity FROM items),
summed AS (SELECT order_id, SUM(amount) AS sold, MAX(quantity) AS most FROM lines GROUP BY 1)
SELECT order_id, ROUND(sold, 2) AS Sold, most FROM summed

-- a sum of sums
-- confirmed metric:revenue
SELECT SUM(t) AS revenue FROM (SELECT channel, SUM(total) AS t FROM orders GROUP BY 1) AS c

-- the same shape on another table
-- model_gap metric:units
SELECT SUM(units) AS units FROM picks

-- an output with one metric's name and another's definition
-- model_gap metric:sales
-- absent metric:first_day
SELECT SUM(total) AS sales, MIN(placed_at) AS first_day FROM orders
