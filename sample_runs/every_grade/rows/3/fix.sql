SELECT SUM(total) AS revenue
FROM orders
WHERE status = 'paid'