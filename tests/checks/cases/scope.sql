-- a table the model does not list
-- unresolved runs
-- model_gap scope
SELECT wage FROM payroll

-- a column the model does not list, behind a star
-- unresolved runs
-- model_gap scope
WITH c AS (SELECT * FROM customers) SELECT id FROM c WHERE secret = 'a'

-- a whole row
-- unresolved runs
-- model_gap scope
SELECT c FROM customers c

-- a star that carries an unlisted column out
-- query_defect runs
SELECT * FROM customers

-- a star that does not
-- confirmed runs
WITH c AS (SELECT * FROM customers) SELECT name FROM c WHERE EXISTS (SELECT * FROM customers)

-- a star that leaves it out
-- confirmed runs
SELECT * EXCLUDE (secret) FROM customers

-- a table that does not exist
-- query_defect runs
-- absent scope
SELECT id FROM ordres

-- a column that does not exist
-- query_defect runs
SELECT totl FROM orders

-- a qualified column that does not exist
-- query_defect runs
SELECT o.totl FROM orders o

-- columns chosen by a pattern
-- unresolved runs
SELECT COLUMNS('s.*') FROM customers

-- a write
-- unresolved runs
DELETE FROM orders

-- a failure that proves nothing about the parts
-- unresolved runs
SELECT st_area(id) FROM customers

-- a cast that fails
-- query_defect runs
SELECT CAST(name AS INTEGER) FROM customers

-- a column that two tables have
-- query_defect runs
SELECT id FROM customers, orders, items

-- what neither we nor the engine can parse
-- query_defect runs
SELECT name FROM customers GROUP BY name DESC LIMIT

-- no table at all
-- confirmed runs
SELECT 1 + 1 AS two

-- VALUES
-- confirmed runs
-- confirmed fan_out:SUM(o.total)
SELECT v.label, SUM(o.total) FROM orders o JOIN (VALUES (1, 'urgent'), (2, 'normal')) AS v(priority, label) USING (priority) GROUP BY 1

-- set operations
-- confirmed runs
(SELECT id FROM customers EXCEPT SELECT customer_id FROM orders) INTERSECT SELECT id FROM products ORDER BY 1

-- a pivot over a subquery
-- confirmed runs
-- confirmed fan_out:SUM(total)
SELECT * FROM (SELECT channel, status, total FROM orders) PIVOT (SUM(total) FOR status IN ('paid', 'shipped'))
