WITH kept AS (SELECT * FROM orders WHERE status IN ('paid', 'shipped'))
SELECT p.name, SUM(i.quantity * i.unit_price) AS sales
FROM kept o
JOIN order_items i ON i.order_id = o.id
JOIN products p ON p.id = i.product_id
WHERE p.category = 'tools'
GROUP BY p.name
ORDER BY p.name