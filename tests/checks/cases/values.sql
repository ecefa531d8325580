-- listed, stale and misspelt values
-- confirmed literal:orders.status=paid
-- model_gap literal:orders.status=refunded
-- query_defect literal:orders.status=Shipped
-- confirmed values_declared:orders.status
SELECT id FROM orders WHERE status IN ('paid', 'refunded', 'Shipped')

-- a listed value that no row holds
-- confirmed literal:orders.status=cancelled
SELECT id FROM orders WHERE status = 'cancelled'

-- a short column with no list
-- model_gap values_declared:orders.channel
-- query_defect literal:orders.channel=fax
SELECT SUM(total) FILTER (WHERE channel = 'fax') FROM orders

-- excluding what is not there
-- noted literal:orders.channel=fax
SELECT id FROM orders WHERE NOT (channel = 'fax' OR total > 60)

-- a misspelt exclusion
-- query_defect literal:orders.channel=phnoe
SELECT id FROM orders WHERE channel <> 'phnoe'

-- both spellings, to be safe
-- noted literal:orders.channel=Web
SELECT id FROM orders WHERE channel IN ('web', 'Web')

-- a simple CASE
-- query_defect literal:customers.country=GB
SELECT CASE country WHEN 'GB' THEN 1 WHEN 'IE' THEN 2 END FROM customers

-- under a function
-- confirmed literal:customers.country=de
-- query_defect literal:customers.country=UK
SELECT id FROM customers WHERE LOWER(country) IN ('UK', 'de')

-- a wide column
-- confirmed literal:products.name=Product 39
-- query_defect literal:products.name=product 7
-- noted values_declared:products.name
SELECT id FROM products WHERE name IN ('Product 39', 'product 7')

-- patterns
-- confirmed literal:products.name=Prod%
-- noted literal:products.name=prod%
-- query_defect literal:products.name=product 1%
-- noted literal:products.name=%recalled%
SELECT id FROM products WHERE name LIKE 'Prod%' OR name LIKE 'prod%' OR name LIKE '%recalled%'
  OR name LIKE 'product 1%'

-- a sensitive column
-- unresolved literal:customers.email=nobody@example.com
-- noted values_declared:customers.email
SELECT id FROM customers WHERE email = 'nobody@example.com'

-- a code that no row has
-- query_defect literal:orders.priority=7
SELECT id FROM orders WHERE priority = 7

-- a run of numbers, an amount and a fallback
-- confirmed literal:orders.priority=1.0
-- noted literal:orders.priority=4
-- absent literal:orders.total=0
-- absent literal:orders.promo=none
SELECT id FROM orders WHERE priority IN (1.0, 4) OR total = 0 OR COALESCE(promo, 'none') = 'none'

-- a label that the statement never makes
-- query_defect literal:sized.size=Large
WITH sized AS (SELECT CASE WHEN total > 40 THEN 'large' ELSE 'small' END AS size FROM orders)
SELECT COUNT(*) FROM sized WHERE size = 'Large'

-- one arm of a UNION holds the value
-- confirmed literal:tickets.state=open
SELECT s FROM (SELECT status AS s FROM orders UNION ALL SELECT state FROM tickets) AS u WHERE s = 'open'

-- a value set in a CTE of parameters
-- query_defect literal:orders.status=Paid
WITH params AS (SELECT 'Paid' AS wanted) SELECT SUM(total) FROM orders, params WHERE status = params.wanted

-- a value with a quote in it
-- query_defect literal:orders.channel=o'clock'; --
SELECT id FROM orders WHERE channel = 'o''clock''; --'

-- a pattern that none of a few codes matches
-- query_defect literal:orders.channel=%mail
SELECT id FROM orders WHERE channel LIKE '%mail'

-- the default of LAG is no stored value
SELECT 1 FROM (SELECT LAG(status, 1, 'start') OVER (ORDER BY id) AS s FROM orders) x WHERE s <> 'start'

-- a pattern that a label may match
SELECT 1 FROM (SELECT CASE WHEN total > 40 THEN 'big one' ELSE status END AS x FROM orders) t WHERE x LIKE 'big%'

-- the fallback for an outer join's empty side
SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE UPPER(COALESCE(o.status, 'none')) = 'NONE'

-- a template whose filter is switched off
SELECT id FROM orders WHERE 'all' = 'all' OR status = 'all'

-- a template whose filter is misspelt
-- query_defect literal:orders.status=payed
SELECT id FROM orders WHERE 'payed' = 'all' OR status = 'payed'

-- a value in a list of pairs
-- confirmed literal:orders.status=paid
-- query_defect literal:orders.channel=wbe
SELECT id FROM orders WHERE (status, channel) IN (('paid', 'wbe'))
