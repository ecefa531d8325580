SELECT c.segment, SUM(o.total) AS revenue
FROM orders o
LEFT JOIN customers c ON c.id = o.customer_id
WHERE o.status <> 'cancelled'
GROUP BY c.segment
ORDER BY revenue DESC