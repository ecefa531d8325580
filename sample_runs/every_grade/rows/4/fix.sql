SELECT o.channel, SUM(o.total) AS revenue, SUM(i.quantity) AS units
FROM orders o
JOIN (SELECT order_id, SUM(i.quantity) AS quantity FROM order_items i GROUP BY order_id) i ON i.order_id = o.id
WHERE o.status <> 'cancelled'
GROUP BY o.channel
ORDER BY o.channel