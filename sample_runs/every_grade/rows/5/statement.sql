SELECT r.name AS region, SUM(o.total) AS revenue
FROM orders o
JOIN customers c ON c.id = o.customer_id
JOIN regions r ON r.id = c.region_id
WHERE o.status <> 'cancelled'
GROUP BY r.name
ORDER BY r.name