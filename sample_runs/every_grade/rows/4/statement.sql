SELECT o.channel, SUM(o.total) AS revenue, SUM(i.quantity) AS units
FROM orders o
JOIN order_items i ON i.order_id = o.id
WHERE o.status <> 'cancelled'
GROUP BY o.channel
ORDER BY o.channel